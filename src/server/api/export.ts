// Sends records as WARC and WACZ files.
import { createReadStream, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { WorkFolder } from "../../jobs/work-folder.js";
import { type Exchange, HttpError } from "../../replay/http.js";
import type { HeaderList } from "../../replay/rewrite/headers.js";
import type { Capture } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import { buildWacz } from "../../tools/wacz/build.js";
import { createWarc, type WarcTarget } from "../../write/node/create-warc.js";
import type { WriteOptions } from "../../write/options.js";
import type { WarcWriter } from "../../write/writer.js";
import type { CollectionContext } from "../context.js";
import { attachmentHeaders } from "./attachment.js";
import { requestedCapture } from "./ids.js";
import { selectionOf } from "./selection.js";
import { searchFiltersOf } from "./text.js";

const MAX_CONCURRENT_EXPORTS = 4;
let runningExports = 0;

function startDownload({ response, policy }: Exchange, headers: HeaderList): void {
  response.writeHead(200, [...headers, ...policy]);
}

/** Writes a WARC file, and discards it if writing fails. */
async function writeWarc(
  target: WarcTarget,
  options: WriteOptions,
  writeRecords: (writer: WarcWriter) => Promise<unknown>,
): Promise<void> {
  const writer = createWarc(target, options);
  try {
    await writeRecords(writer);
    await writer.close();
  } catch (error) {
    await writer.abort({ discard: true });
    throw error;
  }
}

/** Sends one record, uncompressed. */
export async function sendRecord(context: CollectionContext): Promise<void> {
  const { view, exchange } = context;
  const capture = await requestedCapture(context);
  const record = await view.storedRecord(capture);
  startDownload(exchange, attachmentHeaders("application/warc", `${view.name}-${capture.timestamp}.warc`));
  await writeWarc(exchange.response, {}, (writer) => writer.write(record));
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

function writeExcerpt(
  target: WarcTarget,
  view: CollectionView,
  captures: AsyncIterable<Capture>,
): Promise<void> {
  const options = { compression: "gzip", warcinfo: { description: descriptionOf(view) } } as const;
  return writeWarc(target, options, (writer) => view.writeExcerpt(captures, writer));
}

async function sendAsWarc(
  { view, exchange }: CollectionContext,
  captures: AsyncIterable<Capture>,
): Promise<void> {
  startDownload(exchange, attachmentHeaders("application/gzip", `${view.name}.warc.gz`));
  await writeExcerpt(exchange.response, view, captures);
}

/** A WACZ is built from a finished WARC file, so both are written to a temporary folder first. */
async function sendAsWacz(
  { view, exchange }: CollectionContext,
  captures: AsyncIterable<Capture>,
  signal: AbortSignal,
): Promise<void> {
  const folder = WorkFolder.temporary();
  try {
    const warcPath = folder.locate(`${view.name}.warc.gz`);
    const waczPath = folder.locate("export.wacz");
    await writeExcerpt(warcPath, view, captures);
    await buildWacz(warcPath, waczPath, { title: descriptionOf(view), signal });
    const headers = attachmentHeaders("application/wacz", `${view.name}.wacz`);
    startDownload(exchange, [...headers, "Content-Length", String(statSync(waczPath).size)]);
    await pipeline(createReadStream(waczPath), exchange.response);
  } finally {
    await folder.remove();
  }
}

/** Sends an archive of some captures. A failure part-way breaks the connection, so the download cannot look complete. */
export async function sendExport(context: CollectionContext): Promise<void> {
  const { view, exchange, query } = context;
  const format = query.optional("format") ?? "warc";
  if (format !== "warc" && format !== "wacz") throw new HttpError(400, "format must be warc or wacz");

  // The first record is read before the response starts, so that an empty or unreadable selection gets an error status.
  const selected = capturesToExport(context);
  const { value: firstCapture } = await selected.next();
  if (!firstCapture) throw new HttpError(404, "no capture matches, so there is nothing to export");
  await view.storedRecord(firstCapture);
  if (runningExports === MAX_CONCURRENT_EXPORTS)
    throw new HttpError(503, `${MAX_CONCURRENT_EXPORTS} exports are under way; try again when one has ended`);

  const cancellation = new AbortController();
  exchange.response.once("close", () => cancellation.abort(new HttpError(400, "the download was cancelled")));
  async function* untilCancelled(first: Capture): AsyncIterable<Capture> {
    yield first;
    for await (const capture of selected) {
      cancellation.signal.throwIfAborted();
      yield capture;
    }
  }

  runningExports++;
  try {
    if (format === "warc") await sendAsWarc(context, untilCancelled(firstCapture));
    else await sendAsWacz(context, untilCancelled(firstCapture), cancellation.signal);
  } finally {
    runningExports--;
  }
}
