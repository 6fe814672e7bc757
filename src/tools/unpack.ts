import type { Sources } from "../storage/node/open.js";
import { closeSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HttpResponse } from "../http/message.js";
import { OutputRefused, refuseS3 } from "../storage/node/output-path.js";
import { flat } from "../message/bytes.js";
import { toJson } from "../message/escape.js";
import { WarcError } from "../message/problem.js";
import { HttpRecord } from "../warc/http-record.js";
import { TargetRecord } from "../warc/record.js";
import { RevisitRecord } from "../warc/record-types.js";
import { keyOf } from "./dedupe/identity.js";
import { pathFor } from "./file-names.js";
import { FileTree } from "./file-tree.js";
import { Joiner } from "./joiner.js";
import { withRereadable } from "./rereadable.js";
import { segmentOf } from "./segments.js";
import { eachRecord, passOn, type SourceOptions } from "./sources.js";

export interface UnpackOptions extends SourceOptions {
  /** Allows a folder that is not empty. Nothing in it is replaced even so. */
  readonly merge?: boolean | undefined;
}

export interface Unpacked {
  readonly files: number;
  readonly bytes: number;
  /** The path of the manifest, which has one JSON line for each capture. */
  readonly manifest: string;
}

/** Saves the decoded payload of each response, resource and conversion as a file, under the host and path of its URL. */
export async function unpackWarc(
  sources: Sources,
  folder: string,
  options: UnpackOptions = {},
): Promise<Unpacked> {
  refuseS3(folder);
  if (existsSync(folder) && !statSync(folder).isDirectory())
    throw new OutputRefused(`${folder} is a file, not a folder`);
  if (!options.merge && existsSync(folder) && readdirSync(folder).length > 0) {
    throw new OutputRefused(`${folder} is not empty`, "output-not-empty");
  }
  mkdirSync(folder, { recursive: true });
  const tree = new FileTree(folder);
  const manifest = tree.create(["manifest.jsonl"]);
  const joiner = new Joiner();
  /** Each file's path, by the id and by the digest of its record. */
  const originals = new Map<string | undefined, string>();
  const totals = { files: 0, bytes: 0 };

  async function save(
    parts: readonly string[],
    body: AsyncIterable<Uint8Array>,
  ): Promise<{ path: string; size: number }> {
    const { path, descriptor } = tree.create(parts);
    let size = 0;
    try {
      for await (const chunk of body) {
        writeFileSync(descriptor, chunk);
        size += chunk.length;
      }
    } catch (error) {
      rmSync(join(folder, path));
      throw error;
    } finally {
      closeSync(descriptor);
    }
    totals.files++;
    totals.bytes += size;
    return { path, size };
  }

  async function unpack(record: TargetRecord, offset: number | undefined): Promise<void> {
    const http = record instanceof HttpRecord ? record.tryHttp() : undefined;
    const mime = (http ?? record).contentType?.essence;
    const parts = pathFor(record.url ?? "", mime);
    const digest = record.payloadDigest && keyOf(record.payloadDigest);
    let saved: object;
    if (record instanceof RevisitRecord)
      saved = { path: originals.get(record.refersTo) ?? originals.get(digest) ?? null };
    else {
      // What cannot be decoded is still worth having as it was stored.
      const file = await save(parts, record.content).catch(async (error: unknown) => {
        if (!(error instanceof WarcError)) throw error;
        passOn(
          new WarcError({
            ...record.parts.place,
            code: error.code,
            detail: `${error.detail}; saved the record's block as it is stored`,
          }),
          options,
        );
        return {
          ...(await save([...parts.slice(0, -1), `${parts.at(-1)}.block`], record.block)),
          error: error.code,
        };
      });
      for (const key of [record.id, digest])
        if (key && !originals.has(key)) originals.set(flat(key), file.path);
      saved = file;
    }
    const status = http instanceof HttpResponse ? http.status : null;
    const about = {
      url: record.url ?? null,
      date: record.headers.first("WARC-Date") ?? null,
      type: record.type,
      status,
      mime: mime ?? null,
    };
    writeFileSync(
      manifest.descriptor,
      `${toJson({ ...saved, ...about, id: record.id ?? null, file: record.file, offset: offset ?? null })}\n`,
    );
  }

  try {
    const types = options.types ?? ["response", "resource", "conversion", "revisit", "continuation"];
    await eachRecord(sources, { ...options, types }, async (record) => {
      const segment = segmentOf(record);
      const whole = segment ? (await joiner.add(record, segment))?.whole : record;
      if (!(whole instanceof TargetRecord) || !types.includes(whole.type)) return;
      await withRereadable(whole, (one) =>
        unpack(one as TargetRecord, segment ? one.parts.place.offset : record.offset),
      );
    });
    for (const { problem } of joiner.incomplete())
      passOn(new WarcError({ ...problem, detail: `${problem.detail}, so it was not saved` }), options);
  } finally {
    joiner.close();
    closeSync(manifest.descriptor);
  }
  return { ...totals, manifest: join(folder, manifest.path) };
}
