// The thread that decompresses ranges for a reader, or compresses records for a writer.
import { descriptorSource } from "./io/node/file-source.js";
import { nodePlatform } from "./io/node/platform.js";
import type { InflateSetup, RangeReply, RangeRequest } from "./io/node/read-ahead.js";
import { serve } from "./io/node/threads.js";
import { RangeDecoder } from "./io/range.js";
import { createCompressor } from "./write/node/compressor.js";
import { bundle, type Bundle, type DeflateSetup, unbundle } from "./write/node/threaded-packer.js";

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

void serve((setup: InflateSetup | DeflateSetup) =>
  setup.job === "inflate" ? inflater(setup) : deflater(setup),
);
