// Sends records as WARC and WACZ files.
import { createReadStream, statSync } from "node:fs";
import { WorkFolder } from "../../jobs/work-folder.js";
import {
  departureSignal,
  sendBytes,
  sendStreamed,
  throwIfClientLeft,
  writeChunk,
} from "../../replay/client.js";
import { type Exchange, HttpError } from "../../replay/http.js";
import { Slots } from "../../runtime/slots.js";
import type { Capture } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import { buildWacz } from "../../tools/wacz/build.js";
import { encodeRecord } from "../../write/encode.js";
import { createWarc, type WarcTarget } from "../../write/node/create-warc.js";
import { copiedHeader } from "../../write/prepare.js";
import type { CollectionContext } from "../context.js";
import { attachmentHeaders } from "./attachment.js";
import { requestedCapture } from "./ids.js";
import { selectionOf } from "./selection.js";
import { searchFiltersOf } from "./text.js";
import { withThreads } from "./threads.js";

const MAX_CONCURRENT_EXPORTS = 4;
const exportSlots = new Slots(MAX_CONCURRENT_EXPORTS);

/** Sends one record, uncompressed. */
export async function sendRecord(context: CollectionContext): Promise<void> {
  const { view, exchange } = context;
  const capture = await requestedCapture(context);
  const record = await view.storedRecord(capture);
  const copy = { id: record.id, header: copiedHeader(record), block: record.parts.block };
  const { data } = await encodeRecord(copy, {
    compression: "none",
    compressor: undefined,
    recompress: false,
  });
  const name = `${view.name}-${capture.timestamp}.warc`;
  const headers = [...attachmentHeaders("application/warc", name), ...exchange.policy];
  if (data instanceof Uint8Array) sendBytes(exchange, 200, headers, data);
  else exchange.streamed = { status: 200, headers, chunks: data };
}

/** The captures that a text search finds if the request has `q`, and otherwise those that its filters select. */
async function* capturesToExport(context: CollectionContext): AsyncGenerator<Capture, void> {
  const { view, query, server } = context;
  const words = query.optional("q");
  if (words === undefined) {
    const { span, includes } = await selectionOf(context);
    for await (const page of view.pages(span)) yield* page.filter(includes);
    return;
  }
  const textIndex = await view.textIndex(server.threads);
  for await (const location of textIndex.matches(words, searchFiltersOf(query))) {
    const capture = await view.captureAt(location);
    if (capture) yield capture;
  }
}

function descriptionOf(view: CollectionView): string {
  return `An excerpt of the collection ${view.name}`;
}

/** Writes a WARC file, and discards it if writing fails. */
async function writeExcerpt(
  target: WarcTarget,
  view: CollectionView,
  captures: AsyncIterable<Capture>,
): Promise<void> {
  const writer = createWarc(target, { compression: "gzip", warcinfo: { description: descriptionOf(view) } });
  try {
    await view.writeExcerpt(captures, writer);
    await writer.close();
  } catch (error) {
    await writer.abort({ discard: true });
    throw error;
  }
}

/** The body of a response, as a stream whose writes fail when the client has gone. */
function bodyStreamOf(exchange: Exchange): WritableStream<Uint8Array> {
  return new WritableStream({
    write: (chunk) => writeChunk(exchange, chunk),
    close: () => void exchange.response.end(),
  });
}

async function sendAsWarc(
  { view, exchange }: CollectionContext,
  captures: AsyncIterable<Capture>,
): Promise<void> {
  const headers = attachmentHeaders("application/gzip", `${view.name}.warc.gz`);
  exchange.response.writeHead(200, [...headers, ...exchange.policy]);
  await writeExcerpt(bodyStreamOf(exchange), view, captures);
}

/** A WACZ is built from a finished WARC file, so both are written to a temporary folder first. */
async function sendAsWacz(
  { view, exchange }: CollectionContext,
  captures: AsyncIterable<Capture>,
): Promise<void> {
  const folder = WorkFolder.temporary();
  try {
    const warcPath = folder.locate(`${view.name}.warc.gz`);
    const waczPath = folder.locate("export.wacz");
    await writeExcerpt(warcPath, view, captures);
    await buildWacz(warcPath, waczPath, { title: descriptionOf(view), signal: departureSignal(exchange) });
    const length = ["Content-Length", String(statSync(waczPath).size)];
    const headers = [
      ...attachmentHeaders("application/wacz", `${view.name}.wacz`),
      ...length,
      ...exchange.policy,
    ];
    await sendStreamed(exchange, { status: 200, headers, chunks: fileChunks(waczPath) });
  } finally {
    await folder.remove();
  }
}

/** The file is opened only when its first chunk is asked for. */
async function* fileChunks(path: string): AsyncIterable<Uint8Array> {
  yield* createReadStream(path) as AsyncIterable<Buffer>;
}

/** Sends an archive of some captures. A failure part-way breaks the connection, so the download cannot look complete. */
export async function sendExport(context: CollectionContext): Promise<void> {
  const { view, exchange, query } = context;
  const format = query.optional("format") ?? "warc";
  if (format !== "warc" && format !== "wacz") throw new HttpError(400, "format must be warc or wacz");

  // The first record is opened before the response starts, so that an empty or unreadable selection gets an error status.
  const selected = capturesToExport(context);
  const takeFirst = (): Promise<IteratorResult<Capture, void>> => selected.next();
  const isSearch = query.optional("q") !== undefined;
  const { value: firstCapture } = await (isSearch ? withThreads(context, takeFirst) : takeFirst());
  if (!firstCapture) throw new HttpError(404, "no capture matches, so there is nothing to export");
  await view.storedRecord(firstCapture);
  async function* captures(first: Capture): AsyncIterable<Capture> {
    yield first;
    yield* selected;
  }

  if (!exportSlots.tryTake())
    throw new HttpError(503, `${MAX_CONCURRENT_EXPORTS} exports are under way; try again when one has ended`);
  try {
    await (format === "warc" ? sendAsWarc : sendAsWacz)(context, captures(firstCapture));
  } catch (error) {
    // The writer reports a client that has gone as a failure to write.
    throwIfClientLeft(exchange);
    throw error;
  } finally {
    exportSlots.release();
  }
}
