// Reads a file that may be compressed, such as a list of URLs that another command wrote.
import { containerAt, SIGNATURE_SIZE } from "../codecs/container.js";
import { parseLines } from "../read/node/text-lines.js";

/** Returns the text that a file's bytes hold, in UTF-8, if they are compressed. Otherwise it returns them unchanged. */
export async function decompressedText(bytes: Uint8Array, name: string): Promise<Uint8Array> {
  if (bytes.length < SIGNATURE_SIZE || !containerAt(bytes)) return bytes;
  const chunks: Buffer[] = [];
  for await (const lines of parseLines(bytes, { name }, "unreadable", (line) => `${line}\n`))
    chunks.push(Buffer.from(lines.join("")));
  return Buffer.concat(chunks);
}
