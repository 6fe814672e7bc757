// Writes and reads each format, and prints what it read back as JSON. It is bundled, so it has no top-level await.
// Its argument is a folder with the inputs that scripts/check-package.js makes. It writes to the current folder.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createWacz, createWarc, readWarc, validateWarc } from "warcsmith";

const input = (name) => join(process.argv[2], name);

async function readTexts(source, options) {
  const texts = [];
  for await (const record of readWarc(source, options)) texts.push(await record.content.text());
  return texts;
}

async function writeAndRead(path, options) {
  const writer = createWarc(path, options);
  for (const name of ["one", "two"])
    await writer.write({
      type: "response",
      url: `http://example.com/${name}`,
      http: { status: 200 },
      body: name,
    });
  await writer.close();
  return readTexts(path);
}

/** Delivers a file in small chunks, so that zstd is decoded by the streaming library. */
async function* smallChunks(path) {
  const bytes = readFileSync(path);
  for (let start = 0; start < bytes.length; start += 10) yield bytes.subarray(start, start + 10);
}

/** Copies an archive that is large enough for threads, and counts the records and findings of the copy. */
async function copyLargeArchive() {
  const writer = createWarc("large.warc.zst", { threads: 2, level: 1 });
  const records = await writer.writeAll(readWarc(input("large.warc.gz"), { threads: 2 }));
  await writer.close();
  const errors = [];
  for await (const finding of validateWarc("large.warc.zst")) {
    if (finding.severity === "error") errors.push(finding);
  }
  return { records, errors };
}

async function main() {
  const results = {};
  results.gzip = await writeAndRead("a.warc.gz");
  results.zstd = await writeAndRead("a.warc.zst");
  results.zstdDictionary = await writeAndRead("b.warc.zst", {
    dictionary: readFileSync(input("dictionary")),
  });
  results.zstdStream = await readTexts(smallChunks("b.warc.zst"));
  results.xz = await readTexts(input("small.warc.xz"));
  results.lz4 = await readTexts(input("small.warc.lz4")).catch((error) => error.code);
  await createWacz("a.warc.gz", "a.wacz");
  results.wacz = await readTexts("a.wacz");
  results.filtered = await readTexts("a.warc.gz", { filter: 'warc-target-uri =~ ".*/t.o"' });
  results.large = await copyLargeArchive();
  console.log(JSON.stringify(results));
}

void main();
