import { basename, dirname, join, resolve } from "node:path";
import { compileFilter } from "../../read/node/environment.js";
import { isHttpUrl, listOf, type Sources, type WarcSource } from "../../storage/node/open.js";
import { isS3Url } from "../../storage/s3/address.js";
import { checkOutput } from "../../storage/node/output-path.js";
import { checkCount } from "../../read/reader.js";
import { OptionError } from "../../message/error.js";
import type { BaseRecord } from "../../warc/record.js";
import type { NewRecord } from "../../write/new-record.js";
import type { WarcTarget } from "../../write/node/create-warc.js";
import type { WriteOptions } from "../../write/options.js";
import { withRereadable } from "../rereadable.js";
import { ArcUpgrader, canRestate, restated } from "../rewrite.js";
import { eachRecord, produce, type SourceOptions } from "../sources.js";
import { type Candidate, candidateOf, captureKey, keyOf } from "./identity.js";
import { fileLookup, type Lookup, type Original, SeenOriginals, serverLookup } from "./originals.js";
import { Survey } from "./survey.js";

export interface DedupeOptions
  extends Omit<SourceOptions, "types">, Pick<WriteOptions, "overwrite" | "level" | "compression"> {
  /** One output for all sources. Without it, each file `NAME.EXT` gives `NAME-dedup.EXT`. */
  readonly output?: WarcTarget | undefined;
  /** Indexes of earlier archives, whose payloads need not be stored again. */
  readonly cdx?: Sources | undefined;
  /** A CDX server's URL, for the same purpose. */
  readonly cdxServer?: string | undefined;
  /** How many distinct payloads of the sources to remember. 1,000,000 by default; 0 turns that off. */
  readonly cacheSize?: number | undefined;
  /** Smaller bodies are left alone. 256 bytes by default. */
  readonly minimumSize?: number | undefined;
  /** Counts, and writes nothing. */
  readonly dryRun?: boolean | undefined;
  readonly onRevisit?: ((record: BaseRecord, original: Original) => void) | undefined;
}

/** What became of one output. */
export interface Deduped {
  readonly file: string | undefined;
  readonly records: number;
  /** How many responses became revisits, and the size of the bodies that they lost, before compression. */
  readonly revisits: number;
  readonly savedBytes: number;
}

/** Replaces responses whose payload is already stored by revisit records. `filter` says which may be replaced. */
export async function dedupeWarc(sources: Sources, options: DedupeOptions = {}): Promise<Deduped[]> {
  const { output, dryRun, minimumSize = 256, cacheSize = 1_000_000 } = options;
  checkCount("minimumSize", minimumSize, 0);
  checkCount("cacheSize", cacheSize, 0);
  const inputs = listOf(sources);
  if (
    inputs.some(
      (source) =>
        typeof source === "object" && (Symbol.asyncIterator in source || source instanceof Response),
    )
  ) {
    throw new OptionError("dedupe reads its inputs twice, so it cannot take a stream or standard input");
  }
  const groups = output
    ? [{ inputs, target: output }]
    : inputs.map((source) => ({ inputs: [source], target: dryRun ? "" : outputFor(source) }));
  if (!dryRun)
    for (const { target } of groups)
      if (typeof target === "string") checkOutput(target, options.overwrite, inputs);

  const targets = groups.map(({ target }) => (typeof target === "string" ? resolve(target) : target));
  const twice = dryRun ? undefined : targets.find((target, i) => targets.indexOf(target) < i);
  if (typeof twice === "string")
    throw new OptionError(`two inputs would both become ${twice}; name one output for all with -o`);

  const survey = new Survey();
  await survey.take(
    inputs,
    options,
    minimumSize,
    options.cdx !== undefined || options.cdxServer !== undefined,
  );
  const lookups = options.cdx ? [await fileLookup(listOf(options.cdx), survey.payloads)] : [];
  if (options.cdxServer) lookups.push(serverLookup(options.cdxServer));
  const finder = new Finder(survey, new SeenOriginals(cacheSize), lookups);
  const filter = typeof options.filter === "string" ? compileFilter(options.filter) : options.filter;

  const results: Deduped[] = [];
  for (const group of groups) {
    const arc = new ArcUpgrader();
    const counts = { records: 0, revisits: 0, savedBytes: 0 };
    const pass = (
      reading: SourceOptions,
      put: (record: BaseRecord | NewRecord, isCopy: boolean) => Promise<void>,
    ): Promise<void> =>
      eachRecord(group.inputs, { ...reading, filter: undefined }, (streamed) =>
        withRereadable(streamed, async (record) => {
          const candidate = await candidateOf(record, minimumSize);
          // A revisit is a new record, so a response with fields that the writer would refuse stays as it is.
          const replaceable = (!filter || filter(record)) && candidate !== undefined && canRestate(record);
          const original = candidate && (await finder.originalOf(candidate, replaceable));
          await put(original ? revisitOf(candidate, original) : arc.upgrade(record), record !== streamed);
          counts.records++;
          if (!original) return;
          counts.revisits++;
          counts.savedBytes += candidate.http.storedBodySize;
          options.onRevisit?.(record, original);
        }),
      );
    if (dryRun) {
      await pass(options, () => Promise.resolve());
      results.push({ file: undefined, ...counts });
      continue;
    }
    const { files } = await produce(group.target, inputs, options, (outlet, reading) =>
      pass(reading, async (record, isCopy) => {
        await outlet.put(record);
        if (isCopy) await outlet.writer.idle;
      }),
    );
    if (files.length > 0) results.push({ file: files[0], ...counts });
  }
  return results;
}

