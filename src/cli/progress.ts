import { basename } from "node:path";
import type { ReadProgress } from "../read/reader.js";
import { escapeControls } from "../message/escape.js";
import { formatSize, isTerminal } from "./terminal.js";

const INTERVAL_MS = 150;
const WIDTH = 20;

/** A status line on stderr. It shows only on a terminal, and only once the work has taken a moment. */
export class Progress {
  readonly enabled: boolean;
  #due = Date.now() + 3 * INTERVAL_MS;
  #shown = false;

  constructor(wanted: boolean) {
    this.enabled = wanted && isTerminal(2);
  }

  reading({ file, offset, size }: ReadProgress): void {
    if (Date.now() < this.#due) return;
    const done = size ? Math.min(1, offset / size) : undefined;
    const bar =
      done === undefined ? "" : `${"█".repeat(done * WIDTH).padEnd(WIDTH, "░")} ${Math.floor(done * 100)}% `;
    this.show(`${bar}${formatSize(offset)}  ${escapeControls(basename(file))}`);
  }

  show(line: string): void {
    if (!this.enabled || Date.now() < this.#due) return;
    this.#due = Date.now() + INTERVAL_MS;
    process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
    this.#shown = true;
  }

  clear(): void {
    if (this.#shown) process.stderr.write("\r\x1b[K");
    this.#shown = false;
  }
}
