// Writes a CDXJ index in the ZipNum form: gzip blocks, and a summary that says where each block is. A replay tool
// then fetches only the block that it needs.
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";

const LINES_PER_BLOCK = 3000;

/** Compresses sorted CDXJ lines, passes each block to `writeBlock`, and returns the lines of the `.idx` summary. */
export function writeZipNum(
  lines: Iterable<string>,
  filename: string,
  writeBlock: (bytes: Uint8Array) => void,
): string[] {
  const summary = [`!meta 0 ${JSON.stringify({ format: "cdxj-gzip-1.0", filename })}`];
  let offset = 0;
  for (const block of inBlocks(lines)) {
    const bytes = gzipSync(`${block.join("\n")}\n`);
    const keyAndTimestamp = block[0]!.split(" ", 2).join(" ");
    const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
    summary.push(`${keyAndTimestamp} ${JSON.stringify({ offset, length: bytes.length, digest })}`);
    writeBlock(bytes);
    offset += bytes.length;
  }
  // An empty index still has to be a valid gzip file.
  if (offset === 0) writeBlock(gzipSync(""));
  return summary;
}

function* inBlocks(lines: Iterable<string>): Iterable<string[]> {
  const block: string[] = [];
  for (const line of lines) {
    block.push(line);
    if (block.length === LINES_PER_BLOCK) yield block.splice(0);
  }
  if (block.length > 0) yield block;
}
