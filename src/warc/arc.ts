import { startsWithStatusLine } from "../http/head.js";
import { KIB, LF, percentEscape, toByteString } from "../message/bytes.js";
import { scanFields } from "../message/fields.js";
import { Headers, type FilePosition } from "../message/headers.js";
import { overLimit } from "../message/limits.js";
import { type Flaw, quote } from "../message/problem.js";
import { parseWarcDate } from "./date.js";
import { isIpAddress } from "./field-rules.js";
import type { Framing, Head } from "./head.js";

/*
 * An ARC header is one line:
 *
 *   version 1   URL IP date media-type length
 *   version 2   URL IP date media-type status checksum location offset filename length
 *
 * URLs and media types with spaces are common, so the line is cut at the IP address and date.
 */
const ANCHOR = / (\S{0,45}) (\d{8,20}|(?<= \d{1,3}(?:\.\d{1,3}){3} )\S{1,20}) /g;
const IP = /^(?:[\d.]{7,15}|[\da-f:.]*:[\da-f:.]*|-|0)$/i;
const SCHEME = /^[a-z][a-z\d+.-]{0,30}:/i;
const PROTOCOL_SAMPLE = 16;

export const arcFraming: Framing = {
  name: "ARC",
  trailer: [LF],

  parseHead(bytes, complete, limits, place) {
    const lineFeed = bytes.subarray(0, limits.headerBytes).indexOf(LF);
    const garbage = (): Flaw => ({
      code: "garbage",
      detail: `expected an ARC record, but found ${quote(toByteString(bytes, 31), 30)}`,
    });
    if (lineFeed < 0) {
      if (bytes.length > 32 && !SCHEME.test(toByteString(bytes, 32))) return garbage();
      return bytes.length < limits.headerBytes
        ? "more"
        : overLimit("the header's size", "headerBytes", limits);
    }
    const line = toByteString(bytes, lineFeed);
    const fields = splitLine(line);
    if (!fields) return garbage();
    if (!/^\d{1,15}$/.test(fields.length)) {
      return { code: "bad-length", detail: `the length ${quote(fields.length)} is not a size` };
    }
    const sampleSize = Math.min(PROTOCOL_SAMPLE, Number(fields.length));
    const sample = toByteString(bytes.subarray(lineFeed + 1), sampleSize);
    if (sample.length < sampleSize && !complete) return "more";
    return toHead(line, fields, sample, place);
  },

  startsRecord(bytes) {
    const text = toByteString(bytes, 16 * KIB);
    const lineFeed = text.indexOf("\n");
    return lineFeed < 0 ? SCHEME.test(text) : splitLine(text.slice(0, lineFeed)) !== undefined;
  },

  findHead(text, from) {
    const anchor = / [\d.]{7,15} \d{12,18} /g;
    anchor.lastIndex = from;
    for (let match = anchor.exec(text); match; match = anchor.exec(text)) {
      const start = text.lastIndexOf("\n", match.index) + 1;
      if (start > 0 && start >= from) return start;
      anchor.lastIndex = text.indexOf("\n", match.index) >>> 0;
    }
    return -1;
  },
};

interface ArcFields {
  readonly url: string;
  readonly ip: string;
  readonly date: string;
  /** What stands between the date and the length. */
  readonly middle: string[];
  readonly length: string;
}

function splitLine(line: string): ArcFields | undefined {
  if (!SCHEME.test(line)) return undefined;
  let best: RegExpExecArray | undefined;
  ANCHOR.lastIndex = 0;
  for (let match = ANCHOR.exec(line); match; match = ANCHOR.exec(line)) {
    best ??= match;
    if (IP.test(match[1]!)) {
      best = match;
      break;
    }
    ANCHOR.lastIndex = match.index + 1;
  }
  if (!best) return undefined;
  const middle = line
    .slice(best.index + best[0].length)
    .trimEnd()
    .split(" ");
  return { url: line.slice(0, best.index), ip: best[1]!, date: best[2]!, length: middle.pop()!, middle };
}

