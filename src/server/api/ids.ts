// The opaque strings by which clients refer to captures: ids, which name a capture, and cursors, which continue a list.
import { HttpError } from "../../replay/http.js";
import { type Memento, openMemento } from "../../replay/lookup/memento.js";
import { isHttpUrl } from "../../replay/urls.js";
import type { Capture } from "../../store/capture.js";
import type { TextCapture } from "../../store/text/results.js";
import type { CollectionContext } from "../context.js";
import type { CaptureItem } from "./answers.js";

/** What both kinds of string hold besides a name, which is the URL in an id and the key in a cursor. */
type TimeAndLocation = Pick<Capture, "timestamp" | "file" | "offset">;

/** A position in the order of the index. */
export type IndexCursor = TimeAndLocation & Pick<Capture, "key">;

function encode(name: string, { timestamp, file, offset }: TimeAndLocation): string {
  return Buffer.from(JSON.stringify([name, timestamp, file, offset])).toString("base64url");
}

function parseJsonArray(text: string): unknown[] {
  try {
    const value: unknown = JSON.parse(text);
    return Array.isArray(value) ? value : [];
  } catch {
    return [];
  }
}

/** `parameter` is the name of the query parameter that had the text, for the error message. */
function decode(text: string, parameter: string): TimeAndLocation & { name: string } {
  const [name, timestamp, file, offset] = parseJsonArray(Buffer.from(text, "base64url").toString());
  const isValid =
    typeof name === "string" &&
    typeof timestamp === "string" &&
    /^\d{14}$/.test(timestamp) &&
    typeof file === "string" &&
    Number.isSafeInteger(offset);
  if (!isValid) throw new HttpError(400, `the parameter ${parameter} is not one that this server gave`);
  return { name, timestamp, file, offset: offset as number };
}

export function idOf(capture: TextCapture): string {
  return encode(capture.url, capture);
}

/** The cursor that continues a list after this capture. */
export function cursorAfter(capture: Capture): string {
  return encode(capture.key, capture);
}

/** Decodes the value of a query parameter that is a cursor. `undefined` if the parameter is absent or empty. */
export function parseCursor(text: string | null | undefined, parameter: string): IndexCursor | undefined {
  if (!text) return undefined;
  const { name, ...timeAndLocation } = decode(text, parameter);
  return { key: name, ...timeAndLocation };
}

/** A capture as the API shows it. */
export function itemOf(capture: Capture): CaptureItem {
  const { timestamp, url, mime, status, digest, file, offset, length, requestHash } = capture;
  const hasLink = requestHash === undefined && isHttpUrl(url);
  return { id: idOf(capture), timestamp, url, mime, status, digest, file, offset, length, hasLink };
}

/** The capture whose id is in a query parameter. */
export async function requestedCapture(
  { view, query }: CollectionContext,
  parameter = "id",
): Promise<Capture> {
  const { name, ...timeAndLocation } = decode(query.required(parameter), parameter);
  const capture = await view.captureAt({ url: name, ...timeAndLocation });
  if (!capture) throw new HttpError(404, `the collection ${view.name} has no such capture`);
  return capture;
}

/** Opens the capture whose id is in a query parameter. A 304 response stands for the capture that it confirms. */
export async function requestedMemento(context: CollectionContext, parameter = "id"): Promise<Memento> {
  const { view } = context;
  const capture = await requestedCapture(context, parameter);
  const confirmed = await view.confirmedBy(capture);
  const memento = await openMemento(view, confirmed ?? capture);
  if (!memento) throw new HttpError(404, "the capture is a revisit whose original is not in the collection");
  return memento;
}
