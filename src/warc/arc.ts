// Reads the headers of ARC, the format that came before WARC, and presents each as a WARC header.
//
// An ARC header is one line:
//
//   version 1   URL IP date media-type length
//   version 2   URL IP date media-type status checksum location offset filename length
//
// URLs and media types often have spaces in them, so the line is split where the IP address and the date are.
import { startsWithStatusLine } from "../http/head.js";
import { KIB, LF, percentEscape, toByteString } from "../message/bytes.js";
import { scanFields } from "../message/fields.js";
import { type FilePosition, Headers } from "../message/headers.js";
import { overLimit } from "../message/limits.js";
import { type Flaw, quote } from "../message/problem.js";
import { parseWarcDate, salvageDate, TIMESTAMP_LENGTH } from "./date.js";
import { isIpAddress } from "./field-rules.js";
import { type Framing, type RecordHead, wrongLength } from "./head.js";

/** Any word followed by a date in digits, or an IPv4 address followed by any word. */
const IP_AND_DATE = / (?<ip>\S{0,45}) (?<date>\d{8,20}|(?<= \d{1,3}(?:\.\d{1,3}){3} )\S{1,30}) /g;
/** The other ways in which crawlers have written these two fields, the most certain first. */
const MISWRITTEN_IP_AND_DATE = [
  // The two are swapped.
  / (?<date>\d{8,20}\S{0,10}) (?<ip>\d{1,3}(?:\.\d{1,3}){3}|[\da-f]{0,4}:[\da-f:]{2,40}|None|-) /i,
  // Several spaces lie between them.
  / (?<ip>\d{1,3}(?:\.\d{1,3}){3}) {2,8}(?<date>\d{8,20}) /,
  // Something follows the date's digits, or it has separators.
  / (?<ip>\S{0,45}) (?<date>\d{8,20}\S{1,10}|\d{4}-\d\d-\d\d\S{0,20}) /,
  // There is no address.
  /^\S+(?<ip>) (?<date>\d{14}) /,
  // The date is missing, or neither field has a value.
  / (?<ip>\d{1,3}(?:\.\d{1,3}){3}) (?<date>) /,
  /^\S+ (?<ip>-|None) (?<date>-|None|null|) /,
];
/** The media type and a date, which come in that order if the date is misplaced. */
const MEDIA_TYPE_AND_DATE = /^(?<mediaType>.+) (?<date>\d{12,20})$/;
/** What crawlers write in the IP field: an IPv4 or IPv6 address, or `-` or `0` for none. */
const IP_FIELD = /^(?:[\d.]{7,15}|[\da-f:.]*:[\da-f:.]*|-|0)$/i;
const NUMBER_OR_DASH = /^(?:\d+|-)$/;
const URL_SCHEME = /^[a-z][a-z\d+.-]{0,30}:/i;
const MAX_SCHEME_LENGTH = 32;
const MEDIA_TYPE_START = /^[\w.+-]+\/[\w.+-]+/;
/** How many bytes of a block are examined to tell whether it is HTTP. */
const BLOCK_SAMPLE_SIZE = 16;
/** How many more fields version 2 has than version 1: status, checksum, location, offset and filename. */
const VERSION_2_EXTRA_FIELDS = 5;

export const arcFraming: Framing = {
  name: "ARC",
  trailer: [LF],

  parseHead(bytes, complete, limits, position, measuredSize) {
    const lineFeed = bytes.subarray(0, limits.headerBytes).indexOf(LF);
    if (lineFeed < 0) {
      const mayStartWithUrl =
        bytes.length <= MAX_SCHEME_LENGTH || URL_SCHEME.test(toByteString(bytes, MAX_SCHEME_LENGTH));
      if (!mayStartWithUrl) return notARecord(bytes);
      if (bytes.length < limits.headerBytes) return "more";
      return overLimit("the header's size", "headerBytes", limits);
    }
    const header = splitHeaderLine(toByteString(bytes, lineFeed));
    if (!header) return notARecord(bytes);
    if (measuredSize === undefined && !/^\d{1,15}$/.test(header.length)) {
      return { code: "bad-length", detail: `the length ${quote(header.length)} is not a size` };
    }
    const blockSize = measuredSize ?? Number(header.length);
    const sampleSize = Math.min(BLOCK_SAMPLE_SIZE, blockSize);
    const blockSample = toByteString(bytes.subarray(lineFeed + 1), sampleSize);
    if (blockSample.length < sampleSize && !complete) return "more";
    const head = toWarcHead({ ...header, length: String(blockSize) }, blockSample, position);
    if (measuredSize === undefined) return head;
    return { ...head, quirks: () => [wrongLength(header.length, measuredSize), ...head.quirks()] };
  },

  startsRecord(bytes) {
    const text = toByteString(bytes, 16 * KIB);
    const lineFeed = text.indexOf("\n");
    return lineFeed < 0 ? URL_SCHEME.test(text) : splitHeaderLine(text.slice(0, lineFeed)) !== undefined;
  },

  findHead(text, from) {
    // This is stricter than IP_AND_DATE, because it searches damaged data.
    const ipAndDate = / [\d.]{7,15} \d{12,18} /g;
    ipAndDate.lastIndex = from;
    for (let match = ipAndDate.exec(text); match; match = ipAndDate.exec(text)) {
      const lineStart = text.lastIndexOf("\n", match.index) + 1;
      if (lineStart > 0 && lineStart >= from) return lineStart;
      const lineEnd = text.indexOf("\n", match.index);
      if (lineEnd < 0) break;
      ipAndDate.lastIndex = lineEnd;
    }
    return -1;
  },
};

