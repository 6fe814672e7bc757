// The calls that look into one capture, or two.
import { unescape } from "node:querystring";
import type { Capture } from "../../store/capture.js";
import { originalOf } from "../../store/revisits.js";
import { HttpResponse } from "../../http/message.js";
import { firstBytes, KIB, looksLikeText } from "../../message/bytes.js";
import { decodeText } from "../../message/charset.js";
import { type Flaw, WarcError } from "../../message/problem.js";
import { needsOf } from "../../replay/audit.js";
import { contentOf } from "../../replay/entity.js";
import { HttpError, sendEntity } from "../../replay/http.js";
import { type Memento, openMemento } from "../../replay/lookup/memento.js";
import { readContent } from "../../content/payload.js";
import { checkBlockDigest, checkPayloadDigest } from "../../tools/validate/digests.js";
import type { Digest } from "../../warc/digest.js";
import type { TargetRecord } from "../../warc/record.js";
import type { Answers, DigestCheck } from "./answers.js";
import { type Call, itemOf } from "./call.js";
import type { Side } from "./diff.js";
import { serverTasks } from "../tasks.js";

const TEXT_PREVIEW = 64 * KIB;
const HEX_PREVIEW = 512;
const MAX_NEEDS = 2000;
const IMAGE = /^image\/(?:png|apng|jpeg|gif|webp|avif|bmp|svg\+xml|x-icon|vnd\.microsoft\.icon)$/;

function hexDump(bytes: Uint8Array): string {
  return Array.from({ length: Math.ceil(bytes.length / 16) }, (_, row) => {
    const line = Buffer.from(bytes.subarray(16 * row, 16 * row + 16));
    const hex = line.toString("hex").replace(/../g, "$& ").padEnd(48);
    return `${row.toString(16).padStart(3, "0")}0  ${hex} ${line.toString("latin1").replace(/[^ -~]/g, ".")}`;
  }).join("\n");
}

async function previewOf(memento: Memento | undefined): Promise<Answers["record"]["preview"]> {
  if (!memento) return { kind: "absent" };
  try {
    const bytes = await firstBytes((await contentOf(memento, TEXT_PREVIEW)).chunks(0), TEXT_PREVIEW + 1);
    if (bytes.length === 0) return { kind: "empty" };
    if (IMAGE.test(memento.type?.essence ?? "")) return { kind: "image" };
    return looksLikeText(bytes) || memento.type?.essence.startsWith("text/")
      ? {
          kind: "text",
          text: decodeText(bytes.subarray(0, TEXT_PREVIEW), memento.type),
          isCut: bytes.length > TEXT_PREVIEW,
        }
      : { kind: "hex", text: hexDump(bytes.subarray(0, HEX_PREVIEW)), isCut: bytes.length > HEX_PREVIEW };
  } catch (error) {
    if (!(error instanceof WarcError)) throw error;
    return { kind: "error", text: error.detail, isCut: false };
  }
}

export async function record(call: Call): Promise<Answers["record"]> {
  const { collection } = call;
  const capture = await call.capture();
  const stored = await collection.storedRecord(capture);
  const http = await stored.http().catch(() => undefined);
  const original = stored.type === "revisit" ? await originalOf(collection, capture, stored) : undefined;
  const opened = openMemento(collection, capture);
  return {
    capture: itemOf(capture),
    warc: { line: stored.version, fields: [...stored.headers] },
    http:
      http instanceof HttpResponse
        ? { line: `${http.version} ${http.status} ${http.reason}`.trim(), fields: [...http.headers] }
        : undefined,
    original: original && itemOf(original),
    type: (await opened.catch(() => undefined))?.type?.essence,
    preview: await opened.then(previewOf, (error: unknown) =>
      error instanceof WarcError
        ? { kind: "error", text: error.detail, isCut: false }
        : Promise.reject(error),
    ),
  };
}

