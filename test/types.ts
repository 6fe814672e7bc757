// Compiled against the installed package by scripts/check-package.js, to check the published types. Never run.
import { readRecord, readWarc, TargetRecord } from "warcsmith";

const is = <T>(value: T): T => value;

class Screenshot extends TargetRecord {
  readonly type = "screenshot";
  get width(): number | undefined {
    return this.integer("Width");
  }
}

for await (const record of readWarc("a.warc", { types: ["response"] })) {
  is<number | undefined>((await record.http())?.status);
}

for await (const record of readWarc("a.warc", { recordTypes: { screenshot: Screenshot } })) {
  if (record.type === "screenshot") is<number | undefined>(record.width);
  if (record.type === "request") is<string | undefined>((await record.http())?.method);
  if (record.type === "revisit") is<Date | undefined>(record.refersToDate);
  // @ts-expect-error Only a revisit has a profile.
  if (record.type === "response") is(record.profile);
}

const one = await readRecord(new Blob([]), { offset: 0 });
if (one.type === "warcinfo") is<string | undefined>((await one.fields()).first("software"));
