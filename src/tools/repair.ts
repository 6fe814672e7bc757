import { REACH } from "../storage/input.js";
import type { WarcSource } from "../storage/node/open.js";
import { readWarc } from "../read/node/read.js";
import { indexOfBytes } from "../message/bytes.js";
import { type Damage, WarcError } from "../message/problem.js";
import { Digest } from "../warc/digest.js";
import { WARC_MAGIC, warcFraming } from "../warc/head.js";
import type { BaseRecord } from "../warc/record.js";
import type { WarcTarget } from "../write/node/create-warc.js";
import type { WriteOptions } from "../write/options.js";
import { withRereadable } from "./rereadable.js";
import { ArcUpgrader } from "./rewrite.js";
import { isSound, produce, type Produced, type SourceOptions } from "./sources.js";
import { checkBlockDigest } from "./validate/digests.js";

export interface RepairOptions extends Omit<SourceOptions, "onError" | "strict">, WriteOptions {
  /** Keeps records that are framed soundly but do not match their block digest. */
  readonly keepMismatched?: boolean | undefined;
}

export interface Repaired extends Produced {
  /** The stored ranges that could not be saved. */
  readonly lost: readonly Damage[];
}

const BOUNDARY = [...warcFraming.trailer, ...WARC_MAGIC];
const MAX_BOUNDARIES = 32;

/** Copies every sound record of a damaged or unfinished archive into a new one. The source is left as it is. */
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
  const seekable = typeof source === "string" || source instanceof Uint8Array;

  const produced = await produce(target, [source], options, async (outlet) => {
    const arc = new ArcUpgrader();

    /** Returns where to go on, if the record turns out to have swallowed others. */
    const save = async (record: BaseRecord, original: BaseRecord): Promise<number | undefined> => {
      const flaw =
        options.keepMismatched || isChecksummed(original)
          ? undefined
          : await checkBlockDigest(record, record.blockDigest);
      if (flaw?.code !== "block-digest") {
        await outlet.put(arc.upgrade(record));
        if (record !== original) await outlet.writer.idle;
        return undefined;
      }
      const { offset, file } = record.parts.place;
      const resume = seekable && !file.includes("#archive/") ? trueEnd(original) : undefined;
      const which = `the ${record.type} record ${record.id ?? record.url} of ${record.contentLength} bytes`;
      const detail = `${which} is left out, since ${flaw.detail}`;
      onDamage({ code: flaw.code, detail, file, offset, end: resume ?? offset + (original.length ?? 0) });
      return resume;
    };

    for (let offset: number | undefined, more = true; more;) {
      more = false;
      for await (const record of readWarc(source, { ...options, onDamage, offset })) {
        offset = await withRereadable(record, (rereadable) => save(rereadable, record)).catch(
          async (error: unknown) => {
            if (!(error instanceof WarcError) || (await isSound(record))) throw error;
            return undefined;
          },
        );
        if ((more = offset !== undefined)) break;
      }
    }
    outlet.lossy = lost.length > 0;
  });
  return { ...produced, lost };
}

/** A member's checksum proves that its record is as it was written, so a wrong digest in it is the writer's mistake. */
function isChecksummed(record: BaseRecord): boolean {
  return record.length !== undefined && record.parts.extent.container === "gzip";
}

/** A changed length can end exactly at a later record's end. The digest then tells where the record really ends. */
function trueEnd({ parts, blockDigest, offset }: BaseRecord): number | undefined {
  const { block, context, head, extent } = parts;
  if (extent.container !== undefined || block.size > REACH) return undefined;
  const bytes = block.peek(block.size);
  let at = indexOfBytes(bytes, BOUNDARY);
  for (
    let tries = 0;
    at >= 0 && tries < MAX_BOUNDARIES;
    tries++, at = indexOfBytes(bytes, BOUNDARY, at + 1)
  ) {
    const digest = Digest.of(
      blockDigest!.algorithm,
      context.platform.hash(blockDigest!.algorithm, bytes.subarray(0, at))!,
    );
    if (digest.equals(blockDigest!)) return offset! + head.size + at + warcFraming.trailer.length;
  }
  return undefined;
}
