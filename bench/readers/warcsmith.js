import { readWarc } from "warcsmith";

let records = 0;
let statuses = 0;
for await (const record of readWarc(process.argv[2], { threads: Number(process.argv[3]) || undefined })) {
  records++;
  if (record.type === "response") statuses += (await record.http())?.status ?? 0;
}
console.log(`${records} ${statuses}`);
