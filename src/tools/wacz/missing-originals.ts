// Finds the revisits of a WACZ whose originals are not in it, and which therefore cannot be replayed from it.
import { OriginalMatcher } from "../../cdx/original-matcher.js";
import { type Problem, quote, WarcError } from "../../message/problem.js";
import type { ReadOptions } from "../../read/reader.js";
import type { ZipEntry } from "../../storage/node/zip-directory.js";
import { recordsIn } from "./archives.js";
import { type ArchivedCapture, capturesOf, toMatchedCapture } from "./captures.js";

/** Where a revisit is. Other captures need no locator, because they are never reported. */
type RevisitLocator = { readonly file: string; readonly offset: number; readonly url: string } | undefined;

/** Takes all the captures of a package, and then reports the revisits that have no original among them. */
export class MissingOriginals {
  readonly #matcher = new OriginalMatcher<RevisitLocator>();

  /** `file` is the name by which messages call the capture's archive. */
  add(capture: ArchivedCapture, file: string): void {
    const { offset, url } = capture.entry;
    const matched = toMatchedCapture(capture, capture.reference && { file, offset, url });
    if (matched) this.#matcher.add(matched);
  }

  *problems(): Iterable<Problem> {
    for (const { revisit, chain } of this.#matcher.matches()) {
      if (chain) continue;
      const { file, offset, url } = revisit!;
      const detail = `the revisit of ${quote(url)} has no original in the package, so it cannot be replayed`;
      yield { code: "missing-original", file, offset, detail };
    }
  }

  close(): void {
    this.#matcher.close();
  }
}

/** Reads the archives of a package, and yields a problem for each revisit that has no original in them. */
export async function* revisitsWithoutOriginals(
  archives: readonly ZipEntry[],
  { threads, limits, signal }: Pick<ReadOptions, "threads" | "limits" | "signal">,
): AsyncIterable<Problem> {
  // Validation has already reported any damage.
  const onDamage = (): void => undefined;
  const missing = new MissingOriginals();
  try {
    for (const archive of archives) {
      const source = await archive.open();
      const records = recordsIn(source, { threads, limits, signal, onDamage });
      for await (const capture of capturesOf(records, archive.path, onDamage))
        missing.add(capture, source.name);
    }
    yield* missing.problems();
  } catch (error) {
    // Records without offsets cannot be indexed or replayed at all, which is a finding of its own.
    if (!(error instanceof WarcError && error.code === "not-seekable")) throw error;
  } finally {
    missing.close();
  }
}
