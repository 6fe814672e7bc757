// The commands whose output is not an archive, and what the tests of their outputs share.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gzip, join as joinBytes, noise } from "../support/archives.js";
import { capture } from "../support/replay.js";

/** The gzip members of an archive of pages that link to each other and to another host, and lack an image. */
export function pageMembers(host, count = 3) {
  return Array.from({ length: count }, (_, index) => {
    const padding = noise(300, index).toString("hex");
    const html = `<title>${host}</title><a href=/0>a</a><a href=//other.example/>b</a><img src=/i.png><!--${padding}-->`;
    return gzip(capture(`http://${host}/${index}`, html));
  });
}

export const GOOD = joinBytes(pageMembers("good.example"));
export const JOB = "export default (record) => ({ url: record.url });";

/** Each command takes its inputs after `args`. `output` is a name for `-o`. */
export const COMMANDS = [
  { args: ["ls"], output: "list.txt" },
  { args: ["cdx"], output: "index.cdx", readsInRanges: true },
  { args: ["cdxj"], output: "index.cdxj" },
  { args: ["stats", "--json"], output: "stats.json", readsInRanges: true },
  { args: ["unpack"], output: "site", isFolder: true, isLocalOnly: true },
  { args: ["export", "links"], output: "links.csv", readsCollections: true, readsInRanges: true },
  { args: ["sql", "SELECT src FROM links"], output: "answer.jsonl", readsCollections: true },
  { args: ["sql", "SELECT dest FROM links"], output: "answer.parquet", readsCollections: true },
  { args: ["run", "job.mjs"], output: "rows.jsonl", readsCollections: true },
  { args: ["graph", "pages"], output: "pages", isFolder: true, readsCollections: true },
  { args: ["graph", "hosts"], output: "hosts", isFolder: true, readsCollections: true, readsInRanges: true },
  { args: ["graph", "domains"], output: "domains.gexf", readsCollections: true },
  { args: ["urlmap", "build"], output: "urls.map", readsCollections: true },
].map((command) => ({ ...command, title: `${command.args[0]} -o ${command.output}` }));

/** Everything under a folder, with the contents of each file. */
export function snapshot(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return [relative(folder, path), entry.isFile() ? readFileSync(path, "latin1") : "not a file"];
  });
  return Object.fromEntries(entries);
}
