// Detects a terminal, and formats values for people to read.
import { fstatSync } from "node:fs";
import type * as Tty from "node:tty";
import { require } from "../runtime/require.js";

/** The width that is assumed for a terminal that does not report its own. */
export const DEFAULT_COLUMNS = 80;

/** Whether standard input (0), standard output (1) or standard error (2) is a terminal. */
export function isTerminal(descriptor: 0 | 1 | 2): boolean {
  try {
    // Loading node:tty is slow, so files and pipes are ruled out first.
    if (!fstatSync(descriptor).isCharacterDevice()) return false;
    return (require("node:tty") as typeof Tty).isatty(descriptor);
  } catch {
    // The descriptor is closed.
    return false;
  }
}

const SIZE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];
/** Makes a size that would be rounded to "1000.0 kB" use the next unit. */
const ROUNDING_MARGIN = 1.0005;

/** Formats a number of bytes like `1.5 GB`, in the powers of 1000 that disks and networks use. */
export function formatSize(bytes: number): string {
  const digits = Math.log10(Math.max(1, bytes * ROUNDING_MARGIN));
  const exponent = Math.min(SIZE_UNITS.length - 1, Math.floor(digits / 3));
  const amount = exponent === 0 ? bytes : (bytes / 1000 ** exponent).toFixed(1);
  return `${amount} ${SIZE_UNITS[exponent]}`;
}

/** Lays out rows of cells as lines with aligned columns. `rightAligned` lists the columns that align to the right. */
export function alignedRows(rows: readonly (readonly string[])[], rightAligned: readonly number[]): string[] {
  const widthOf = (column: number): number =>
    rows.reduce((width, row) => Math.max(width, row[column]!.length), 0);
  const widths = rows[0]!.map((_, column) => widthOf(column));
  const pad = (cell: string, column: number): string =>
    rightAligned.includes(column) ? cell.padStart(widths[column]!) : cell.padEnd(widths[column]!);
  return rows.map((row) => row.map(pad).join("  ").trimEnd());
}

/** Formats the day of a 14-digit timestamp like `2024-03-01`. A missing timestamp gives `-`. */
export function formatDay(timestamp: string | undefined): string {
  return timestamp?.replace(/^(.{4})(..)(..).*/, "$1-$2-$3") ?? "-";
}

/** Formats a count with its noun, such as `1 record` or `3 records`. */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
