// Salvages the sound records of a damaged archive.
import { indexOfBytes } from "../message/bytes.js";
import { type Damage, type Flaw, WarcError } from "../message/problem.js";
import { readWarc } from "../read/node/read.js";
import { MAX_LOOKAHEAD } from "../storage/input.js";
import type { WarcSource } from "../storage/node/open.js";
import { Digest } from "../warc/digest.js";
import { WARC_MAGIC, warcFraming } from "../warc/head.js";
import type { BaseRecord } from "../warc/record.js";
import type { WarcRecord } from "../warc/record-types.js";
import type { WarcTarget } from "../write/node/create-warc.js";
import type { WriteOptions } from "../write/options.js";
import { type Produced, type RecordOutput, writeArchive } from "./record-output.js";
import { withRereadable } from "./rereadable.js";
import { ArcUpgrader } from "./rewrite.js";
import { isSound, type SourceOptions } from "./sources.js";
import { checkBlockDigest } from "./validate/digests.js";

/** The options of `repairWarc`. They include those of the reader and of the writer. */
export interface RepairOptions extends Omit<SourceOptions, "onError" | "strict">, WriteOptions {
  /** Keeps records whose framing is sound but whose block does not match its digest. */
  readonly keepMismatched?: boolean | undefined;
}

/** What `repairWarc` saved and what it could not. */
export interface Repaired extends Produced {
  /** The byte ranges of the source that could not be saved. */
  readonly lost: readonly Damage[];
}

/** The bytes where one uncompressed record ends and the next begins. */
const RECORD_BOUNDARY = [...warcFraming.trailer, ...WARC_MAGIC];
/** Trying a boundary means hashing the block up to it, so only this many are tried in one block. */
const MAX_BOUNDARIES = 32;

/** Copies every sound record of a damaged or unfinished archive into a new one. The source is not changed. */
export async function repairWarc(
  source: WarcSource,
  target: WarcTarget,
  options: RepairOptions = {},
): Promise<Repaired> {
  const lost: Damage[] = [];
  const onDamage = (damage: Damage): void => {
    lost.push(damage);
    options.onDamage?.(damage);
  };
  const produced = await writeArchive(target, [source], { ...options, onDamage }, (output, reading) =>
    new RecordSalvager(source, output, { ...options, ...reading }).salvageAll(),
  );
  return { ...produced, lost };
}

class RecordSalvager {
  readonly #source: WarcSource;
  readonly #output: RecordOutput;
  readonly #options: RepairOptions;
  readonly #arcUpgrader = new ArcUpgrader();

  constructor(source: WarcSource, output: RecordOutput, options: RepairOptions) {
    this.#source = source;
    this.#output = output;
    this.#options = options;
  }

  async salvageAll(): Promise<void> {
    let resumeOffset: number | undefined;
    do {
      resumeOffset = await this.#salvageFrom(resumeOffset);
    } while (resumeOffset !== undefined);
  }

  /** Reads to the end, or until a record's wrong length proves to cover other records. Then it returns their offset. */
  async #salvageFrom(offset: number | undefined): Promise<number | undefined> {
    for await (const record of readWarc(this.#source, { ...this.#options, offset })) {
      const mismatch = await this.#copyIfSound(record);
      if (!mismatch) continue;
      const resumeOffset = this.#canSeekIn(record) ? findTrueEnd(record) : undefined;
      this.#reportLeftOut(record, mismatch, resumeOffset);
      if (resumeOffset !== undefined) return resumeOffset;
    }
    return undefined;
  }

  /** Copies a record, unless it is damaged or does not match its block digest. It returns any such mismatch. */
  async #copyIfSound(record: WarcRecord): Promise<Flaw | undefined> {
    const needsDigestCheck = !this.#options.keepMismatched && !hasOwnChecksum(record);
    try {
      return await withRereadable(record, async (rereadable) => {
        const flaw = needsDigestCheck ? await checkBlockDigest(rereadable, record.blockDigest) : undefined;
        if (flaw?.code === "block-digest") return flaw;
        await this.#output.write(this.#arcUpgrader.upgrade(rereadable));
        // A temporary copy of the record lasts only until this function returns.
        if (rereadable !== record) await this.#output.drain();
        return undefined;
      });
    } catch (error) {
      if (!(error instanceof WarcError) || (await isSound(record))) throw error;
      // The reader reports the damage when it moves on.
      return undefined;
    }
  }

  /** Whether reading can start again at an offset in the record's file. */
  #canSeekIn(record: BaseRecord): boolean {
    const isInWacz = record.parts.filePosition.file.includes("#archive/");
    return !isInWacz && (typeof this.#source === "string" || this.#source instanceof Uint8Array);
  }

  #reportLeftOut(record: BaseRecord, mismatch: Flaw, trueEnd: number | undefined): void {
    const { file, offset } = record.parts.filePosition;
    const description = `the ${record.type} record ${record.id ?? record.url} of ${record.contentLength} bytes`;
    const detail = `${description} is left out, since ${mismatch.detail}`;
    const end = trueEnd ?? offset + (record.length ?? 0);
    this.#options.onDamage?.({ code: mismatch.code, detail, file, offset, end });
  }
}

/** A gzip member's checksum proves that its record is as it was written, so a wrong digest there is the writer's fault. */
function hasOwnChecksum(record: BaseRecord): boolean {
  return record.length !== undefined && record.parts.extent.container === "gzip";
}

/**
 * A corrupt `Content-Length` can make an uncompressed record end exactly where a later record does, which the reader
 * cannot notice. If the block matches its digest up to a boundary inside it, this returns the offset of that boundary.
 */
function findTrueEnd({ parts, blockDigest, offset }: BaseRecord): number | undefined {
  const { block, context, head, extent } = parts;
  if (!blockDigest || extent.container !== undefined || block.size > MAX_LOOKAHEAD) return undefined;
  const { algorithm } = blockDigest;
  const bytes = block.peek(block.size);
  let boundary = -1;
  for (let tries = 0; tries < MAX_BOUNDARIES; tries++) {
    boundary = indexOfBytes(bytes, RECORD_BOUNDARY, boundary + 1);
    if (boundary < 0) break;
    const digest = Digest.of(algorithm, context.platform.hash(algorithm, bytes.subarray(0, boundary))!);
    if (digest.equals(blockDigest)) return offset! + head.size + boundary + warcFraming.trailer.length;
  }
  return undefined;
}
