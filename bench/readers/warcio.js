// Reads an archive with warcio.js, and prints the number of records and the sum of the HTTP statuses.
import { createReadStream } from "node:fs";
import { createRequire } from "node:module";
import { PEERS } from "../../scripts/peers.js";

const { WARCParser } = createRequire(`${PEERS.folder}/`)("warcio");

let records = 0;
let statusSum = 0;
for await (const record of new WARCParser(createReadStream(process.argv[2]))) {
  records++;
  if (record.warcType === "response") statusSum += record.httpHeaders?.statusCode ?? 0;
}
console.log(`${records} ${statusSum}`);
