import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { inflated, WORK } from "./input.js";
import { java, jwarc, names, node, warcsmith } from "./programs.js";

export async function writingRaces(input) {
  const peer = names();
  const plain = await inflated(input);
  const [ours, theirs] = ["ours", "theirs"].map((name) => join(WORK, `${name}.warc.gz`));
  const sizeOf = (path) => () => `${(statSync(path).size / 1e6).toFixed(1)} MB`;
  const contentOf = (path) => () =>
    execFileSync(process.execPath, node("readers/warcsmith.js", path).slice(1), { encoding: "utf8" });
  const written = (name, path, command, env) => ({
    name,
    command,
    env,
    note: sizeOf(path),
    answer: contentOf(path),
  });
  const copy = (...args) => node("writers/warcsmith.js", plain, ours, ...args);
  return {
    write: {
      title: "Writing the plain .warc's records as .warc.gz",
      input: plain,
      rounds: 1,
      contenders: [
        written("warcsmith", ours, copy()),
        written(
          "warcsmith, as new records with digests",
          `${ours}.new.gz`,
          node("writers/warcsmith.js", plain, `${ours}.new.gz`, "new"),
        ),
        written(
          "warcsmith without libdeflate",
          `${ours}.zlib.gz`,
          node("writers/warcsmith.js", plain, `${ours}.zlib.gz`),
          { WARCSMITH_LIBDEFLATE: "off" },
        ),
        written(peer.jwarc, theirs, java("writers/Copy.java", plain, theirs)),
      ],
    },
    validate: {
      title: "Validating",
      input,
      answer: (_, status) => (status === 0 ? "valid" : "not valid"),
      contenders: [
        { name: "warcsmith validate", command: warcsmith("validate", input), statuses: [0, 1] },
        { name: `${peer.jwarc} validate`, command: jwarc("validate", input), statuses: [0, 1] },
      ],
    },
    filter: {
      title: "Filtering to .warc.gz",
      input,
      contenders: [
        { name: "warcsmith cdx", command: warcsmith("cdx", input), silent: true },
        {
          name: "warcsmith filter, keeping responses",
          command: warcsmith("filter", ":status == 200", input, "-o", ours, "--force"),
          silent: true,
        },
      ],
    },
  };
}
