import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { inflated, repeated, tagOf, WORK } from "./input.js";
import { java, jwarc, names, node, py, warcsmith } from "./programs.js";

/** Without the key and the digest, in which warcsmith departs from jwarc on purpose, and in one order. */
function indexAnswer(stdout) {
  const lines = stdout.split("\n").map((line) => line.split(" ").toSpliced(5, 1).slice(1).join(" "));
  return `${lines.length} lines, ${createHash("md5").update(lines.sort().join("\n")).digest("hex")}`;
}

export async function readingRaces(input) {
  const peer = names();

  const plain = await inflated(input);
  const tenfold = await repeated(`tenfold-${tagOf(input)}`, input, 10);
  const small = join(WORK, "small.warc.gz");
  const record = (i) =>
    `WARC/1.1\r\nWARC-Type: resource\r\nWARC-Record-ID: <urn:x:${i}>\r\nWARC-Date: 2024-01-01T00:00:00Z\r\nWARC-Target-URI: urn:x:${i}\r\nContent-Length: 0\r\n\r\n\r\n\r\n`;
  writeFileSync(small, Buffer.concat(Array.from({ length: 38 }, (_, i) => gzipSync(record(i)))));

  const loop = (file, ...args) => node("readers/warcsmith.js", file, ...args);
  const others = (file) => [
    { name: peer.fastwarc, command: py("readers/peers.py", "fastwarc", file) },
    { name: peer.jwarc, command: java("readers/Statuses.java", file) },
  ];
  return {
    gzip: {
      title: "Every record of a .warc.gz, and each response's status",
      input,
      contenders: [
        { name: "warcsmith", command: loop(input) },
        { name: "warcsmith, one thread", command: loop(input, "1") },
        { name: "warcsmith without libdeflate", command: loop(input), env: { WARCSMITH_LIBDEFLATE: "off" } },
        {
          name: "inflating alone, one thread",
          command: node("readers/inflate-only.js", input),
          silent: true,
        },
        ...others(input),
        { name: peer.warcio, command: py("readers/peers.py", "warcio", input) },
        { name: peer.warcioJs, command: node("readers/warcio.js", input) },
      ],
    },
    plain: {
      title: "The same on the plain .warc",
      input: plain,
      moreRounds: 3,
      contenders: [{ name: "warcsmith", command: loop(plain) }, ...others(plain)],
    },
    cdx: {
      title: "A CDX index",
      input,
      answer: indexAnswer,
      contenders: [
        { name: "warcsmith cdx (sorted)", command: warcsmith("cdx", input) },
        { name: `${peer.jwarc} cdx (unsorted)`, command: jwarc("cdx", input) },
      ],
    },
    tenfold: {
      title: "Ten times the input",
      input: tenfold,
      rounds: 1,
      contenders: [
        { name: "warcsmith", command: loop(tenfold), silent: true },
        { name: "warcsmith cdx", command: warcsmith("cdx", tenfold), silent: true },
      ],
    },
    start: {
      title: "Starting up",
      moreRounds: 15,
      contenders: [
        { name: "node -e 0", command: [process.execPath, "-e", "0"], silent: true },
        { name: "warcsmith ls, on 5 KB", command: warcsmith("ls", small), silent: true },
      ],
    },
  };
}
