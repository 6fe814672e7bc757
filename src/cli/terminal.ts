import { fstatSync } from "node:fs";
import type * as Tty from "node:tty";
import { require } from "../runtime/require.js";

export function isTerminal(descriptor: 0 | 1 | 2): boolean {
  try {
    return (
      fstatSync(descriptor).isCharacterDevice() && (require("node:tty") as typeof Tty).isatty(descriptor)
    );
  } catch {
    return false; // It is closed.
  }
}

/** `1.5 GB`, in the powers of ten that disks and networks use. */
export function formatSize(bytes: number): string {
  const power = Math.min(5, Math.floor(Math.log10(Math.max(1, bytes * 1.0005)) / 3));
  return power === 0 ? `${bytes} B` : `${(bytes / 1000 ** power).toFixed(1)} ${"kMGTP"[power - 1]}B`;
}

/** Rows of cells in columns. Those at the positions in `right` are aligned to the right. */
export function alignedRows(rows: readonly (readonly string[])[], right: readonly number[]): string[] {
  const widths = rows[0]!.map((_, i) => rows.reduce((most, row) => Math.max(most, row[i]!.length), 0));
  const pad = (cell: string, i: number): string =>
    right.includes(i) ? cell.padStart(widths[i]!) : cell.padEnd(widths[i]!);
  return rows.map((row) => row.map(pad).join("  ").trimEnd());
}

export function formatDay(timestamp: string | undefined): string {
  return timestamp?.replace(/^(.{4})(..)(..).*/, "$1-$2-$3") ?? "-";
}
