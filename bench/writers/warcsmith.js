// Usage: node warcsmith.js INPUT OUTPUT [new]
// Copies the records of an archive. With "new", it builds each record afresh, so that the writer computes its digests.
import { createWarc, readWarc } from "warcsmith";

const [input, output, mode] = process.argv.slice(2);

async function* asNewRecords(originals) {
  for await (const { type, url, date, contentType, block } of originals) {
    yield { type, url, date, contentType: contentType?.raw, body: await block.bytes() };
  }
}

const writer = createWarc(output, { overwrite: true });
const records = readWarc(input);
await writer.writeAll(mode === "new" ? asNewRecords(records) : records);
await writer.close();