/** Whether a header is that of the record that starts an ARC file. Any number of blank lines may follow that record. */
export function isVersionBlock(head: RecordHead): boolean {
  return head.version.startsWith("ARC") && head.headers.has("WARC-Filename");
}

function notARecord(bytes: Uint8Array): Flaw {
  return {
    code: "garbage",
    detail: `expected an ARC record, but found ${quote(toByteString(bytes, 31), 30)}`,
  };
}

/** A header line and its fields, as they were written. */
interface ArcHeader {
  readonly line: string;
  readonly url: string;
  readonly ip: string;
  readonly date: string;
  readonly mediaType: string;
  readonly length: string;
  readonly isVersion2: boolean;
  readonly isDateFirst: boolean;
  readonly isDateLast: boolean;
}

function splitHeaderLine(line: string): ArcHeader | undefined {
  if (!URL_SCHEME.test(line)) return undefined;
  const match = findIpAndDate(line);
  if (!match) return undefined;
  const { ip = "", date: afterIp = "" } = match.groups!;
  // One of the patterns includes the URL, so the fields begin at the first space of the match.
  const fieldsStart = match.index + match[0].indexOf(" ");
  const afterDate = line.slice(match.index + match[0].length);
  const words = afterDate.trimEnd().split(" ");
  const length = words.pop()!;
  const isVersion2 = endsWithVersion2Fields(words);
  const beforeLength = (isVersion2 ? words.slice(0, -VERSION_2_EXTRA_FIELDS) : words).join(" ");
  const { date, mediaType, isDateLast } = sortDateAndMediaType(afterIp, beforeLength);
  return {
    line,
    url: line.slice(0, fieldsStart),
    ip,
    date,
    isDateFirst: ip !== "" && ip !== date && line.startsWith(`${date} ${ip} `, fieldsStart + 1),
    isDateLast,
    mediaType,
    length,
    isVersion2,
  };
}

/** Tells the date from the media type. `first` is the word in the date's place, and `rest` is in that of the type. */
function sortDateAndMediaType(
  first: string,
  rest: string,
): Pick<ArcHeader, "date" | "mediaType" | "isDateLast"> {
  if (/^[a-z]+\/[a-z]|^no-type$/i.test(first)) {
    const both = `${first} ${rest}`.trimEnd();
    const { mediaType = both, date = "" } = MEDIA_TYPE_AND_DATE.exec(both)?.groups ?? {};
    return { date, mediaType, isDateLast: date !== "" };
  }
  const time = /^\d\d:\d\d:\d\d(?= |$)/.exec(rest)?.[0];
  if (time) return { date: `${first} ${time}`, mediaType: rest.slice(time.length + 1), isDateLast: false };
  return { date: first, mediaType: rest, isDateLast: false };
}

/** Prefers the first standard pair with a real address and date, then a miswritten pair, and then the first of any. */
function findIpAndDate(line: string): RegExpExecArray | undefined {
  let firstMatch: RegExpExecArray | undefined;
  IP_AND_DATE.lastIndex = 0;
  for (let match = IP_AND_DATE.exec(line); match; match = IP_AND_DATE.exec(line)) {
    // When the two are swapped, the address is followed by the media type.
    const isStandard = IP_FIELD.test(match.groups!.ip!) && !MEDIA_TYPE_START.test(match.groups!.date!);
    if (isStandard) return match;
    firstMatch ??= match;
    IP_AND_DATE.lastIndex = match.index + 1;
  }
  const [swapped, spaced, ...others] = MISWRITTEN_IP_AND_DATE.map((pattern) => pattern.exec(line));
  return swapped ?? spaced ?? firstMatch ?? others.find((match) => match !== null);
}

/** `words` are those between the date and the length. */
function endsWithVersion2Fields(words: readonly string[]): boolean {
  if (words.length <= VERSION_2_EXTRA_FIELDS) return false;
  const [status, _checksum, _location, offset] = words.slice(-VERSION_2_EXTRA_FIELDS);
  return NUMBER_OR_DASH.test(status!) && NUMBER_OR_DASH.test(offset!);
}

function startsFile(header: ArcHeader): boolean {
  return header.url.startsWith("filedesc:");
}

