import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";

const LINES_PER_BLOCK = 3000;

/**
 * Compresses sorted CDXJ lines in blocks, and returns the lines of the `.idx` file that says where each block is.
 * A replay tool then fetches only the block that it needs.
 */
export function zipNum(
  lines: Iterable<string>,
  filename: string,
  write: (block: Uint8Array) => void,
): string[] {
  const summary = [`!meta 0 ${JSON.stringify({ format: "cdxj-gzip-1.0", filename })}`];
  let block: string[] = [];
  let offset = 0;
  const flush = (): void => {
    const bytes = gzipSync(block.map((line) => `${line}\n`).join(""));
    const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
    if (block.length > 0)
      summary.push(
        `${block[0]!.split(" ", 2).join(" ")} ${JSON.stringify({ offset, length: bytes.length, digest })}`,
      );
    write(bytes);
    offset += bytes.length;
    block = [];
  };
  for (const line of lines) if (block.push(line) === LINES_PER_BLOCK) flush();
  if (block.length > 0 || offset === 0) flush();
  return summary;
}
