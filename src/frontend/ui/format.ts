// Formats numbers and media types for display.
import type { CaptureItem } from "../../server/api/answers.js";

const SIZE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];

/** Formats a count with its noun, as in "1 file" or "1,200 files". */
export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Formats a number of bytes to three significant digits, in decimal units. */
export function formatSize(bytes: number): string {
  const powerOfThousand = Math.floor(Math.log10(Math.max(1, bytes)) / 3);
  const unit = Math.min(SIZE_UNITS.length - 1, powerOfThousand);
  const amount = Number((bytes / 1000 ** unit).toPrecision(3));
  return `${amount} ${SIZE_UNITS[unit]}`;
}

/** Formats a capture's media type for a table. */
export function formatType({ mime }: CaptureItem): string {
  return mime === "warc/revisit" ? "revisit" : (mime ?? "-");
}
