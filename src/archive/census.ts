import type { Capture } from "./capture.js";

/** Sums up captures as they are indexed. */
export class Census {
  captures = 0;
  first: string | undefined;
  last: string | undefined;

  count({ key, timestamp }: Capture): void {
    if (key[0] === "!") return;
    this.captures++;
    if (!(this.first! <= timestamp)) this.first = timestamp;
    if (!(this.last! >= timestamp)) this.last = timestamp;
  }
}
