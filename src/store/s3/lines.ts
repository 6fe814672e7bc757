// Writes captures as lines of CDXJ. Lines are ASCII and start with the key and time, so their byte order is the index's order.
import type { Capture } from "../capture.js";

const TIMESTAMP_LENGTH = 14;

/** Appended to the start of a line, this sorts after every line with that start. */
export const AFTER_LINE_START = "~";

/** A JSON string in which every character outside printable ASCII is escaped. */
function asciiJson(value: string | number): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(String(value)).replace(/[^ -~]/g, escape);
}

/** The start of a capture's line, which no other line has. */
export function lineStart(capture: Pick<Capture, "key" | "timestamp" | "file" | "offset">): string {
  const { key, timestamp, file, offset } = capture;
  return `${key} ${timestamp} {"filename": ${asciiJson(file)}, "offset": "${offset}"`;
}

export function formatLine(capture: Capture): string {
  const { length, url, mime, status, digest, requestHash: request } = capture;
  let line = lineStart(capture);
  for (const [name, value] of Object.entries({ length, url, mime, status, digest, request }))
    if (value !== undefined) line += `, "${name}": ${asciiJson(value)}`;
  return `${line}}`;
}

export function parseLine(line: string): Capture {
  const keyEnd = line.indexOf(" ");
  const timestampEnd = keyEnd + 1 + TIMESTAMP_LENGTH;
  const fields = JSON.parse(line.slice(timestampEnd + 1)) as Record<string, string | undefined>;
  const { filename, offset, length, url, mime, status, digest, request } = fields;
  return {
    key: line.slice(0, keyEnd),
    timestamp: line.slice(keyEnd + 1, timestampEnd),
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

/** The key and time with which a line starts. */
export function keyAndTimeOf(line: string): string {
  return line.slice(0, line.indexOf(" ") + 1 + TIMESTAMP_LENGTH);
}

/** The start that the lines of a key and time have. */
export function formatKeyAndTime(key: string, timestamp: string): string {
  return `${key} ${timestamp.padEnd(TIMESTAMP_LENGTH, "0")}`;
}

/** The next batch that has any lines, or an empty one if the sequence has ended. */
async function nextLines(sequence: AsyncIterator<string[]>): Promise<string[]> {
  for (;;) {
    const step = await sequence.next();
    if (step.done) return [];
    if (step.value.length > 0) return step.value;
  }
}

/** Merges sequences of sorted lines, which come and go in batches. */
export async function* mergeSorted(
  sequences: readonly AsyncIterator<string[]>[],
): AsyncGenerator<string[], void> {
  let inputs = sequences.map((sequence) => ({ sequence, lines: [] as string[] }));
  for (;;) {
    for (const input of inputs) if (input.lines.length === 0) input.lines = await nextLines(input.sequence);
    inputs = inputs.filter(({ lines }) => lines.length > 0);
    if (inputs.length === 0) return;
    // No input can yet produce a line that sorts before the smallest of the batches' last lines.
    const limit = inputs.map(({ lines }) => lines.at(-1)!).sort()[0]!;
    const ready = inputs.flatMap(({ lines }) =>
      lines.splice(0, lines.findLastIndex((line) => line <= limit) + 1),
    );
    yield ready.sort();
  }
}