/** Builds the header that the record would have had in a WARC file. */
function toWarcHead(header: ArcHeader, blockSample: string, position: FilePosition): RecordHead {
  const date = parseArcDate(header.date);
  // A WARC field cannot hold a CR. A browser drops one from a URL too, and ARC-Header-Line still has it.
  const fieldLines = warcFields(header, date, blockSample, position.offset).map(
    ([name, value]) => `${name}: ${value.replaceAll("\r", "")}\r\n`,
  );
  const versionLine = "WARC/1.1\r\n";
  const text = `${versionLine}${fieldLines.join("")}\r\n`;
  return {
    version: arcVersion(header, blockSample),
    headers: new Headers(text, scanFields(text, versionLine.length, true)!, position),
    size: header.line.length + 1,
    blockSize: Number(header.length),
    quirks: () => findQuirks(header),
  };
}

function parseArcDate(text: string): Date | undefined {
  return (text.length === TIMESTAMP_LENGTH ? parseWarcDate(text) : undefined) ?? salvageDate(text);
}

function arcVersion(header: ArcHeader, blockSample: string): string {
  if (header.isVersion2) return "ARC/2.0";
  // Only the block of a file's first record states the minor version.
  return startsFile(header) && blockSample.startsWith("1 1") ? "ARC/1.1" : "ARC/1.0";
}

function warcFields(
  header: ArcHeader,
  date: Date | undefined,
  blockSample: string,
  offset: number,
): [name: string, value: string][] {
  const fields: [name: string, value: string][] = [];
  fields.push(["WARC-Type", startsFile(header) ? "warcinfo" : "response"]);
  fields.push(["WARC-Record-ID", `<urn:uuid:${derivedUuid(`${offset} ${header.line}`)}>`]);
  if (date) fields.push(["WARC-Date", date.toISOString().replace(".000", "")]);
  if (startsFile(header)) {
    fields.push(["WARC-Filename", header.url.replace(/^filedesc:\/*/, "")]);
    fields.push(["Content-Type", "text/plain"]);
  } else {
    fields.push(["WARC-Target-URI", header.url]);
    if (isIpAddress(header.ip)) fields.push(["WARC-IP-Address", header.ip]);
    fields.push(["Content-Type", blockContentType(header, blockSample)]);
  }
  // The line is kept whole, because WARC has no field for some of it, such as the media type that the crawler noted.
  fields.push(["ARC-Header-Line", header.line.replace(/[^ -~]/g, percentEscape)]);
  fields.push(["Content-Length", String(Number(header.length))]);
  return fields;
}

function blockContentType({ url, mediaType }: ArcHeader, blockSample: string): string {
  if (mediaType !== "alexa/dat" && startsWithStatusLine(blockSample))
    return "application/http; msgtype=response";
  if (url.startsWith("dns:")) return "text/dns";
  return MEDIA_TYPE_START.test(mediaType) ? mediaType : "application/octet-stream";
}

function findQuirks(header: ArcHeader): Flaw[] {
  const { line, url, ip, date, mediaType } = header;
  const quirks: Flaw[] = [];
  if (line.endsWith("\r")) {
    quirks.push({ code: "line-ends", detail: "the header line ends in CR LF" });
  }
  if (/[\0- \x7f]/.test(url)) {
    quirks.push({
      code: "malformed-uri",
      detail: `the URL has a space or a control character: ${quote(url)}`,
    });
  }
  if (date.length !== TIMESTAMP_LENGTH || !parseWarcDate(date)) {
    quirks.push({ code: "bad-date", detail: `${quote(date)} is not a 14-digit date` });
  }
  if (header.isDateFirst) {
    quirks.push({ code: "arc-field", detail: "the date comes before the IP address" });
  }
  if (header.isDateLast) {
    quirks.push({ code: "arc-field", detail: "the date comes after the media type" });
  }
  if (!IP_FIELD.test(ip)) {
    quirks.push({ code: "arc-field", detail: `${quote(ip)} is not an IP address` });
  }
  if (mediaType !== "no-type" && (!MEDIA_TYPE_START.test(mediaType) || mediaType.includes(" "))) {
    quirks.push({ code: "arc-field", detail: `${quote(mediaType)} is not a media type` });
  }
  return quirks;
}

/** Each of these primes seeds one 32-bit hash, and the four hashes make up the 128 bits of a UUID. */
const HASH_PRIMES = [0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f];

/** ARC records have no id. This derives a version 8 UUID, which is the same each time the record is read. */
function derivedUuid(text: string): string {
  let hex = "";
  for (const prime of HASH_PRIMES) {
    let hash = prime;
    for (let i = 0; i < text.length; i++) {
      hash = Math.imul(hash ^ text.charCodeAt(i), prime);
      hash ^= hash >>> 15;
    }
    hex += (hash >>> 0).toString(16).padStart(8, "0");
  }
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20)}`;
}
