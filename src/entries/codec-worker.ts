// The program of a codec thread, which either decompresses ranges for a reader or compresses records for a writer.
import { nodePlatform } from "../codecs/node/platform.js";
import type { DecompressReply, DecompressRequest, DecompressSetup } from "../read/node/read-ahead.js";
import { RangeDecoder } from "../read/range-decoder.js";
import { descriptorSource } from "../storage/node/file-source.js";
import { serveRequests } from "../threads/serve.js";
import { loadCompressSync } from "../write/node/compress.js";
import {
  type CompressRequest,
  type CompressSetup,
  joinArrays,
  type JoinedArrays,
  splitArrays,
} from "../write/node/threaded-compressor.js";

async function startDecompressing(
  setup: DecompressSetup,
): Promise<(request: DecompressRequest) => DecompressReply> {
  const { container, dictionary } = setup;
  const decompressor = await nodePlatform.decompressor(container.format, { dictionary, bulk: true });
  // The reader's thread owns the file and closes it.
  const source = descriptorSource(setup.descriptor, setup.start, setup.size, "", () => undefined);
  const decoder = new RangeDecoder(source, container, decompressor!);
  return ({ start, end, buffer }) => ({
    buffer,
    members: decoder.decode(start, end, new Uint8Array(buffer)),
  });
}

async function startCompressing(setup: CompressSetup): Promise<(request: CompressRequest) => JoinedArrays> {
  const compress = await loadCompressSync(setup);
  return (request) => joinArrays(splitArrays(request).map((bytes, i) => compress(bytes, request.forms[i]!)));
}

void serveRequests((setup: DecompressSetup | CompressSetup) =>
  setup.job === "decompress" ? startDecompressing(setup) : startCompressing(setup),
);
