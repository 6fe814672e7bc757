// scripts/check-package.js compiles this against the installed package, to check the published types. It is never run.
import { createWarc, readRecord, readWarc, TargetRecord } from "warcsmith";

const expectType = <T>(value: T): T => value;

class Screenshot extends TargetRecord {
  readonly type = "screenshot";
  get width(): number | undefined {
    return this.integer("Width");
  }
}

for await (const record of readWarc("a.warc", { types: ["response"] })) {
  expectType<number | undefined>((await record.http())?.status);
}

for await (const record of readWarc("a.warc", { recordTypes: { screenshot: Screenshot } })) {
  if (record.type === "screenshot") expectType<number | undefined>(record.width);
  if (record.type === "request") expectType<string | undefined>((await record.http())?.method);
  if (record.type === "revisit") expectType<Date | undefined>(record.refersToDate);
  // @ts-expect-error Only a revisit has a profile.
  if (record.type === "response") expectType(record.profile);
}

const first = await readRecord(new Blob([]), { offset: 0 });
if (first.type === "warcinfo") expectType<string | undefined>((await first.fields()).first("software"));

// @ts-expect-error The offset is required.
await readRecord("a.warc", {});

await using reader = readWarc("a.warc");
await using writer = createWarc("b.warc");
expectType<number>(await writer.writeAll(reader));
await writer.close();
