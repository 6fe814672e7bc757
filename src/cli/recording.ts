import { WarcError } from "../message/problem.js";
import { messageOf } from "../message/error.js";
import { createWarc } from "../write/node/create-warc.js";
import type { WarcWriter } from "../write/writer.js";
import { archiveTarget, plural } from "./archive-output.js";
import { type CaptureFlags, shownUrl } from "./capture-options.js";
import type { Session } from "./session.js";

export interface Recording {
  readonly writer: WarcWriter;
  readonly onCapture: () => void;
  readonly onError: (url: URL, error: unknown) => void;
}

/** Runs a capture into a file, or without one into stdout. Whatever goes wrong, what was captured is kept. */
export async function withRecording(
  output: string | undefined,
  flags: CaptureFlags,
  session: Session,
  work: (recording: Recording) => Promise<void>,
): Promise<void> {
  const writer = createWarc(archiveTarget(output === undefined ? {} : { output }, session), {
    overwrite: flags.force,
    warcinfo: {},
  });
  let count = 0;
  let reported = false;
  let broke = true;
  const onError = (url: URL, error: unknown): void => {
    const unwritable = error instanceof WarcError && error.code === "unwritable";
    if (!(unwritable && reported))
      session.say(`error: ${unwritable ? "" : `${shownUrl(url)}: `}${messageOf(error)}`);
    reported ||= unwritable;
  };
  try {
    await work({
      writer,
      onError,
      onCapture: () => session.progress.show(`${plural(++count, "response")} recorded`),
    });
    broke = false;
  } finally {
    await (count === 0 && (broke || session.failed) ? writer.abort({ discard: true }) : writer.close());
  }
  if (output !== undefined && output !== "-" && (count > 0 || !session.failed))
    session.note(`recorded ${plural(count, "response")} in ${output}`);
}
