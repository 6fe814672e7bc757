// The line on standard error that shows how far a command has come.
import { basename } from "node:path";
import { escapeControls } from "../message/escape.js";
import type { ReadProgress } from "../read/reader.js";
import { DEFAULT_COLUMNS, formatSize, isTerminal } from "./terminal.js";

const ERASE_TO_LINE_END = "\x1b[K";
/** Moves a terminal's cursor to the start of its line, and erases the line. */
export const ERASE_LINE: string = `\r${ERASE_TO_LINE_END}`;

/** A command that finishes within this time shows no progress at all. */
const FIRST_DELAY_MS = 450;
const REDRAW_INTERVAL_MS = 150;
const BAR_WIDTH = 20;

/** A line of progress that is redrawn in place. It is shown only if standard error is a terminal. */
export class ProgressLine {
  readonly enabled: boolean;
  #nextDrawTime = Date.now() + FIRST_DELAY_MS;
  #isVisible = false;

  constructor(isAllowed: boolean) {
    this.enabled = isAllowed && isTerminal(2);
  }

  /** Shows how much of a file has been read, with a bar if its size is known. */
  showReading({ file, offset, size }: ReadProgress): void {
    if (Date.now() < this.#nextDrawTime) return;
    const bar = size ? `${progressBar(Math.min(1, offset / size))} ` : "";
    this.show(`${bar}${formatSize(offset)}  ${escapeControls(basename(file))}`);
  }

  /** Replaces the line, unless it was drawn a moment ago. */
  show(line: string): void {
    if (!this.enabled || Date.now() < this.#nextDrawTime) return;
    this.#nextDrawTime = Date.now() + REDRAW_INTERVAL_MS;
    // The last column stays empty, because writing there wraps the line on some terminals.
    const width = (process.stderr.columns || DEFAULT_COLUMNS) - 1;
    process.stderr.write(`\r${line.slice(0, width)}${ERASE_TO_LINE_END}`);
    this.#isVisible = true;
  }

  /** Erases the line, so that other output can take its place. */
  clear(): void {
    if (this.#isVisible) process.stderr.write(ERASE_LINE);
    this.#isVisible = false;
  }
}

function progressBar(fraction: number): string {
  const bar = "█".repeat(fraction * BAR_WIDTH).padEnd(BAR_WIDTH, "░");
  return `${bar} ${Math.floor(fraction * 100)}%`;
}
