import { createWarc, readWarc } from "warcsmith";

const [input, output, mode] = process.argv.slice(2);

async function* asNew(records) {
  for await (const { type, url, date, contentType, block } of records) {
    yield { type, url, date, contentType: contentType?.raw, body: await block.bytes() };
  }
}

const writer = createWarc(output, { overwrite: true });
await writer.writeAll(mode === "new" ? asNew(readWarc(input)) : readWarc(input));
await writer.close();