/** A revisit's payload digest is checked against its original. */
export async function digests(call: Call): Promise<Answers["digests"]> {
  const capture = await call.capture();
  const stored = (await call.collection.storedRecord(capture)) as TargetRecord;
  const check = async (
    of: DigestCheck["of"],
    stated: Digest | undefined,
    run: () => Promise<Flaw | undefined>,
  ): Promise<DigestCheck> => {
    if (!stated?.isWellFormed)
      return {
        of,
        stated: stated?.raw,
        verdict: "unchecked",
        detail: stated ? "the digest is malformed" : "the record states none",
      };
    const flaw = await run().catch((error: unknown) =>
      error instanceof WarcError ? error : Promise.reject(error),
    );
    const verdict =
      !flaw || flaw.code === "chunked-payload-digest"
        ? "matches"
        : flaw.code === "unchecked-digest"
          ? "unchecked"
          : "differs";
    return { of, stated: stated.raw, verdict, detail: flaw?.detail };
  };
  const payload = async (): Promise<Flaw | undefined> => {
    const holder = (await openMemento(call.collection, capture))?.holder;
    return holder && holder.type !== "revisit"
      ? checkPayloadDigest(holder, stored.payloadDigest)
      : { code: "unchecked-digest", detail: "the original is not in the collection" };
  };
  return {
    checks: [
      await check("block", stored.blockDigest, () => checkBlockDigest(stored, stored.blockDigest)),
      await check("payload", stored.payloadDigest, payload),
    ],
  };
}

export function attachment(name: string): string[] {
  const plain = name
    .replace(/[^\w.-]+/g, "_")
    .replace(/^[._]+/, "")
    .slice(-100);
  return ["Content-Disposition", `attachment; filename="${plain || "payload"}"`];
}

function fileName({ url }: Capture, type: string | undefined): string {
  const name =
    unescape(
      url
        .replace(/^\w+:\/\/[^/]*|[?#].*/gs, "")
        .split("/")
        .at(-1)!,
    ) || "index";
  return type === "text/html" && !/\.html?$/i.test(name) ? `${name}.html` : name;
}

/** Always as a download. An `img` shows it all the same, and runs nothing in it. */
export async function sendPayload(call: Call): Promise<void> {
  const memento = await call.memento();
  const type = memento.type?.essence;
  const headers = [
    "Content-Type",
    IMAGE.test(type ?? "") ? type! : "application/octet-stream",
    "X-Content-Type-Options",
    "nosniff",
  ];
  await sendEntity(
    call.exchange,
    200,
    [...headers, ...attachment(fileName(memento.capture, type))],
    await contentOf(memento),
  );
}

export async function needs(call: Call): Promise<Answers["needs"]> {
  const seen = new Set<string>();
  const found: Answers["needs"]["needs"] = [];
  for await (const need of needsOf(call.collection, await call.memento(), {
    isNew: (url) => seen.size < seen.add(url).size,
    scan: (document) =>
      call.workers.run(serverTasks.assets, { ...document, bytes: new Uint8Array(document.bytes) }),
    onError: () => undefined,
  })) {
    if (found.length === MAX_NEEDS) return { needs: found, isCut: true };
    found.push(need);
  }
  return { needs: found, isCut: false };
}

export async function diff(call: Call): Promise<Answers["diff"]> {
  const a = await call.memento("a");
  const b = await call.memento("b");
  const side = async (memento: Memento): Promise<Side> => {
    const { bytes, size } = await readContent((await contentOf(memento)).chunks(0), { whole: true });
    if (size > bytes.length)
      throw new HttpError(413, "a capture is over the limit of 32 MiB for a comparison");
    return { url: memento.capture.url, type: memento.type?.raw, bytes: new Uint8Array(bytes) };
  };
  const result = await call.workers.run(
    serverTasks.diff,
    await side(a),
    await side(b),
    call.optional("source") !== undefined,
  );
  return { a: itemOf(a.capture), b: itemOf(b.capture), ...result };
}
