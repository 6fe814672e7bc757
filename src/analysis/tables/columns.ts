/** A `time` is a number of milliseconds since 1970. */
export type ColumnType = "text" | "int" | "long" | "double" | "boolean" | "time";
export type Column = readonly [name: string, type: ColumnType];
export type Value = string | number | boolean | undefined;

/** Columns from their names, with the type after a colon where it is not text. */
export function columns(list: string): Column[] {
  return list
    .split(/\s+/)
    .map((entry) => [entry.split(":")[0]!, (entry.split(":")[1] ?? "text") as ColumnType]);
}

export type TableName = "captures" | "pages" | "links" | "images" | "files";

/** `captures` follows Common Crawl's columnar index, and the others the Archives Unleashed Toolkit. */
export const TABLES: Readonly<Record<TableName, readonly Column[]>> = {
  captures: columns(`url_surtkey url url_host_name url_host_tld url_host_2nd_last_part url_host_3rd_last_part
    url_host_4th_last_part url_host_5th_last_part url_host_registry_suffix url_host_registered_domain
    url_host_private_suffix url_host_private_domain url_host_name_reversed url_protocol url_port:int url_path url_query
    fetch_time:time fetch_status:int fetch_redirect content_digest content_mime_type content_mime_detected content_charset
    content_languages content_truncated warc_filename warc_record_offset:long warc_record_length:long warc_segment
    warc_record_id`),
  pages: columns(
    "crawl_date last_modified_date domain url mime_type_web_server mime_type_tika language title content",
  ),
  links: columns("crawl_date src dest anchor"),
  images: columns("crawl_date src image_url alt_text"),
  files:
    columns(`crawl_date last_modified_date url filename extension mime_type_web_server mime_type_tika size:long md5
    sha1 width:int height:int`),
};

export function isTableName(name: string): name is TableName {
  return Object.hasOwn(TABLES, name);
}

/** A number, or its digits if it is too large for one. */
export function plainInteger(value: bigint): number | string {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

export function isoTime(time: number): string {
  return new Date(time).toISOString().replace(".000", "");
}
