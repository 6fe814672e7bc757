import { rmSync } from "node:fs";
import { isHttpUrl, type WarcSource } from "../storage/node/open.js";
import { report } from "../jobs/job.js";
import { itemsOf, JobRunner } from "../jobs/runner.js";
import { isRegularFile } from "../storage/node/output-path.js";
import { absolute } from "../storage/node/files.js";
import { isS3Url } from "../storage/s3/address.js";
import { mapConcurrently } from "../runtime/concurrency.js";
import { type Damage, WarcError } from "../message/problem.js";
import { passOn, type SourceOptions } from "../tools/sources.js";
import type { Draft, DraftOptions, StoredFile } from "./backend.js";
import type { Capture } from "./capture.js";
import { captureJob, type CaptureRow, capturesOf } from "./capture-job.js";
import { checksumOf, currentStamp, fileChanged, type Fingerprint, freeName } from "./checksum.js";
import { type Arrival, madeSeekable, receive } from "./intake.js";

/** How a store reads archives. Without `onDamage`, a damaged file is refused whole. */
export interface StoreReadOptions
  extends
    Pick<
      SourceOptions,
      | "threads"
      | "limits"
      | "headers"
      | "onWarning"
      | "onDamage"
      | "onError"
      | "onProgress"
      | "signal"
      | "spark"
    >,
    Pick<DraftOptions, "onWait"> {}

export interface IndexOptions extends StoreReadOptions {
  /** `false` leaves out the text index, which is otherwise built once the captures can be replayed. */
  readonly text?: boolean | undefined;
  /** Told when that starts. */
  readonly onText?: (() => void) | undefined;
}

export interface IngestOptions extends IndexOptions {
  /** `create` refuses a name that exists, and `append` one that does not. */
  readonly mode?: "create" | "append" | undefined;
  /** Indexes files where they are. One that cannot be sought is converted into the store all the same. */
  readonly inPlace?: boolean | undefined;
  /** Told of each source once it is done. */
  readonly onFile?: ((file: Ingested) => void) | undefined;
}

export interface Ingested {
  /** The source, as it was given. */
  readonly source: string;
  /** Its name in the collection. */
  readonly name: string;
  /**
   * `known` if the collection had a file with the same content. `converted` if it was added in a seekable form.
   * `replaced` if it takes the place of what was indexed at its path before.
   */
  readonly outcome: "added" | "converted" | "known" | "replaced";
  /** How many were added. */
  readonly captures: number;
}

export function damageReporter(options: StoreReadOptions): (damage: Damage) => void {
  return (damage) => report({ ...damage, kind: "damage" }, options);
}

/** Adds files to a collection. For each, the copy comes first, then the ledger's entry, and then the index's commit. */
export class Ingest {
  readonly done: Ingested[] = [];
  readonly #draft: Draft;
  readonly #options: IngestOptions;
  readonly #pool: JobRunner<undefined, CaptureRow>;
  readonly #byContent = new Map<string, StoredFile>();
  readonly #byPath = new Map<string, StoredFile>();
  /** In lower case, since some file systems ignore it. */
  readonly #names = new Set<string>();
  readonly #indexed = new Set<string>();

  constructor(draft: Draft, options: IngestOptions) {
    this.#draft = draft;
    this.#options = options;
    this.#pool = new JobRunner(captureJob, undefined, options);
  }

