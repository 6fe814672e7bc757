// Collects and sorts the CDXJ lines of a WACZ's index.
import { cdxFormat } from "../../cdx/format.js";
import { LineSorter } from "../../jobs/line-sorter.js";
import { detachedString } from "../../message/bytes.js";
import { escapeField } from "../../message/escape.js";
import { surt } from "../../url/surt.js";
import type { ArchivedCapture } from "./captures.js";

const MILLISECOND_DIGITS = 3;

/**
 * The lines of an index. Their timestamps have 14 digits, with one exception.
 *
 * For a revisit, ReplayWeb.page takes the first capture at or after `WARC-Refers-To-Date`, to the millisecond. An original
 * whose time is rounded down would be passed over for a later version of the page. So an original whose URL has several
 * versions gets 17 digits.
 */
export class IndexLines {
  readonly #format = cdxFormat({ format: "CDXJ" });
  /** Each line is followed by the milliseconds of its capture. */
  readonly #sorter = new LineSorter();
  /** The key and timestamp of each capture that a revisit names. */
  readonly #namedCaptures = new Set<string>();

  add({ entry, urlKey, milliseconds, reference }: ArchivedCapture): void {
    this.#sorter.add(this.#format.line(entry) + String(milliseconds).padStart(MILLISECOND_DIGITS, "0"));
    if (!reference?.timestamp) return;
    const key = reference.url === undefined ? urlKey : surt(reference.url);
    this.#namedCaptures.add(detachedString(`${escapeField(key)} ${reference.timestamp}`));
  }

  *sorted(): Iterable<string> {
    let linesOfKey: string[] = [];
    for (const line of this.#sorter.sorted()) {
      const keyAndSpace = line.slice(0, line.indexOf(" ") + 1);
      if (linesOfKey[0]?.startsWith(keyAndSpace) === false) {
        yield* this.#finish(linesOfKey);
        linesOfKey = [];
      }
      linesOfKey.push(line);
    }
    yield* this.#finish(linesOfKey);
  }

  /** Removes the temporary file. */
  close(): void {
    this.#sorter.close();
  }

  #finish(linesOfKey: readonly string[]): string[] {
    const holdsPayload = (line: string): boolean => !line.includes('"mime": "warc/revisit"');
    const hasSeveralVersions = linesOfKey.filter(holdsPayload).length > 1;
    const finished = linesOfKey.map((marked) => {
      const line = marked.slice(0, -MILLISECOND_DIGITS);
      const milliseconds = marked.slice(-MILLISECOND_DIGITS);
      const keyAndTimestamp = line.slice(0, line.indexOf(" {", line.indexOf(" ") + 1));
      const isPrecise =
        hasSeveralVersions && Number(milliseconds) > 0 && this.#namedCaptures.has(keyAndTimestamp);
      return isPrecise ? keyAndTimestamp + milliseconds + line.slice(keyAndTimestamp.length) : line;
    });
    // Adding digits can change the order within a second.
    return hasSeveralVersions ? finished.sort() : finished;
  }
}
