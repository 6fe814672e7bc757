// Lets the parsers of this folder search XML and JSON in UTF-16, which some SOAP clients send.
import { decodeByteString, encodeByteString, fromByteString } from "../../message/bytes.js";

const LITTLE_ENDIAN_START = /^(?:\xff\xfe)?[<{[]\0[^\0]\0/;
const BIG_ENDIAN_START = /^(?:\xfe\xff)?\0[<{[]\0[^\0]/;

/** Applies `change` to a byte string. One in UTF-16 is changed as UTF-8, and then encoded as it was. */
export function throughUtf8(bytes: string, change: (text: string) => string): string {
  const isBigEndian = BIG_ENDIAN_START.test(bytes);
  if (!isBigEndian && !LITTLE_ENDIAN_START.test(bytes)) return change(bytes);
  const decoder = new TextDecoder(isBigEndian ? "utf-16be" : "utf-16le", { ignoreBOM: true });
  const text = encodeByteString(decoder.decode(fromByteString(bytes)));
  const changed = change(text);
  if (changed === text) return bytes;
  return decodeByteString(changed).replace(/./gs, (unit) => {
    const high = unit.charCodeAt(0) >> 8;
    const low = unit.charCodeAt(0) & 0xff;
    return isBigEndian ? String.fromCharCode(high, low) : String.fromCharCode(low, high);
  });
}
