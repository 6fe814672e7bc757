// Downloads of records.
import { createReadStream, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Capture } from "../../store/capture.js";
import { writeExcerpt } from "../../store/excerpt.js";
import { WorkFolder } from "../../jobs/work-folder.js";
import { HttpError } from "../../replay/http.js";
import { buildWacz } from "../../tools/wacz/build.js";
import { createWarc, type WarcTarget } from "../../write/node/create-warc.js";
import type { WriteOptions } from "../../write/options.js";
import type { WarcWriter } from "../../write/writer.js";
import type { Call } from "./call.js";
import { selection } from "./captures.js";
import { attachment } from "./record.js";
import { searchFilters } from "./text.js";
import { storeTasks } from "../../store/tasks.js";

const MAX_AT_ONCE = 4;
let running = 0;

async function* found(call: Call, words: string): AsyncGenerator<Capture, void> {
  const path = await call.collection.textPath();
  for (let after: number | undefined = 0; path !== undefined && after !== undefined;) {
    const {
      captures,
      next,
    }: { captures: Parameters<Call["collection"]["captureAt"]>[0][]; next: number | undefined } =
      await call.workers.run(storeTasks.matches, path, words, searchFilters(call), after);
    for (const place of captures) {
      const capture = await call.collection.captureAt(place);
      if (capture) yield capture;
    }
    after = next;
  }
}

async function* listed(call: Call): AsyncGenerator<Capture, void> {
  const [span, test] = await selection(call);
  for await (const page of call.collection.pages(span)) yield* page.filter(test);
}

async function writing(
  target: WarcTarget,
  options: WriteOptions,
  work: (writer: WarcWriter) => Promise<unknown>,
): Promise<void> {
  const writer = createWarc(target, options);
  try {
    await work(writer);
    await writer.close();
  } catch (error) {
    await writer.abort({ discard: true });
    throw error;
  }
}

function start(
  { exchange: { response, policy } }: Call,
  type: string,
  name: string,
  more: string[] = [],
): void {
  response.writeHead(200, [
    "Content-Type",
    type,
    "X-Content-Type-Options",
    "nosniff",
    ...attachment(name),
    ...policy,
    ...more,
  ]);
}

export async function sendRecord(call: Call): Promise<void> {
  const capture = await call.capture();
  const record = await call.collection.storedRecord(capture);
  start(call, "application/warc", `${call.collection.name}-${capture.timestamp}.warc`);
  await writing(call.exchange.response, {}, (writer) => writer.write(record));
}

/** A failure part-way breaks the connection, so that a download never looks complete when it is not. */
export async function sendExport(call: Call): Promise<void> {
  const { collection, exchange } = call;
  const [format = "warc", words] = [call.optional("format"), call.optional("q")];
  if (format !== "warc" && format !== "wacz") throw new HttpError(400, "format must be warc or wacz");
  const chosen = words === undefined ? listed(call) : found(call, words);
  const first = await chosen.next();
  if (first.done) throw new HttpError(404, "no capture matches, so there is nothing to export");
  await collection.storedRecord(first.value);
  if (running === MAX_AT_ONCE)
    throw new HttpError(503, `${MAX_AT_ONCE} exports are under way; try again when one has ended`);
  const left = new AbortController();
  exchange.response.once("close", () => left.abort(new HttpError(400, "the download was cancelled")));
  async function* captures(): AsyncIterable<Capture> {
    for (let step = first; !step.done; step = await chosen.next()) {
      left.signal.throwIfAborted();
      yield step.value;
    }
  }
  const description = `An excerpt of the collection ${collection.name}`;
  const write = (target: WarcTarget): Promise<void> =>
    writing(target, { compression: "gzip", warcinfo: { description } }, (writer) =>
      writeExcerpt(collection, captures(), writer),
    );
  const work = format === "wacz" ? WorkFolder.temporary() : undefined;
  running++;
  try {
    if (!work) {
      start(call, "application/gzip", `${collection.name}.warc.gz`);
      return await write(exchange.response);
    }
    const warc = work.locate(`${collection.name}.warc.gz`);
    const wacz = work.locate("export.wacz");
    await write(warc);
    await buildWacz(warc, wacz, { title: description, signal: left.signal });
    start(call, "application/wacz", `${collection.name}.wacz`, [
      "Content-Length",
      String(statSync(wacz).size),
    ]);
    return await pipeline(createReadStream(wacz), exchange.response);
  } finally {
    running--;
    await work?.remove();
  }
}