/** Decides what each response refers to, if anything. An original is never itself replaced afterwards. */
class Finder {
  readonly #survey: Survey;
  readonly #seen: SeenOriginals;
  readonly #lookups: readonly Lookup[];

  constructor(survey: Survey, seen: SeenOriginals, lookups: readonly Lookup[]) {
    this.#survey = survey;
    this.#seen = seen;
    this.#lookups = lookups;
  }

  async originalOf(candidate: Candidate, replaceable: boolean): Promise<Original | undefined> {
    const seen = this.#seen.find(candidate);
    const earlier = seen && Date.parse(seen.date) <= candidate.date.getTime() ? seen : undefined;
    const found =
      replaceable && !this.#survey.isNeeded(candidate)
        ? ((await this.#elsewhere(candidate)) ?? earlier)
        : undefined;
    // An index may list this very record, and the inputs may hold it twice.
    const isItself =
      found &&
      captureKey(found.url, new Date(found.date)) === captureKey(candidate.url, candidate.date) &&
      (found.id ?? candidate.record.id) === candidate.record.id;
    if (found && !isItself && (found.id === undefined || found.id !== candidate.record.id)) {
      if (found !== seen) this.#survey.need(found.url, new Date(found.date));
      return found;
    }
    if (!seen) this.#seen.add(candidate);
    return undefined;
  }

  async #elsewhere(candidate: Candidate): Promise<Original | undefined> {
    if (this.#lookups.length === 0) return undefined;
    // An index has only digests to go by, so one that two payloads share proves nothing. A stated one is not trusted.
    const digests = [await candidate.sha1(), candidate.sha256].filter(
      (digest) => this.#survey.payloads.get(keyOf(digest)) !== null,
    );
    for (const lookup of this.#lookups) {
      const found = await lookup(candidate.url, digests);
      // A later capture could be among the inputs, and be made to refer to this one.
      if (found && Date.parse(found.date) <= candidate.date.getTime()) return found;
    }
    return undefined;
  }
}

/** The same capture, with its id and HTTP header but without its body. */
function revisitOf({ record, http }: Candidate, original: Original): NewRecord {
  return {
    ...restated(record, /^(?:WARC-(?:Payload-Digest|Profile|Refers-To.*)|Content-Type)$/i),
    type: "revisit",
    contentType: "application/http; msgtype=response",
    body: http.headers.raw,
    payloadDigest: original.digest,
    refersTo: original.id,
    refersToUrl: original.url,
    refersToDate: new Date(original.date),
  };
}

function outputFor(source: WarcSource): string {
  if (typeof source !== "string" || isHttpUrl(source) || isS3Url(source))
    throw new OptionError("name an output, since an input is not a local file");
  const [, stem, kind = "", compression] =
    /^(.*?)(\.(?:w?arc|wacz|wat|wet))?(\.(?:gz|zst|lz4|xz))?(?:\.open)?$/is.exec(basename(source))!;
  const extension = /zst/i.test(compression ?? "") ? ".zst" : compression || /wacz/i.test(kind) ? ".gz" : "";
  return join(dirname(source), `${stem}-dedup${/w[ae]t/i.test(kind) ? kind : ".warc"}${extension}`);
}
