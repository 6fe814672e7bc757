// Replaces responses whose payload is stored elsewhere by revisit records.
import { OptionError } from "../../message/error.js";
import { compileFilter } from "../../read/node/environment.js";
import { checkCount } from "../../read/reader.js";
import { listOf, type Sources, type WarcSource } from "../../storage/node/open.js";
import type { BaseRecord } from "../../warc/record.js";
import type { NewRecord } from "../../write/new-record.js";
import type { WarcTarget } from "../../write/node/create-warc.js";
import type { WriteOptions } from "../../write/options.js";
import { type RecordOutput, writeArchive } from "../record-output.js";
import { withRereadable } from "../rereadable.js";
import { ArcUpgrader, canRewrite, fieldsOf } from "../rewrite.js";
import { eachRecord, type SourceOptions } from "../sources.js";
import { type DedupeCandidate, candidateOf } from "./identity.js";
import { fileLookup, type IndexLookup, serverLookup } from "./index-lookup.js";
import { OriginalChooser } from "./original-chooser.js";
import { type DedupeOriginal, OriginalCache } from "./originals.js";
import { planOutputs } from "./outputs.js";
import { InputSurvey } from "./survey.js";

/** The options of `dedupeWarc`. They include those of the reader. */
export interface DedupeOptions
  extends Omit<SourceOptions, "types">, Pick<WriteOptions, "overwrite" | "level" | "compression"> {
  /** One output for all sources. Without it, each file `NAME.EXT` is written to `NAME-dedup.EXT`. */
  readonly output?: WarcTarget | undefined;
  /** CDX or CDXJ indexes of earlier archives, whose payloads need not be stored again. */
  readonly cdx?: Sources | undefined;
  /** The URL of a CDX server that knows earlier archives, whose payloads need not be stored again. */
  readonly cdxServer?: string | undefined;
  /** How many distinct payloads of the sources to remember. The default is 1,000,000, and 0 remembers none. */
  readonly cacheSize?: number | undefined;
  /** The size in bytes below which a body is never replaced. The default is 256. */
  readonly minimumSize?: number | undefined;
  /** Counts what would be replaced, and writes nothing. */
  readonly dryRun?: boolean | undefined;
  /** Called with each response that becomes a revisit, and the record that it will refer to. */
  readonly onRevisit?: ((record: BaseRecord, original: DedupeOriginal) => void) | undefined;
}

/** What `dedupeWarc` wrote to one output. */
export interface Deduped {
  /** The output's path. It is `undefined` in a dry run. */
  readonly file: string | undefined;
  /** How many records the output has. */
  readonly records: number;
  /** How many responses became revisits. */
  readonly revisits: number;
  /** The total size of the bodies that were left out, before compression. */
  readonly savedBytes: number;
}

const DEFAULT_MINIMUM_SIZE = 256;
const DEFAULT_CACHE_SIZE = 1_000_000;
/** A revisit gets new values for these fields, so the response's own are left out. */
const REVISIT_FIELDS = /^(?:WARC-(?:Payload-Digest|Profile|Refers-To.*)|Content-Type)$/i;

/**
 * Replaces each response whose payload is already stored by a revisit record. The option `filter` chooses which
 * responses may be replaced, and never drops a record.
 */