/** Builds the WARC header that the record would have had. */
function toHead(line: string, arc: ArcFields, sample: string, place: FilePosition): Head {
  const quirks: Flaw[] = [];
  const isV2 =
    arc.middle.length >= 6 &&
    /^(?:\d+|-)$/.test(arc.middle.at(-5)!) &&
    /^(?:\d+|-)$/.test(arc.middle.at(-2)!);
  const type = (isV2 ? arc.middle.slice(0, -5) : arc.middle).join(" ");
  const hasType = /^[\w.+-]+\/[\w.+-]+/.test(type);
  const date = parseWarcDate(padDate(arc.date));
  const startsFile = arc.url.startsWith("filedesc:");

  const fields: [string, string][] = [["WARC-Type", startsFile ? "warcinfo" : "response"]];
  fields.push(["WARC-Record-ID", `<urn:uuid:${derivedUuid(`${place.offset} ${line}`)}>`]);
  if (date) fields.push(["WARC-Date", date.toISOString().replace(".000", "")]);
  if (startsFile) {
    fields.push(["WARC-Filename", arc.url.replace(/^filedesc:\/*/, "")], ["Content-Type", "text/plain"]);
  } else {
    fields.push(["WARC-Target-URI", arc.url]);
    if (isIpAddress(arc.ip)) fields.push(["WARC-IP-Address", arc.ip]);
    const stated = arc.url.startsWith("dns:") ? "text/dns" : hasType ? type : "application/octet-stream";
    const isHttp = type !== "alexa/dat" && startsWithStatusLine(sample);
    fields.push(["Content-Type", isHttp ? "application/http; msgtype=response" : stated]);
  }
  // The line has things that WARC has no field for, such as the media type that the crawler noted.
  fields.push(
    ["ARC-Header-Line", line.replace(/[^ -~]/g, percentEscape)],
    ["Content-Length", String(Number(arc.length))],
  );

  if (line.endsWith("\r")) quirks.push({ code: "line-ends", detail: "the header line ends in CR LF" });
  if (arc.url.includes(" "))
    quirks.push({ code: "malformed-uri", detail: `the URL has a space: ${quote(arc.url)}` });
  if (!date || arc.date.length !== 14) {
    quirks.push({ code: "bad-date", detail: `${quote(arc.date)} is not a 14-digit date` });
  }
  if (!IP.test(arc.ip)) quirks.push({ code: "arc-field", detail: `${quote(arc.ip)} is not an IP address` });
  if (type !== "no-type" && (!hasType || type.includes(" "))) {
    quirks.push({ code: "arc-field", detail: `${quote(type)} is not a media type` });
  }

  const first = "WARC/1.1\r\n";
  const text = `${first}${fields.map(([name, value]) => `${name}: ${value.replaceAll("\r", "%0D")}\r\n`).join("")}\r\n`;
  const minor = startsFile && sample.startsWith("1 1") ? 1 : 0;
  return {
    version: isV2 ? "ARC/2.0" : `ARC/1.${minor}`,
    headers: new Headers(text, scanFields(text, first.length, true)!, place),
    size: line.length + 1,
    blockSize: Number(arc.length),
    quirks: () => quirks,
  };
}

function padDate(digits: string): string {
  return digits.padEnd(14, "0").slice(0, 14);
}

/** ARC records have no id. This one (a version 8 UUID) is the same whenever the record is read from its file. */
function derivedUuid(text: string): string {
  let hex = "";
  for (const multiplier of [0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f]) {
    let hash = multiplier;
    for (let i = 0; i < text.length; i++) {
      hash = Math.imul(hash ^ text.charCodeAt(i), multiplier);
      hash ^= hash >>> 15;
    }
    hex += (hash >>> 0).toString(16).padStart(8, "0");
  }
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20)}`;
}

/** Whether a header is that of the record that starts an ARC file. Any number of blank lines may follow it. */
export function isVersionBlock(head: Head): boolean {
  return head.version.startsWith("ARC") && head.headers.has("WARC-Filename");
}
