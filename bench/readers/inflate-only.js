// The floor for any reader: libdeflate on every member, with CRCs checked and nothing parsed.
import { openSync, readSync } from "node:fs";
import koffi from "koffi";

const library = koffi.load("libdeflate.so.0");
const decompressor = library.func("void *libdeflate_alloc_decompressor()")();
const gunzip = library.func(
  "int libdeflate_gzip_decompress_ex(void *, void *, size_t, void *, size_t, void *, void *)",
);
const input = new Uint8Array(32 << 20);
const output = new Uint8Array(256 << 20);
const read = new Uint32Array(2);
const written = new Uint32Array(2);

const descriptor = openSync(process.argv[2], "r");
for (let position = 0, size; (size = readSync(descriptor, input, 0, input.length, position)) > 0;) {
  let at = 0;
  while (gunzip(decompressor, input.subarray(at), size - at, output, output.length, read, written) === 0)
    at += read[0];
  if (at === 0) throw new Error(`the member at ${position} is corrupt, or too large for this program`);
  position += at;
}
