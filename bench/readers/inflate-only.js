// The lower bound for any reader: this inflates every gzip member with libdeflate and checks its CRC, but parses nothing.
import { openSync, readSync } from "node:fs";
import koffi from "koffi";

const MIB = 1024 * 1024;
const LIBDEFLATE_SUCCESS = 0;

const library = koffi.load("libdeflate.so.0");
const decompressor = library.func("void *libdeflate_alloc_decompressor()")();
const gunzip = library.func(
  "int libdeflate_gzip_decompress_ex(void *, void *, size_t, void *, size_t, void *, void *)",
);
const input = new Uint8Array(32 * MIB);
const output = new Uint8Array(256 * MIB);
// Each of these receives a 64-bit size_t, whose low half is enough here.
const bytesConsumed = new Uint32Array(2);
const bytesProduced = new Uint32Array(2);

/** Inflates the whole members among the first `size` bytes of `input`, and returns their compressed length. */
function inflateMembers(size) {
  let offset = 0;
  for (;;) {
    const result = gunzip(
      decompressor,
      input.subarray(offset),
      size - offset,
      output,
      output.length,
      bytesConsumed,
      bytesProduced,
    );
    if (result !== LIBDEFLATE_SUCCESS) return offset;
    offset += bytesConsumed[0];
  }
}

const descriptor = openSync(process.argv[2], "r");
let position = 0;
for (;;) {
  const size = readSync(descriptor, input, 0, input.length, position);
  if (size === 0) break;
  const inflatedLength = inflateMembers(size);
  if (inflatedLength === 0)
    throw new Error(`the member at ${position} is corrupt, or too large for this program`);
  position += inflatedLength;
}
