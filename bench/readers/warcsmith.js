// Usage: node warcsmith.js FILE [THREADS]
// Reads an archive, and prints the number of records and the sum of the HTTP statuses.
import { readWarc } from "warcsmith";

const [path, threads] = process.argv.slice(2);

let records = 0;
let statusSum = 0;
for await (const record of readWarc(path, { threads: Number(threads) || undefined })) {
  records++;
  if (record.type === "response") statusSum += (await record.http())?.status ?? 0;
}
console.log(`${records} ${statusSum}`);
