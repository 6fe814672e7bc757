// Saves the payloads of archives as ordinary files, with a manifest that says which capture each file came from.
import { closeSync, existsSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HttpResponse } from "../http/message.js";
import { messageOf, WarcsmithError } from "../message/error.js";
import { type Damage, type ProblemCode, WarcError } from "../message/problem.js";
import { listOf, type Sources } from "../storage/node/open.js";
import { OutputRefused, refuseS3, requirePath } from "../storage/node/output-path.js";
import { interruptCleanups } from "../storage/node/pending-file.js";
import { HttpRecord } from "../warc/http-record.js";
import { TargetRecord } from "../warc/record.js";
import { RevisitRecord, type WarcRecord } from "../warc/record-types.js";
import { numberedName, pathFor } from "./file-names.js";
import { type CreatedFile, FileTree } from "./file-tree.js";
import { LostInputs } from "./output/lost-inputs.js";
import { refuseCompression } from "./output/names.js";
import { withRereadable } from "./rereadable.js";
import { SegmentJoiner } from "./segment-joiner.js";
import { segmentOf } from "./segments.js";
import { eachRecord, reportSourceError, type SourceOptions } from "./sources.js";
import { UnpackManifest } from "./unpack-manifest.js";
import type { Digest } from "../warc/digest.js";
import { digestOfView, payloadView } from "../warc/hashing.js";

/** The options of `unpackWarc`. They include those of the reader. */
export interface UnpackOptions extends SourceOptions {
  /** Allows a folder that is not empty. Even so, nothing in it is replaced. */
  readonly merge?: boolean | undefined;
}

/** What `unpackWarc` saved. */
export interface Unpacked {
  /** How many files were saved, not counting the manifest. */
  readonly files: number;
  /** The total size of those files. */
  readonly bytes: number;
  /** The path of the manifest, which has one line of JSON for each capture. */
  readonly manifest: string;
}

interface SavedPayload {
  readonly path: string;
  readonly size: number;
  /** Set if the payload could not be decoded, so that the file holds the record's block instead. */
  readonly error?: ProblemCode;
}

const DEFAULT_TYPES = ["response", "resource", "conversion", "revisit", "continuation"];
const MANIFEST_NAME = "manifest.jsonl";

/**
 * Saves the decoded payload of each response, resource and conversion as a file, under the host and path of its URL. If
 * it fails, or a source cannot be read, it removes the files that it has saved.
 */
export async function unpackWarc(
  sources: Sources,
  folder: string,
  options: UnpackOptions = {},
): Promise<Unpacked> {
  try {
    checkFolder(folder, options);
    const tree = new FileTree(folder);
    const removeSaved = async (): Promise<void> => tree.removeCreated();
    interruptCleanups.add(removeSaved);
    try {
      return await unpackInto(tree, folder, sources, options);
    } catch (error) {
      await removeSaved();
      throw error;
    } finally {
      interruptCleanups.delete(removeSaved);
    }
  } catch (cause) {
    // The reader wraps the system's errors, so a bare one comes from writing.
    if (cause instanceof Error && "syscall" in cause)
      throw new WarcsmithError("io-failed", `cannot write in ${folder}: ${messageOf(cause)}`, { cause });
    throw cause;
  }
}

async function unpackInto(
  tree: FileTree,
  folder: string,
  sources: Sources,
  options: UnpackOptions,
): Promise<Unpacked> {
  const { types = DEFAULT_TYPES, onError, onDamage } = options;
  const lostInputs = new LostInputs();
  const noteError = (error: WarcError): void => {
    lostInputs.add();
    onError!(error);
  };
  const noteDamage = (damage: Damage): void => {
    lostInputs.noteDamage(damage);
    onDamage!(damage);
  };
  const reading = { ...options, types, onError: onError && noteError, onDamage: onDamage && noteDamage };
  const unpacker = new PayloadUnpacker(tree, folder, types, options);
  try {
    const sourceList = listOf(sources);
    await eachRecord(sourceList, reading, (record) => unpacker.add(record));
    if (unpacker.isEmpty) lostInputs.noteEmptyResult(sourceList.length);
    lostInputs.throwIfAny();
    return unpacker.finish();
  } finally {
    unpacker.close();
  }
}

function checkFolder(folder: string, { merge }: UnpackOptions): void {
  requirePath(folder);
  refuseS3(folder);
  refuseCompression(folder, "this output is a folder");
  if (existsSync(folder)) {
    if (!statSync(folder).isDirectory()) throw new OutputRefused(`${folder} is a file, not a folder`);
    if (!merge && readdirSync(folder).length > 0)
      throw new OutputRefused(`${folder} is not empty`, "output-not-empty");
  }
}

class PayloadUnpacker {
  readonly #folder: string;
  readonly #types: readonly string[];
  readonly #options: UnpackOptions;
  readonly #tree: FileTree;
  readonly #manifest: CreatedFile;
  readonly #joiner = new SegmentJoiner();
  readonly #lines = new UnpackManifest();
  #fileCount = 0;
  #byteCount = 0;

