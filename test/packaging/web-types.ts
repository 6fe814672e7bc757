// scripts/check-package.js compiles this with a browser's types and without Node's. It is never run.
import { createWarc, readResponses, readWarc } from "warcsmith/web";

const expectType = <T>(value: T): T => value;

await using reader = readWarc(new Blob([]), { types: ["response"] });
await using writer = createWarc(new WritableStream<Uint8Array>(), { compression: "gzip" });
expectType<number>(await writer.writeAll(reader));
await writer.close();

for await (const response of readResponses("/a.warc.gz")) expectType<number>(response.status);
