// The archive and the messages of the commands that record without a frontier: fetch, recorder and record --headed.
import { messageOf } from "../message/error.js";
import { WarcError } from "../message/problem.js";
import { createWarc } from "../write/node/create-warc.js";
import type { WarcWriter } from "../write/writer.js";
import { archiveTarget } from "./archive-output.js";
import { plural } from "./terminal.js";
import { type CaptureFlags, displayUrl } from "./capture-options.js";
import { CaptureFile } from "./capture-file.js";
import type { CommandSession } from "./session.js";

/** An open archive, and the listeners that keep the user informed about it. */
export interface Recording {
  readonly writer: WarcWriter;
  /** Counts a response. */
  readonly onCapture: () => void;
  /** Prints why a URL failed. */
  readonly onError: (url: URL, error: unknown) => void;
}

/**
 * Runs `record` with an archive at `output`, or else on stdout. Whatever goes wrong, what was captured is kept. Only a
 * recording that succeeded and captured something replaces a file.
 */
export async function withRecording(
  output: string | undefined,
  flags: CaptureFlags,
  session: CommandSession,
  record: (recording: Recording) => Promise<void>,
): Promise<void> {
  const file =
    output === undefined || output === "-" ? undefined : await CaptureFile.open(output, flags.force);
  const writer = file?.writer ?? createWarc(archiveTarget({}, session), { warcinfo: {} });
  let responseCount = 0;
  const onCapture = (): void => {
    responseCount++;
    session.progress.show(`${plural(responseCount, "response")} recorded`);
  };
  const onError = (url: URL, error: unknown): void => {
    // An archive that cannot be written fails every URL in the same way, and is reported once, when it is closed.
    const isWriteError = error instanceof WarcError && error.code === "unwritable";
    if (!isWriteError) session.say(`error: ${displayUrl(url)}: ${messageOf(error)}`);
  };

  let hasSucceeded = false;
  try {
    await record({ writer, onCapture, onError });
    // `recorder` has set the exit status to that of its program.
    hasSucceeded = !session.failed && !process.exitCode;
  } finally {
    await writer.idle;
    const outcome = { hasSucceeded, responseCount, overwrite: flags.force ?? false };
    if (file) await finishFile(file, output!, outcome, session);
    else if (hasSucceeded || writer.position > 0) await writer.close();
    else await writer.abort();
  }
}

interface RecordingOutcome {
  readonly hasSucceeded: boolean;
  readonly responseCount: number;
  readonly overwrite: boolean;
}

/** Keeps or discards a recording's file, and says which. */
async function finishFile(
  file: CaptureFile,
  output: string,
  { hasSucceeded, responseCount, overwrite }: RecordingOutcome,
  session: CommandSession,
): Promise<void> {
  const responses = plural(responseCount, "response");
  // The warcinfo record is written only together with the first exchange.
  const isEmpty = file.writer.position === 0;
  if (isEmpty && (!hasSucceeded || (await file.isNameTaken()))) {
    await file.discard();
    session.note(`nothing was recorded, so ${output} was not written`);
    return;
  }
  try {
    const name = await file.keep(overwrite && hasSucceeded);
    if (name === output) session.note(`recorded ${responses} in ${name}`);
    else session.say(`recorded ${responses} in ${name}; ${output} was left as it was`);
    // Without --force, the name was free at the start, so someone else has taken it since.
    if (name !== output && !overwrite) session.failed = true;
  } catch (error) {
    if (file.temporaryPath)
      session.say(`recorded ${responses} in ${file.temporaryPath}, which is unfinished`);
    throw error;
  }
}