  constructor(tree: FileTree, folder: string, types: readonly string[], options: UnpackOptions) {
    this.#folder = folder;
    this.#types = types;
    this.#options = options;
    this.#tree = tree;
    this.#manifest = tree.create([`${MANIFEST_NAME}.open`]);
  }

  /** Whether no file has been saved. */
  get isEmpty(): boolean {
    return this.#fileCount === 0;
  }

  /** Unpacks a record. A segment waits until the rest of its set has been added. */
  async add(record: WarcRecord): Promise<void> {
    const segment = segmentOf(record);
    const complete = segment ? (await this.#joiner.add(record, segment))?.record : record;
    if (!(complete instanceof TargetRecord) || !this.#types.includes(complete.type)) return;
    await withRereadable(complete, (rereadable) => {
      const offset = segment ? complete.parts.filePosition.offset : record.offset;
      return this.#unpack(rereadable as TargetRecord, offset);
    });
  }

  /** Reports the sets of segments that never became complete, gives the manifest its name, and returns the totals. */
  finish(): Unpacked {
    for (const { problem } of this.#joiner.incomplete())
      reportSourceError(
        new WarcError({ ...problem, detail: `${problem.detail}, so it was not saved` }),
        this.#options,
      );
    for (const line of this.#lines.lines()) writeFileSync(this.#manifest.descriptor, `${line}\n`);
    // An empty file takes a free name first, so that the rename cannot replace anyone else's file.
    const placeholder = this.#tree.create([MANIFEST_NAME]);
    closeSync(placeholder.descriptor);
    const manifest = join(this.#folder, placeholder.path);
    renameSync(join(this.#folder, this.#manifest.path), manifest);
    return { files: this.#fileCount, bytes: this.#byteCount, manifest };
  }

  close(): void {
    this.#joiner.close();
    this.#lines.close();
    closeSync(this.#manifest.descriptor);
  }

  async #unpack(record: TargetRecord, offset: number | undefined): Promise<void> {
    const http = record instanceof HttpRecord ? record.tryHttp() : undefined;
    const mime = (http ?? record).contentType?.essence;
    const payload = record instanceof RevisitRecord ? { path: null } : await this.#savePayload(record, mime);
    this.#lines.add(record, await payloadDigestOf(record), {
      ...payload,
      url: record.url ?? null,
      date: record.headers.first("WARC-Date") ?? null,
      type: record.type,
      status: http instanceof HttpResponse ? http.status : null,
      mime: mime ?? null,
      id: record.id ?? null,
      file: record.file,
      offset: offset ?? null,
    });
  }

  async #savePayload(record: TargetRecord, mime: string | undefined): Promise<SavedPayload> {
    const names = pathFor(record.url ?? "", mime);
    // The folder of a host must leave the manifest's name free.
    if (names[0] === MANIFEST_NAME) names[0] = numberedName(MANIFEST_NAME, 2);
    try {
      return await this.#saveFile(names, record.content);
    } catch (error) {
      if (!(error instanceof WarcError) || error.code === "unreadable") throw error;
      return this.#saveUndecoded(record, names, error);
    }
  }

  /** Reports a payload that cannot be decoded, and saves its record's block as it is stored, which is still of use. */
  async #saveUndecoded(
    record: TargetRecord,
    names: readonly string[],
    error: WarcError,
  ): Promise<SavedPayload> {
    const detail = `${error.detail}; saved the record's block as it is stored`;
    reportSourceError(
      new WarcError({ ...record.parts.filePosition, code: error.code, detail }, { cause: error }),
      this.#options,
    );
    const blockNames = [...names.slice(0, -1), `${names.at(-1)}.block`];
    return { ...(await this.#saveFile(blockNames, record.block)), error: error.code };
  }

  async #saveFile(names: readonly string[], chunks: AsyncIterable<Uint8Array>): Promise<SavedPayload> {
    const { path, descriptor } = this.#tree.create(names);
    let size = 0;
    try {
      for await (const chunk of chunks) {
        writeFileSync(descriptor, chunk);
        size += chunk.length;
      }
    } catch (error) {
      rmSync(join(this.#folder, path));
      throw error;
    } finally {
      closeSync(descriptor);
    }
    this.#fileCount++;
    this.#byteCount += size;
    return { path, size };
  }
}

/** The stated digest, or else the SHA-1, by which a revisit may name this payload. A corrupt payload has none. */
async function payloadDigestOf(record: TargetRecord): Promise<Digest | undefined> {
  if (record.payloadDigest || record instanceof RevisitRecord) return record.payloadDigest;
  try {
    return await digestOfView(record.parts, payloadView(record), "sha1");
  } catch (error) {
    if (error instanceof WarcError && error.code === "bad-chunking") return undefined;
    throw error;
  }
}
