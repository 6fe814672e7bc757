// The benchmarks of reading, indexing and start-up, against jwarc, FastWARC, warcio and warcio.js.
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { inflated, repeated, cacheKeyOf, WORK_FOLDER } from "./input.js";
import { java, jwarc, node, peerNames, python, warcsmith } from "./programs.js";

const CDX_DIGEST_FIELD = 5;
/** This many empty records make an archive of about 5 KB. */
const SMALL_ARCHIVE_RECORDS = 38;

/** Summarises a CDX index. It ignores the order, and the key and the digest, where warcsmith differs on purpose. */
function summariseIndex(stdout) {
  const lines = stdout.split("\n").map((line) => {
    const [, ...fieldsAfterKey] = line.split(" ").toSpliced(CDX_DIGEST_FIELD, 1);
    return fieldsAfterKey.join(" ");
  });
  const hash = createHash("md5").update(lines.sort().join("\n")).digest("hex");
  return `${lines.length} lines, ${hash}`;
}

function writeSmallArchive() {
  const path = join(WORK_FOLDER, "small.warc.gz");
  const emptyRecord = (index) =>
    `WARC/1.1\r\nWARC-Type: resource\r\nWARC-Record-ID: <urn:x:${index}>\r\nWARC-Date: 2024-01-01T00:00:00Z\r\nWARC-Target-URI: urn:x:${index}\r\nContent-Length: 0\r\n\r\n\r\n\r\n`;
  const members = Array.from({ length: SMALL_ARCHIVE_RECORDS }, (_, index) => gzipSync(emptyRecord(index)));
  writeFileSync(path, Buffer.concat(members));
  return path;
}

export async function readingBenchmarks(input) {
  const peers = peerNames();
  const plainInput = await inflated(input);
  const tenfoldInput = await repeated(`tenfold-${cacheKeyOf(input)}`, input, 10);
  const smallInput = writeSmallArchive();
  const ownReader = (file, ...args) => node("readers/warcsmith.js", file, ...args);
  const fastestPeers = (file) => [
    { name: peers.fastwarc, command: python("readers/peers.py", "fastwarc", file) },
    { name: peers.jwarc, command: java("readers/Statuses.java", file) },
  ];
  return {
    gzip: {
      title: "Every record of a .warc.gz, and each response's status",
      input,
      contenders: [
        { name: "warcsmith", command: ownReader(input) },
        { name: "warcsmith, one thread", command: ownReader(input, "1") },
        {
          name: "warcsmith without libdeflate",
          command: ownReader(input),
          env: { WARCSMITH_LIBDEFLATE: "off" },
        },
        {
          name: "inflating alone, one thread",
          command: node("readers/inflate-only.js", input),
          hasNoAnswer: true,
        },
        ...fastestPeers(input),
        { name: peers.warcio, command: python("readers/peers.py", "warcio", input) },
        { name: peers.warcioJs, command: node("readers/warcio.js", input) },
      ],
    },
    plain: {
      title: "The same on the plain .warc",
      input: plainInput,
      roundsFactor: 3,
      contenders: [{ name: "warcsmith", command: ownReader(plainInput) }, ...fastestPeers(plainInput)],
    },
    cdx: {
      title: "A CDX index",
      input,
      answer: summariseIndex,
      contenders: [
        { name: "warcsmith cdx (sorted)", command: warcsmith("cdx", input) },
        { name: `${peers.jwarc} cdx (unsorted)`, command: jwarc("cdx", input) },
      ],
    },
    tenfold: {
      title: "Ten times the input",
      input: tenfoldInput,
      rounds: 1,
      contenders: [
        { name: "warcsmith", command: ownReader(tenfoldInput), hasNoAnswer: true },
        { name: "warcsmith cdx", command: warcsmith("cdx", tenfoldInput), hasNoAnswer: true },
      ],
    },
    start: {
      title: "Starting up",
      roundsFactor: 15,
      contenders: [
        { name: "node -e 0", command: [process.execPath, "-e", "0"], hasNoAnswer: true },
        { name: "warcsmith ls, on 5 KB", command: warcsmith("ls", smallInput), hasNoAnswer: true },
      ],
    },
  };
}
