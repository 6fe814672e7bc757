// The records that the writer's tests have in common.
import { read } from "../support/read.js";
import { written } from "../support/write.js";

export const URL = "http://example.com/";

export const resource = (body, properties) => ({ type: "resource", url: URL, body, ...properties });

/** Writes one record to a file, and returns it as the reader sees it. */
export async function writeAndRead(record, options) {
  const { records } = await read(await written([record], "a.warc", options));
  return records[0].record;
}
