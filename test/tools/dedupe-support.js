// What the tests of deduplication share. Each capture is made on a day of January 2024, and is known by that day.
import { dedupeWarc } from "warcsmith";
import { httpBlock, join, noise, response } from "../support/archives.js";
import { read } from "../support/read.js";
import { file, folder, warcsmith } from "../support/system.js";

export const PAYLOAD_A = noise(400, 1);
export const PAYLOAD_B = noise(400, 2);

export const dateOfDay = (day) => `2024-01-${String(day).padStart(2, "0")}T00:00:00Z`;

/** A response whose id, date and URL all come from `day`. `name` gives it another URL. */
export const capture = (day, body, { name = day, fields, headers } = {}) =>
  response(httpBlock(body, headers), {
    url: `http://example.com/${name}`,
    fields: { "WARC-Record-ID": `<urn:x:${day}>`, "WARC-Date": dateOfDay(day), ...fields },
  });

/** Deduplicates some records, and says of each output record that it was "kept", or is a "revisit of day N". */
export async function outcomes(records, options) {
  const output = `${folder()}/out.warc`;
  await dedupeWarc(join(records), { output, ...options });
  return (await read(output)).records.map(({ record }) => {
    if (record.type !== "revisit") return "kept";
    return record.refersToDate
      ? `revisit of day ${record.refersToDate.getUTCDate()}`
      : "revisit without a date";
  });
}

/** Returns the text of an index of some records. `command` is `cdx` or `cdxj`. */
export async function indexOf(records, command = "cdx") {
  const { stdout } = await warcsmith([command, file(join(records))]);
  return stdout;
}
