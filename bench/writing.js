// The benchmarks of writing, validating and filtering, against jwarc.
import { statSync } from "node:fs";
import { join } from "node:path";
import { inflated, WORK_FOLDER } from "./input.js";
import { java, jwarc, node, outputOf, peerNames, warcsmith } from "./programs.js";

/** Notes the size of the archive that a contender writes to `output`, and takes its content as the answer. */
function writingTo(output, contender) {
  return {
    ...contender,
    note: () => `${(statSync(output).size / 1e6).toFixed(1)} MB`,
    answer: () => outputOf(node("readers/warcsmith.js", output)),
  };
}

export async function writingBenchmarks(input) {
  const peers = peerNames();
  const plainInput = await inflated(input);
  const ownOutput = join(WORK_FOLDER, "ours.warc.gz");
  const newRecordsOutput = `${ownOutput}.new.gz`;
  const zlibOutput = `${ownOutput}.zlib.gz`;
  const peerOutput = join(WORK_FOLDER, "theirs.warc.gz");
  const copyTo = (...args) => node("writers/warcsmith.js", plainInput, ...args);
  return {
    write: {
      title: "Writing the plain .warc's records as .warc.gz",
      input: plainInput,
      rounds: 1,
      contenders: [
        writingTo(ownOutput, { name: "warcsmith", command: copyTo(ownOutput) }),
        writingTo(newRecordsOutput, {
          name: "warcsmith, as new records with digests",
          command: copyTo(newRecordsOutput, "new"),
        }),
        writingTo(zlibOutput, {
          name: "warcsmith without libdeflate",
          command: copyTo(zlibOutput),
          env: { WARCSMITH_LIBDEFLATE: "off" },
        }),
        writingTo(peerOutput, {
          name: peers.jwarc,
          command: java("writers/Copy.java", plainInput, peerOutput),
        }),
      ],
    },
    validate: {
      title: "Validating",
      input,
      answer: (_, exitCode) => (exitCode === 0 ? "valid" : "not valid"),
      contenders: [
        { name: "warcsmith validate", command: warcsmith("validate", input), exitCodes: [0, 1] },
        { name: `${peers.jwarc} validate`, command: jwarc("validate", input), exitCodes: [0, 1] },
      ],
    },
    filter: {
      title: "Filtering to .warc.gz",
      input,
      contenders: [
        { name: "warcsmith cdx", command: warcsmith("cdx", input), hasNoAnswer: true },
        {
          name: "warcsmith filter, keeping responses",
          command: warcsmith("filter", ":status == 200", input, "-o", ownOutput, "--force"),
          hasNoAnswer: true,
        },
      ],
    },
  };
}