export async function dedupeWarc(sources: Sources, options: DedupeOptions = {}): Promise<Deduped[]> {
  const { minimumSize = DEFAULT_MINIMUM_SIZE, cacheSize = DEFAULT_CACHE_SIZE } = options;
  checkCount("minimumSize", minimumSize, 0);
  checkCount("cacheSize", cacheSize, 0);
  const allInputs = listOf(sources);
  if (allInputs.some(isStream))
    throw new OptionError("dedupe reads its inputs twice, so it cannot take a stream or standard input");
  const plan = planOutputs(allInputs, options);

  const hashPayloads = options.cdx !== undefined || options.cdxServer !== undefined;
  const survey = await InputSurvey.of(allInputs, options, { minimumSize, hashPayloads });
  const cache = new OriginalCache(cacheSize);
  const chooser = new OriginalChooser(survey, cache, await openLookups(allInputs, options, survey));

  const results: Deduped[] = [];
  for (const { inputs, target } of plan) {
    const pass = new DedupePass(chooser, minimumSize, options);
    if (target === undefined) {
      await pass.run(inputs, options, undefined);
      results.push({ file: undefined, ...pass.counts });
    } else {
      const { files } = await writeArchive(target, allInputs, options, (output, reading) =>
        pass.run(inputs, reading, output),
      );
      if (files.length > 0) results.push({ file: files[0], ...pass.counts });
      // No later output may refer to the records of one that was discarded.
      else if (pass.counts.records > 0) cache.clear();
    }
  }
  return results;
}

function isStream(source: WarcSource): boolean {
  return typeof source === "object" && (Symbol.asyncIterator in source || source instanceof Response);
}

async function openLookups(
  inputs: readonly WarcSource[],
  { cdx, cdxServer }: DedupeOptions,
  survey: InputSurvey,
): Promise<IndexLookup[]> {
  const lookups: IndexLookup[] = [];
  if (cdx) lookups.push(await fileLookup(listOf(cdx), inputs, survey));
  if (cdxServer) lookups.push(serverLookup(cdxServer));
  return lookups;
}

/** The last pass over the inputs of one output. It copies each record, or writes a revisit in its place. */
class DedupePass {
  readonly counts = { records: 0, revisits: 0, savedBytes: 0 };
  readonly #chooser: OriginalChooser;
  readonly #minimumSize: number;
  readonly #filter: Exclude<DedupeOptions["filter"], string>;
  readonly #onRevisit: DedupeOptions["onRevisit"];
  readonly #arcUpgrader = new ArcUpgrader();

  constructor(chooser: OriginalChooser, minimumSize: number, { filter, onRevisit }: DedupeOptions) {
    this.#chooser = chooser;
    this.#minimumSize = minimumSize;
    this.#filter = typeof filter === "string" ? compileFilter(filter) : filter;
    this.#onRevisit = onRevisit;
  }

  /** Without `output`, it only counts. */
  run(
    inputs: readonly WarcSource[],
    reading: SourceOptions,
    output: RecordOutput | undefined,
  ): Promise<void> {
    return eachRecord(inputs, { ...reading, filter: undefined }, (record) =>
      withRereadable(record, async (rereadable) => {
        await this.#dedupe(rereadable, output);
        // A temporary copy of the record lasts only until this function returns.
        if (rereadable !== record) await output?.drain();
      }),
    );
  }

  async #dedupe(record: BaseRecord, output: RecordOutput | undefined): Promise<void> {
    const candidate = await candidateOf(record, this.#minimumSize);
    const original = candidate && (await this.#chooser.choose(candidate, this.#isReplaceable(record)));
    await output?.write(original ? revisitOf(candidate, original) : this.#arcUpgrader.upgrade(record));
    this.counts.records++;
    if (!original) return;
    this.counts.revisits++;
    this.counts.savedBytes += candidate.http.storedBodySize;
    this.#onRevisit?.(record, original);
  }

  #isReplaceable(record: BaseRecord): boolean {
    if (this.#filter && !this.#filter(record)) return false;
    // A revisit is a new record, so a response with fields that the writer would refuse stays as it is.
    return canRewrite(record);
  }
}

/** Returns a revisit that keeps a response's id, fields and HTTP header, but not its body. */
function revisitOf({ record, http }: DedupeCandidate, original: DedupeOriginal): NewRecord {
  return {
    ...fieldsOf(record, REVISIT_FIELDS),
    type: "revisit",
    contentType: "application/http; msgtype=response",
    body: http.headers.raw,
    payloadDigest: original.digest,
    refersTo: original.id,
    refersToUrl: original.url,
    refersToDate: new Date(original.date),
  };
}
