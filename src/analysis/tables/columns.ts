// The tables, their columns, and the values that a column can hold.

/** An `int` has 32 bits and a `long` has 64. A `time` is a number of milliseconds since 1970. */
export type ColumnType = "text" | "int" | "long" | "double" | "boolean" | "time";

export interface Column {
  readonly name: string;
  readonly type: ColumnType;
}

/** One value of a row. `undefined` is SQL's null. */
export type TableValue = string | number | boolean | undefined;

/** A row's values, in the order of the table's columns. */
export type TableRow = readonly TableValue[];

/** Makes columns from a list of names. A column that is not text has its type after a colon, as in `size:long`. */
export function parseColumns(list: string): Column[] {
  return list.split(/\s+/).map((entry) => {
    const [name, type = "text"] = entry.split(":");
    return { name: name!, type: type as ColumnType };
  });
}

/** The name of a table that can be exported or queried. */
export type TableName = "captures" | "pages" | "links" | "images" | "files";

/** `captures` follows Common Crawl's columnar index, and the others follow the Archives Unleashed Toolkit. */
export const TABLES: Readonly<Record<TableName, readonly Column[]>> = {
  captures:
    parseColumns(`url_surtkey url url_host_name url_host_tld url_host_2nd_last_part url_host_3rd_last_part
    url_host_4th_last_part url_host_5th_last_part url_host_registry_suffix url_host_registered_domain
    url_host_private_suffix url_host_private_domain url_host_name_reversed url_protocol url_port:int url_path url_query
    fetch_time:time fetch_status:int fetch_redirect content_digest content_mime_type content_mime_detected content_charset
    content_languages content_truncated warc_filename warc_record_offset:long warc_record_length:long warc_segment
    warc_record_id`),
  pages: parseColumns(
    "crawl_date last_modified_date domain url mime_type_web_server mime_type_tika language title content",
  ),
  links: parseColumns("crawl_date src dest anchor"),
  images: parseColumns("crawl_date src image_url alt_text"),
  files:
    parseColumns(`crawl_date last_modified_date url filename extension mime_type_web_server mime_type_tika
    size:long md5 sha1 width:int height:int`),
};

export const TABLE_NAMES: readonly TableName[] = Object.keys(TABLES) as TableName[];

/** Converts a bigint for JSON: to a number, or to a string of digits if a number would lose precision. */
export function jsonInteger(value: bigint): number | string {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

/** A time in ISO 8601, with milliseconds only if it has any. */
export function isoTime(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(".000", "");
}
