// The thread that decompresses ranges for a reader, or compresses records for a writer.
import { descriptorSource } from "../storage/node/file-source.js";
import { nodePlatform } from "../codecs/node/platform.js";
import type { InflateSetup, RangeReply, RangeRequest } from "../read/node/read-ahead.js";
import { serveRequests } from "../threads/serve.js";
import { RangeDecoder } from "../read/range.js";
import { createCompressor } from "../write/node/compressor.js";
import { bundle, type Bundle, type DeflateSetup, unbundle } from "../write/node/threaded-packer.js";

async function inflater(setup: InflateSetup): Promise<(request: RangeRequest) => RangeReply> {
  const { container, dictionary, descriptor, start, size } = setup;
  const decompressor = await nodePlatform.decompressor(container.format, { dictionary, bulk: true });
  const decoder = new RangeDecoder(
    descriptorSource(descriptor, start, size, "", () => undefined),
    container,
    decompressor!,
  );
  return ({ start: from, end, buffer }) => ({
    buffer,
    members: decoder.decode(from, end, new Uint8Array(buffer)),
  });
}

async function deflater(setup: DeflateSetup): Promise<(request: Bundle) => Bundle> {
  const compress = await createCompressor(setup);
  return (request) =>
    bundle(
      unbundle(request).map((bytes, i) => compress(bytes, request.pieces[i]!)),
      [],
    );
}

void serveRequests((setup: InflateSetup | DeflateSetup) =>
  setup.job === "inflate" ? inflater(setup) : deflater(setup),
);
