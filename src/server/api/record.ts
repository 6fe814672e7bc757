// The API calls that inspect one capture, or compare two.
import { readPayloadSample } from "../../content/payload.js";
import { HttpResponse } from "../../http/message.js";
import { type Flaw, WarcError } from "../../message/problem.js";
import { needsOf, type NeedOptions } from "../../replay/audit.js";
import { contentOf } from "../../replay/entity.js";
import { HttpError } from "../../replay/http.js";
import { type Memento, openMemento } from "../../replay/lookup/memento.js";
import type { Need } from "../../replay/need.js";
import type { Capture } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import { checkBlockDigest, checkPayloadDigest } from "../../tools/validate/digests.js";
import type { Digest } from "../../warc/digest.js";
import type { WarcRecord } from "../../warc/record-types.js";
import type { TargetRecord } from "../../warc/record.js";
import type { CollectionContext } from "../context.js";
import { serverTasks } from "../tasks.js";
import type { Answers, DigestCheck } from "./answers.js";
import type { DiffInput } from "./diff.js";
import { itemOf, requestedCapture, requestedMemento } from "./ids.js";
import { previewOf } from "./preview.js";
import { withThreads } from "./threads.js";

const MAX_NEEDS = 2000;

async function httpHeadOf(stored: WarcRecord): Promise<Answers["record"]["http"]> {
  const http = await stored.http().catch(() => undefined);
  if (!(http instanceof HttpResponse)) return undefined;
  return { line: `${http.version} ${http.status} ${http.reason}`.trim(), fields: [...http.headers] };
}

/** Damage in the payload is shown in place of the preview, so that the headers can still be inspected. */
async function describePayload(
  view: CollectionView,
  capture: Capture,
): Promise<Pick<Answers["record"], "type" | "preview">> {
  let type: string | undefined;
  try {
    const memento = await openMemento(view, capture);
    type = memento?.type?.essence;
    return { type, preview: memento ? await previewOf(memento) : { kind: "absent" } };
  } catch (error) {
    if (!(error instanceof WarcError)) throw error;
    return { type, preview: { kind: "error", text: error.detail, isCut: false } };
  }
}

/** A capture's WARC and HTTP headers, and a preview of its payload. */
export async function record(context: CollectionContext): Promise<Answers["record"]> {
  const { view } = context;
  const capture = await requestedCapture(context);
  const stored = await view.storedRecord(capture);
  const http = await httpHeadOf(stored);
  const original = stored.type === "revisit" ? await view.originalOf(capture, stored) : undefined;
  return {
    capture: itemOf(capture),
    warc: { line: stored.version, fields: [...stored.headers] },
    http,
    original: original && itemOf(original),
    ...(await describePayload(view, capture)),
  };
}

function verdictOf(flaw: Flaw | undefined): DigestCheck["verdict"] {
  // Many writers hash a chunked payload with its chunk framing. Such a digest still shows that the bytes are intact.
  if (!flaw || flaw.code === "chunked-payload-digest") return "matches";
  return flaw.code === "unchecked-digest" ? "unchecked" : "differs";
}

async function checkDigest(
  of: DigestCheck["of"],
  stated: Digest | undefined,
  findFlaw: () => Promise<Flaw | undefined>,
): Promise<DigestCheck> {
  if (!stated) return { of, verdict: "unchecked", detail: "the record states none" };
  if (!stated.isWellFormed)
    return { of, stated: stated.raw, verdict: "unchecked", detail: "the digest is malformed" };
  const flaw = await findFlaw().catch((error: unknown) => {
    if (error instanceof WarcError) return error;
    throw error;
  });
  return { of, stated: stated.raw, verdict: verdictOf(flaw), detail: flaw?.detail };
}

/** Checks a record's digests. A revisit's payload digest is checked against its original's payload. */
export async function digests(context: CollectionContext): Promise<Answers["digests"]> {
  const { view } = context;
  const capture = await requestedCapture(context);
  const stored = (await view.storedRecord(capture)) as TargetRecord;
  const { blockDigest, payloadDigest } = stored;
  const blockCheck = await checkDigest("block", blockDigest, () => checkBlockDigest(stored, blockDigest));
  const payloadCheck = await checkDigest("payload", payloadDigest, async () => {
    const memento = await openMemento(view, capture);
    if (!memento || memento.payloadRecord.type === "revisit")
      return { code: "unchecked-digest", detail: "the original is not in the collection" };
    return checkPayloadDigest(memento.payloadRecord, payloadDigest);
  });
  return { checks: [blockCheck, payloadCheck] };
}

/** The resources that a page needs, and whether the collection has them. */
export async function needs(context: CollectionContext): Promise<Answers["needs"]> {
  const seen = new Set<string>();
  const options: NeedOptions = {
    addIfNew(key) {
      if (seen.has(key)) return false;
      seen.add(key);
      return true;
    },
    // The bytes may be a view of a larger buffer, all of which would be sent to the thread, so they are copied.
    findAssets: (document) =>
      withThreads(context, (threads) =>
        threads.run(serverTasks.assets, { ...document, bytes: new Uint8Array(document.bytes) }),
      ),
    // A damaged resource is listed with the state `failed`.
    onError: () => undefined,
  };
  const listed: Need[] = [];
  for await (const need of needsOf(context.view, await requestedMemento(context), options)) {
    if (listed.length === MAX_NEEDS) return { needs: listed, isCut: true };
    listed.push(need);
    await context.view.nextTurn();
  }
  return { needs: listed, isCut: false };
}

async function diffInputOf(memento: Memento): Promise<DiffInput> {
  const content = await contentOf(memento);
  const { bytes, size } = await readPayloadSample(content.chunks(0), { whole: true });
  if (size > bytes.length) throw new HttpError(413, "a capture is over the limit of 32 MiB for a comparison");
  return { url: memento.capture.url, contentType: memento.type?.raw, bytes: new Uint8Array(bytes) };
}

/** The differences between the text of two captures. */
export async function diff(context: CollectionContext): Promise<Answers["diff"]> {
  const a = await requestedMemento(context, "a");
  const b = await requestedMemento(context, "b");
  const comparesSource = context.query.optional("source") !== undefined;
  const differences = await withThreads(context, async (threads) =>
    threads.run(serverTasks.diff, await diffInputOf(a), await diffInputOf(b), comparesSource),
  );
  return { a: itemOf(a.capture), b: itemOf(b.capture), ...differences };
}
