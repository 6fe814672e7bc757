import type { Collection } from "../store/collection.js";
import type { View } from "../message/body.js";
import { firstBytes, MIB, startsWith } from "../message/bytes.js";
import { blockView } from "../warc/hashing.js";
import { type Memento, openMemento } from "./lookup/memento.js";
import { nearest } from "./lookup/nearest.js";

/** A body to send, of which any range can be read. */
export interface Entity {
  /** All of it, if it is small enough to hold. */
  readonly bytes?: Uint8Array | undefined;
  /** Its size, if that is known without reading it. */
  readonly size: number | undefined;
  chunks(from: number): AsyncIterable<Uint8Array>;
  /** The content coding that it is still in. */
  readonly coding?: string | undefined;
  /** Where the captured bytes that follow a position end, if only some ranges were captured. */
  reach?(from: number): number;
}

/** A body up to this size is read whole before its head is sent, so that damage in it gives an error status. */
const MAX_HELD = 2 * MIB;
/** A larger page, stylesheet or script is sent unrewritten. */
export const MAX_REWRITTEN: number = 64 * MIB;
const MAX_PIECES = 2000;

export function heldEntity(bytes: Uint8Array, coding?: string): Entity {
  return {
    bytes,
    coding,
    size: bytes.length,
    async *chunks(from) {
      yield bytes.subarray(from);
    },
  };
}

async function* skipping(chunks: AsyncIterable<Uint8Array>, count: number): AsyncIterable<Uint8Array> {
  let left = count;
  for await (const chunk of chunks) {
    if (left < chunk.length) yield chunk.subarray(Math.max(0, left));
    left -= chunk.length;
  }
}

async function viewEntity({ holder }: Memento, view: View, most: number, coding?: string): Promise<Entity> {
  const { block } = holder.parts;
  const { size } = view;
  if (size === undefined || size <= most) {
    const atHand = size !== undefined && block.peek(block.size).length >= block.size;
    const bytes = atHand
      ? block.peek(block.size).subarray(block.size - size)
      : await firstBytes(view.chunks(), most + 1);
    if (bytes.length <= most) return heldEntity(bytes, coding);
  }
  // A view with a size is the end of its block, in which a plain file can seek.
  return {
    size,
    coding,
    chunks: (from) =>
      size === undefined ? skipping(view.chunks(), from) : block.chunks(block.size - size + from),
  };
}

/** The body as a browser would see it. */
export function contentOf(memento: Memento, most: number = MAX_HELD): Promise<Entity> {
  return viewEntity(memento, memento.message?.contentView() ?? blockView(memento.holder), most);
}

/** The payload as archived, with its coding unless the crawler stored it decoded under the old header. */
export async function payloadOf(memento: Memento): Promise<Entity> {
  const { message, holder } = memento;
  const payload = message?.payloadView() ?? blockView(holder);
  const stated = message?.headers
    .tokens("Content-Encoding")
    .join(", ")
    .replace(/[^ -~]/g, "");
  if (!stated) return viewEntity(memento, payload, MAX_HELD);
  const [stored, decoded] = await Promise.all([
    firstBytes(payload.chunks(), 16),
    firstBytes(message!.contentView().chunks(), 16).catch(() => undefined),
  ]);
  const isStale = decoded !== undefined && startsWith(decoded, stored.subarray(0, 16));
  return viewEntity(memento, payload, MAX_HELD, isStale ? undefined : stated);
}

/** A file that was captured as 206 responses, put together from the nearest ones that agree on its size and tag. */
export async function assembled(collection: Collection, first: Memento): Promise<Entity | undefined> {
  const rangeOf = ({ headers }: Memento): number[] | undefined =>
    /^bytes (\d+)-(\d+)\/(\d+)$/i
      .exec(headers?.first("Content-Range") ?? "")
      ?.slice(1)
      .map(Number);
  const size = rangeOf(first)?.[2];
  if (size === undefined) return undefined;
  const pieces: { start: number; end: number; capture: Memento["capture"] }[] = [];
  const reach = (from: number): number =>
    pieces
      .toSorted((a, b) => a.start - b.start)
      .reduce((at, { start, end }) => (start <= at && at < end ? end : at), from);
  let seen = 0;
  for await (const capture of nearest(collection, first.capture.key, first.capture.timestamp)) {
    const memento = capture.status === 206 ? await openMemento(collection, capture) : undefined;
    const [start = 0, last = 0, total] = (memento && rangeOf(memento)) ?? [];
    if (total === size && memento!.headers!.first("ETag") === first.headers!.first("ETag")) {
      // A player often hangs up before the range that it asked for is over.
      pieces.push({
        start,
        end: Math.min(last + 1, start + (await sizeOf(await payloadOf(memento!)))),
        capture,
      });
    }
    if (++seen >= MAX_PIECES || reach(0) === size) break;
  }
  return {
    size,
    reach,
    async *chunks(from) {
      for (let at = from; at < size;) {
        const piece = pieces.find(({ start, end }) => start <= at && at < end);
        if (!piece) return;
        for await (const chunk of (await payloadOf((await openMemento(collection, piece.capture))!)).chunks(
          at - piece.start,
        )) {
          yield chunk.subarray(0, Math.max(0, piece.end - at));
          at += chunk.length;
        }
        at = piece.end;
      }
    },
  };
}

export async function sizeOf(entity: Entity): Promise<number> {
  let size = 0;
  if (entity.size === undefined) for await (const chunk of entity.chunks(0)) size += chunk.length;
  return entity.size ?? size;
}
