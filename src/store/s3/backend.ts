import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { Database } from "../../storage/sqlite/database.js";
import { copyTo, saveAs } from "../../storage/node/files.js";
import { deleteObject, deletePrefix, listObjects } from "../../storage/s3/objects.js";
import { Upload } from "../../storage/s3/upload.js";
import { mapConcurrently } from "../../runtime/concurrency.js";
import { WorkFolder } from "../../jobs/work-folder.js";
import {
  type CollectionParts,
  type Draft,
  type DraftOptions,
  isCollectionName,
  type FileStore,
  type StoreBackend,
} from "../backend.js";
import { S3Draft } from "./draft.js";
import { exists, type Manifest, Manifests, NOTHING } from "./manifest.js";
import { Run } from "./run.js";
import { Snapshot } from "./snapshot.js";

/** For this long an answer of S3 counts as current. */
const FRESH_MS = 1000;
/** How long searches that are under way may still use a text index that has been replaced. */
const GRACE_MS = 60_000;

/** What an era has. Anything else under the prefix is not ours. */
const PARTS = ["files", "runs", "text"];

/** Asks at most once a second, however many callers there are. */
function recent<T>(ask: () => Promise<T>): { get(): Promise<T>; forget(): void } {
  let last: { due: number; answer: Promise<T> } | undefined;
  return {
    forget: () => (last = undefined),
    get() {
      if (!last || last.due <= Date.now()) {
        const own = (last = { due: Infinity, answer: ask() });
        void own.answer.then(
          () => (own.due = Date.now() + FRESH_MS),
          () => (own.due = 0),
        );
      }
      return last.answer;
    },
  };
}

/** One collection as this process knows it. All of it is a cache. */
interface Known {
  readonly manifests: Manifests;
  readonly latest: ReturnType<typeof recent<Manifest>>;
  runs: Map<string, Run>;
  parts?: CollectionParts & { readonly manifest: Manifest };
  text?: { readonly object: string; readonly path: Promise<string> } | undefined;
}

/** Collections under a prefix of S3. Writers take no lock: each publishes on top of the latest manifest. */
export class S3Backend implements StoreBackend {
  readonly location: string;
  readonly #known = new LRUCache<string, Known>({ max: 10_000 });
  readonly #names = recent(() => this.#list());
  #cache: WorkFolder | undefined;

