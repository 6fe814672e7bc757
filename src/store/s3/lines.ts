// Captures as lines of CDXJ. Lines are ASCII, and start with the place, so their byte order is the index's order.
import type { Capture } from "../capture.js";

const quoted = (value: string | number): string =>
  JSON.stringify(String(value)).replace(
    /[^ -~]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** The start of a capture's line, which no other line has. */
export function lineStart({
  key,
  timestamp,
  file,
  offset,
}: Pick<Capture, "key" | "timestamp" | "file" | "offset">): string {
  return `${key} ${timestamp} {"filename": ${quoted(file)}, "offset": "${offset}"`;
}

export function lineOf(capture: Capture): string {
  const { length, url, mime, status, digest, requestHash: request } = capture;
  let line = lineStart(capture);
  for (const [name, value] of Object.entries({ length, url, mime, status, digest, request }))
    if (value !== undefined) line += `, "${name}": ${quoted(value)}`;
  return `${line}}`;
}

export function captureOf(line: string): Capture {
  const space = line.indexOf(" ");
  const { filename, offset, length, url, mime, status, digest, request } = JSON.parse(
    line.slice(space + 16),
  ) as Record<string, string | undefined>;
  return {
    key: line.slice(0, space),
    timestamp: line.slice(space + 1, space + 15),
    url: url!,
    mime,
    status: status === undefined ? undefined : Number(status),
    digest,
    file: filename!,
    offset: Number(offset),
    length: Number(length),
    requestHash: request,
  };
}

/** A line's key and time. */
export function boundOf(line: string): string {
  return line.slice(0, line.indexOf(" ") + 15);
}

/** Merges sorted sequences of batches. */
export async function* merged(sequences: readonly AsyncIterator<string[]>[]): AsyncGenerator<string[], void> {
  let open = sequences.map((sequence) => ({ sequence, held: [] as string[] }));
  for (;;) {
    for (const one of open)
      for (let step; one.held.length === 0 && !(step = await one.sequence.next()).done;)
        one.held = step.value;
    open = open.filter(({ held }) => held.length > 0);
    if (open.length === 0) return;
    const safe = open.map(({ held }) => held.at(-1)!).sort()[0]!;
    yield open.flatMap(({ held }) => held.splice(0, held.findLastIndex((line) => line <= safe) + 1)).sort();
  }
}
