import { createReadStream } from "node:fs";
import { createRequire } from "node:module";
import { PEERS } from "../../scripts/peers.js";

const { WARCParser } = createRequire(`${PEERS.folder}/`)("warcio");

let records = 0;
let statuses = 0;
for await (const record of new WARCParser(createReadStream(process.argv[2]))) {
  records++;
  if (record.warcType === "response") statuses += record.httpHeaders?.statusCode ?? 0;
}
console.log(`${records} ${statuses}`);
