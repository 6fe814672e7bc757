// The API calls that answer with a file.
import { unescape } from "node:querystring";
import { payloadKind } from "../../content/payload-type.js";
import { contentOf } from "../../replay/entity.js";
import type { Memento } from "../../replay/lookup/memento.js";
import { sendEntity } from "../../replay/send-entity.js";
import type { CollectionContext } from "../context.js";
import { attachmentHeaders } from "./attachment.js";
import { requestedMemento } from "./ids.js";
import { isBrowserImage } from "./preview.js";

/** The last segment of the URL's path, with an extension added for an HTML page. */
function fileNameOf({ capture, type }: Memento): string {
  const path = capture.url.replace(/^\w+:\/\/[^/]*|[?#].*/gs, "");
  const name = unescape(path.split("/").at(-1)!) || "index";
  return payloadKind(type) === "html" && !/\.html?$/i.test(name) ? `${name}.html` : name;
}

/** Sends a decoded payload, always as a download. An `img` element can still show it, and runs no script in it. */
export async function payload(context: CollectionContext): Promise<void> {
  const memento = await requestedMemento(context);
  const type = memento.type?.essence;
  const safeType = isBrowserImage(type) ? type! : "application/octet-stream";
  await sendEntity(
    context.exchange,
    200,
    attachmentHeaders(safeType, fileNameOf(memento)),
    await contentOf(memento),
  );
}

// These two need the WARC writer, which is loaded on first use so that the server starts sooner.

export async function recordFile(context: CollectionContext): Promise<void> {
  const { sendRecord } = await import("./export.js");
  await sendRecord(context);
}

export async function exportCaptures(context: CollectionContext): Promise<void> {
  const { sendExport } = await import("./export.js");
  await sendExport(context);
}
