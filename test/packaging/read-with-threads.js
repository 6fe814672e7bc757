// Reads the archive that is named on the command line with two threads, and prints what happened as JSON.
import { createHash } from "node:crypto";
import { readWarc } from "warcsmith";
import { watchThreads } from "./watch-threads.js";

const threads = watchThreads();
const hash = createHash("sha256");
let records = 0;
for await (const record of readWarc(process.argv[2], { threads: 2 })) {
  await threads.untilReady();
  hash.update(await record.block.bytes());
  records++;
}
console.log(JSON.stringify({ records, sha256: hash.digest("hex"), threadsAnswered: threads.answers > 0 }));
