// The licence notices of the packages whose code is included in dist/.
import { existsSync, readFileSync } from "node:fs";
import { INLINED_PACKAGES } from "./plugins.js";

/** The packages in the command and in the scripts for browsers. */
const BUNDLED_PACKAGES = [
  "commander",
  "htmlparser2",
  "entities",
  "parse-srcset",
  "preact",
  "@csstools/css-tokenizer",
  ...["force", "quadtree", "dispatch", "timer"].map((name) => `d3-${name}`),
];

/** These ship no licence file, so their notices are kept in `other-licenses.txt`. */
const WITHOUT_LICENSE_FILE = new Set(["@bokuweb/zstd-wasm", "zstd-codec", "xz-decompress"]);

function noticeOf(name) {
  const path = ["LICENSE", "LICENSE.md"].map((file) => `node_modules/${name}/${file}`).find(existsSync);
  if (!path) throw new Error(`${name} has no licence file`);
  return `warcsmith includes ${name}:\n\n${readFileSync(path, "utf8")}`;
}

export function thirdPartyLicenses() {
  const packages = [...BUNDLED_PACKAGES, ...INLINED_PACKAGES].filter(
    (name) => !WITHOUT_LICENSE_FILE.has(name),
  );
  const others = readFileSync(new URL("other-licenses.txt", import.meta.url), "utf8");
  return [...packages.map(noticeOf), others].join("\n\n");
}