  async run(sources: readonly WarcSource[]): Promise<void> {
    for (const file of await this.#draft.files.list()) this.#note(file);
    for (const { name } of await this.#draft.index.files()) {
      if (this.#names.has(name.toLowerCase())) this.#indexed.add(name);
      else await this.#draft.index.remove(name);
    }
    // Threads index these while later files are hashed.
    const queue: { arrival: Arrival; rows: AsyncGenerator<CaptureRow[], void> | undefined }[] = [];
    const settle = async (): Promise<void> => {
      const { arrival, rows } = queue.shift()!;
      await this.#add(arrival, rows).catch((error: unknown) => passOn(error, this.#options));
      if (arrival.isTemporary) rmSync(arrival.path, { force: true });
    };
    try {
      const prints = await this.#ship(sources);
      for (const source of sources) {
        // A collection's first file cannot be a repeat, so threads start on it before it is hashed.
        const isFirst =
          this.#byContent.size + queue.length + prints.size === 0 &&
          typeof source === "string" &&
          isRegularFile(source);
        const early = isFirst ? await this.#pool.add(absolute(source), source) : undefined;
        const arrival = await receive(source, this.#draft.scratch, this.#options, prints.get(source)).catch(
          (error: unknown) => passOn(error, this.#options),
        );
        if (!arrival) continue;
        const { sha256, isDeflated, path, label } = arrival;
        const isRepeat =
          this.#byContent.has(sha256) || queue.some((queued) => queued.arrival.sha256 === sha256);
        queue.push({
          arrival,
          rows: isRepeat || isDeflated ? undefined : (early ?? (await this.#pool.add(path, label))),
        });
        while (queue.length > 0 && (!queue[0]!.rows || this.#pool.isBusy)) await settle();
      }
      while (queue.length > 0) await settle();
    } finally {
      await this.#pool.close();
    }
  }

  /** Has the cluster, if there is one, hash the files and index those that are new. */
  async #ship(given: readonly WarcSource[]): Promise<Map<WarcSource, Fingerprint>> {
    const { spark } = this.#options;
    const sources = spark ? given.filter((source) => !isHttpUrl(source)) : [];
    const items = (await itemsOf(sources, [], this.#options)).map(([, item]) => ({ ...item, isWhole: true }));
    if (items.length === 0) return new Map();
    const fetch = await spark!.run<Fingerprint>("checksum", undefined, items);
    const prints = await mapConcurrently([...items.keys()], (i) => fetch(i, 0));
    const seen = new Set(this.#byContent.keys());
    const fresh = items.filter((_, i) => seen.size < seen.add(prints[i]!.sha256).size);
    await this.#pool.ship(
      fresh.map(({ path }) => path),
      fresh.map(({ name }) => name),
    );
    return new Map(items.map(({ name }, i) => [name, prints[i]!]));
  }

  #note(file: StoredFile): void {
    this.#byContent.set(file.sha256, file).set(file.convertedFrom ?? file.sha256, file);
    this.#names.add(file.name.toLowerCase());
    if (file.path !== undefined) this.#byPath.set(file.path, file);
  }

  async #add(arrival: Arrival, rows: AsyncGenerator<CaptureRow[], void> | undefined): Promise<void> {
    const known = this.#byContent.get(arrival.sha256);
    if (known) return this.#revisit(known, arrival);
    try {
      if (!arrival.isDeflated)
        return await this.#index(arrival, rows ?? (await this.#pool.add(arrival.path, arrival.label)));
    } catch (error) {
      if (!(error instanceof WarcError && error.code === "not-seekable")) throw error;
    }
    const seekable = await madeSeekable(arrival, this.#draft.scratch, this.#options);
    try {
      return await this.#add(seekable, undefined);
    } finally {
      rmSync(seekable.path, { force: true });
    }
  }

  async #index(arrival: Arrival, rows: AsyncIterable<CaptureRow[]>): Promise<void> {
    const name = freeName(arrival, this.#names);
    const outdated = this.#byPath.get(arrival.path);
    const store = (): Promise<void> => this.#store(arrival, name);
    const onDamage = damageReporter(this.#options);
    async function* thenStored(): AsyncIterable<Capture[]> {
      yield* capturesOf(rows, name, onDamage);
      await store();
    }
    const { captures } = await this.#draft.index.add({ name, size: arrival.size }, thenStored());
    this.#indexed.add(name);
    if (outdated) await this.#retire(outdated);
    this.#report({
      source: arrival.label,
      name,
      outcome: outdated ? "replaced" : arrival.convertedFrom ? "converted" : "added",
      captures,
    });
  }

  /** A file that was indexed in place, and whose path now has other content. */
  async #retire({ name, sha256, path }: StoredFile): Promise<void> {
    if (this.#byPath.get(path!)?.name === name) this.#byPath.delete(path!);
    if ((await this.#draft.files.get(name))?.path !== path) return;
    await this.#draft.index.remove(name);
    await this.#draft.files.remove(name);
    this.#byContent.delete(sha256);
  }

  async #store(arrival: Arrival, name: string): Promise<void> {
    const { label, path, size, sha256, stamp, convertedFrom, entries } = arrival;
    const inPlace = this.#options.inPlace && !arrival.isTemporary;
    if ((await currentStamp(path)) !== stamp)
      throw fileChanged(label, "changed while it was read, so it was not added");
    const file = { name, size, sha256, stamp, convertedFrom, entries, path: inPlace ? path : undefined };
    await this.#draft.files.put(file, inPlace ? undefined : path);
    this.#note(file);
  }

  /** Content that the ledger has. Its file may have moved or be missing, and a crash may have cut off its indexing. */
  async #revisit(known: StoredFile, arrival: Arrival): Promise<void> {
    const { files, index, scratch } = this.#draft;
    const { name } = known;
    // A stamp would not show that a disk has spoilt the copy.
    const place = files.locate(known);
    const isSound =
      place === arrival.path
        ? known.path === undefined || !isS3Url(place) || known.stamp === arrival.stamp
        : (await checksumOf(place, this.#options).catch(() => undefined))?.sha256 === known.sha256;
    // Without `inPlace` the user may delete the original next, so an earlier place outside the store will not do.
    if (!isSound || (known.path !== undefined && !this.#options.inPlace)) {
      const same =
        known.sha256 === arrival.sha256 ? arrival : await madeSeekable(arrival, scratch, this.#options);
      if (same.sha256 !== known.sha256)
        throw fileChanged(files.locate(known), "is damaged, and cannot be made again");
      await this.#store({ ...same, convertedFrom: known.convertedFrom }, name);
    }
    if (this.#indexed.has(name))
      return this.#report({ source: arrival.label, name, outcome: "known", captures: 0 });
    const rows = await this.#pool.add(files.locate((await files.get(name))!), arrival.label);
    const { captures } = await index.add(known, capturesOf(rows, name, damageReporter(this.#options)));
    this.#indexed.add(name);
    return this.#report({ source: arrival.label, name, outcome: "added", captures });
  }

  #report(file: Ingested): void {
    this.done.push(file);
    this.#options.onFile?.(file);
  }
}