  constructor(prefix: string) {
    this.location = prefix.replace(/\/*$/, "/");
  }

  names(): Promise<string[]> {
    return this.#names.get();
  }

  async files(name: string): Promise<FileStore> {
    return (await this.open(name))!.files;
  }

  async open(name: string): Promise<CollectionParts | undefined> {
    const known = this.#knownOf(name);
    const manifest = await known.latest.get();
    if (!exists(manifest)) return undefined;
    if (known.parts?.manifest !== manifest) {
      const { prefix } = known.manifests;
      known.runs = new Map(manifest.runs.map(({ id }) => [id, known.runs.get(id) ?? new Run(prefix + id)]));
      const snapshot = new Snapshot(prefix, manifest.files, [...known.runs.values()]);
      const hasText = manifest.text !== undefined;
      known.parts = {
        manifest,
        files: snapshot,
        index: snapshot,
        hasText: () => hasText,
        textPath: () => this.#textOf(known),
      };
    }
    return known.parts;
  }

  async edit(name: string, options: DraftOptions): Promise<Draft> {
    const known = this.#knownOf(name);
    const draft = new S3Draft(known.manifests, await known.manifests.latest(), options);
    const { shelf: files, index, isNew, scratch } = draft;
    return {
      files,
      index,
      isNew,
      scratch,
      finish: () => draft.finish().finally(() => this.#forget(known)),
      close: () => draft.close(),
    };
  }

  async editText(
    name: string,
    _: DraftOptions,
    work: (path: string, parts: CollectionParts) => Promise<boolean>,
  ): Promise<void> {
    const known = this.#knownOf(name);
    const { manifests } = known;
    for (let isDone = false; !isDone; this.#forget(known)) {
      this.#forget(known);
      if (!(await this.open(name))) return;
      const parts = known.parts!;
      const folder = WorkFolder.temporary();
      const { text, era, files } = parts.manifest;
      const path = folder.locate("text.sqlite");
      const isCurrent = (latest: Manifest): boolean => latest.text === text && latest.era === era;
      try {
        if (text !== undefined) await saveAs(manifests.prefix + text, path, {});
        if (!(await work(path, parts))) return;
        const object = `${era}/text/${randomUUID()}.sqlite`;
        await copyTo(path, new Upload(manifests.prefix + object, { overwrite: true }));
        // The text of a file that was dropped meanwhile must not come back.
        const hasAll = (latest: Manifest): boolean =>
          latest.removals === parts.manifest.removals && latest.files.length >= files.length;
        isDone = Boolean(
          await manifests.publish(async (latest) =>
            isCurrent(latest) && hasAll(latest) ? { ...latest, text: object } : undefined,
          ),
        );
        const unused = isDone ? text : object;
        if (unused !== undefined) await deleteObject(manifests.prefix + unused);
      } catch (error) {
        if (isDone || isCurrent(await manifests.latest())) throw error;
      } finally {
        await folder.remove();
      }
    }
  }

  async hasRemains(name: string): Promise<boolean> {
    const { manifests } = this.#knownOf(name);
    const { era } = await manifests.latest();
    for await (const url of listObjects(`${manifests.prefix}${era}/files/`, { limit: 1 }))
      return /\/files\/\d+-[\da-f]{32}\//.test(url);
    return false;
  }

  /** The last manifest stays, so that numbers never repeat and an ingest that is under way learns of the drop. */
  async drop(name: string): Promise<void> {
    const known = this.#knownOf(name);
    const { manifests } = known;
    const { version } = (await manifests.publish(async (latest) => ({
      ...NOTHING,
      era: latest.version + 1,
    })))!;
    this.#forget(known);
    for await (const url of listObjects(manifests.prefix, { folders: true }))
      if (Number(/\/(\d+)\/$/.exec(url)?.[1]) <= version)
        for (const part of PARTS) await deletePrefix(`${url}${part}/`);
    const older = [];
    for await (const url of listObjects(`${manifests.prefix}manifests/`))
      if (url >= manifests.urlOf(version)) older.push(url);
    await mapConcurrently(older, deleteObject);
  }

  close(): void {
    void this.#cache?.remove();
  }

  #knownOf(name: string): Known {
    let known = this.#known.get(name);
    if (!known) {
      const manifests = new Manifests(`${this.location}${name}/`);
      this.#known.set(
        name,
        (known = { manifests, latest: recent(() => manifests.latest()), runs: new Map() }),
      );
    }
    return known;
  }

  #forget(known: Known): void {
    known.latest.forget();
    this.#names.forget();
  }

  async #list(): Promise<string[]> {
    const names = [];
    for await (const url of listObjects(this.location, { folders: true })) names.push(url.split("/").at(-2)!);
    // One whose manifest cannot be read is listed, and opening it says why.
    const isThere = async (name: string): Promise<boolean> =>
      isCollectionName(name) &&
      this.#knownOf(name)
        .latest.get()
        .then(exists, () => true);
    const found = await mapConcurrently(names, isThere);
    return names.filter((_, i) => found[i]).sort();
  }

  /** The text index is downloaded when it is first needed. A writer deletes it as soon as it has replaced it. */
  async #textOf(known: Known): Promise<string | undefined> {
    const object = (await known.latest.get()).text;
    if (known.text?.object !== object) {
      void known.text?.path
        .then((old) => setTimeout(() => Database.remove(old), GRACE_MS).unref())
        .catch(() => undefined);
      const path = (this.#cache ??= WorkFolder.temporary()).locate(`${randomUUID()}.sqlite`);
      known.text =
        object === undefined
          ? undefined
          : { object, path: saveAs(known.manifests.prefix + object, path, {}).then(() => path) };
    }
    return known.text?.path.catch(async (error: unknown) => {
      known.text = undefined;
      known.latest.forget();
      if ((await known.latest.get()).text === object) throw error;
      return this.#textOf(known);
    });
  }
}
