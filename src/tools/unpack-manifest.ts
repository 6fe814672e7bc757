// The manifest of `unpack`: a line for each capture, in the order of the input.
import { timestampOf } from "../cdx/entry.js";
import { OriginalMatcher } from "../cdx/original-matcher.js";
import { candidateTerms, comparableDigest, referenceOf, revisitTerms } from "../cdx/revisit-rules.js";
import { statedStatusAndType } from "../content/payload.js";
import { LineSorter } from "../jobs/line-sorter.js";
import { toJson } from "../message/escape.js";
import { surt } from "../url/surt.js";
import type { Digest } from "../warc/digest.js";
import type { TargetRecord } from "../warc/record.js";
import { RevisitRecord } from "../warc/record-types.js";

/** One line of the manifest. A revisit's `path` is null until its original is found. */
export interface ManifestLine {
  readonly path: string | null;
  readonly [field: string]: unknown;
}

interface NumberedLine {
  readonly number: number;
  readonly line: ManifestLine;
}

/** Line numbers are padded to this many digits, so that they sort as text. */
const NUMBER_DIGITS = 15;

/** Collects the lines, because a revisit's original may come later in the input than the revisit does. */
export class UnpackManifest {
  readonly #lines = new LineSorter();
  readonly #matcher = new OriginalMatcher<NumberedLine>();
  #count = 0;

  /** Adds a record's line. `digest` is that of its payload, if it is known. */
  add(record: TargetRecord, digest: Digest | undefined, line: ManifestLine): void {
    const numbered = { number: this.#count, line };
    this.#count++;
    const { id, url = "" } = record;
    const key = surt(url);
    const { status } = statedStatusAndType(record);
    const facts = {
      url,
      key,
      timestamp: timestampOf(record) ?? "",
      status,
      digest: comparableDigest(digest),
    };
    const revisit =
      record instanceof RevisitRecord ? revisitTerms(facts, referenceOf(record), surt) : undefined;
    const terms = candidateTerms(facts, { id, urlKey: key, isRevisit: revisit !== undefined });
    if (terms) this.#matcher.add({ terms, revisit, locator: numbered });
    if (!revisit) this.#addFinished(numbered);
  }

  /** Yields every line as JSON. Call it once, after the last record. */
  *lines(): Iterable<string> {
    for (const { revisit, chain } of this.#matcher.matches()) {
      const path = chain?.at(-1)?.line.path ?? null;
      this.#addFinished({ number: revisit.number, line: { ...revisit.line, path } });
    }
    for (const line of this.#lines.sorted()) yield line.slice(NUMBER_DIGITS);
  }

  /** Removes the temporary files. */
  close(): void {
    this.#lines.close();
    this.#matcher.close();
  }

  #addFinished({ number, line }: NumberedLine): void {
    this.#lines.add(String(number).padStart(NUMBER_DIGITS, "0") + toJson(line));
  }
}
