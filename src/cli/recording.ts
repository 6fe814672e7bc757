// The archive and the messages of the commands that record without a frontier: fetch, recorder and record --headed.
import { messageOf } from "../message/error.js";
import { WarcError } from "../message/problem.js";
import { createWarc } from "../write/node/create-warc.js";
import type { WarcWriter } from "../write/writer.js";
import { archiveTarget } from "./archive-output.js";
import { plural } from "./terminal.js";
import { type CaptureFlags, displayUrl } from "./capture-options.js";
import type { CommandSession } from "./session.js";

/** An open archive, and the listeners that keep the user informed about it. */
export interface Recording {
  readonly writer: WarcWriter;
  /** Counts a response. */
  readonly onCapture: () => void;
  /** Prints why a URL failed. */
  readonly onError: (url: URL, error: unknown) => void;
}

/** Runs `record` with an archive at `output`, or else on stdout. Whatever goes wrong, what was captured is kept. */
export async function withRecording(
  output: string | undefined,
  flags: CaptureFlags,
  session: CommandSession,
  record: (recording: Recording) => Promise<void>,
): Promise<void> {
  const target = archiveTarget(output === undefined ? {} : { output }, session);
  const writer = createWarc(target, { overwrite: flags.force, warcinfo: {} });
  let responseCount = 0;
  const onCapture = (): void => {
    responseCount++;
    session.progress.show(`${plural(responseCount, "response")} recorded`);
  };

  let keepsArchive = false;
  try {
    await record({ writer, onCapture, onError: errorPrinter(session) });
    keepsArchive = !session.failed;
  } finally {
    // Only a recording that failed and captured nothing leaves no file.
    if (responseCount > 0) keepsArchive = true;
    if (keepsArchive) await writer.close();
    else await writer.abort({ discard: true });
  }
  const isFile = output !== undefined && output !== "-";
  if (isFile && keepsArchive) session.note(`recorded ${plural(responseCount, "response")} in ${output}`);
}

/** Once the archive cannot be written, every later URL fails in the same way, so that error is printed only once. */
function errorPrinter(session: CommandSession): Recording["onError"] {
  let hasPrintedWriteError = false;
  return (url, error) => {
    const isWriteError = error instanceof WarcError && error.code === "unwritable";
    if (!isWriteError) {
      session.say(`error: ${displayUrl(url)}: ${messageOf(error)}`);
    } else if (!hasPrintedWriteError) {
      session.say(`error: ${messageOf(error)}`);
      hasPrintedWriteError = true;
    }
  };
}
