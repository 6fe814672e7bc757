import type { IndexLine } from "../../cdx/parse.js";
import { readIndex } from "../../cdx/read-index.js";
import type { WarcSource } from "../../storage/node/open.js";
import { flat } from "../../message/bytes.js";
import { WarcError } from "../../message/problem.js";
import { parseWarcDate } from "../../warc/date.js";
import type { Digest } from "../../warc/digest.js";
import { type Candidate, keyOf } from "./identity.js";

/** The record that a revisit will refer to. */
export interface Original {
  readonly id: string | undefined;
  readonly url: string;
  readonly date: string;
  /** As indexes know it. */
  readonly digest: string;
}

/** The originals among the inputs, by the SHA-256 of their payload. The least recently used are forgotten first. */
export class SeenOriginals {
  readonly #size: number;
  /** As JSON: one flat string takes a third of the memory of an object, and keeps no header alive. */
  readonly #bySha256 = new Map<string, string>();
  readonly #oldest = this.#bySha256.keys();
  readonly #indexed = new Set<string>();

  constructor(size: number) {
    this.#size = size;
  }

  find({ sha256 }: Candidate): Original | undefined {
    const key = keyOf(sha256);
    const packed = this.#bySha256.get(key);
    if (packed === undefined) return undefined;
    this.#bySha256.delete(key);
    this.#bySha256.set(key, packed);
    const [id, url, date, digest] = JSON.parse(packed) as [string | null, string, string, string];
    return { id: id ?? undefined, url, date, digest };
  }

  add({ record, url, date, sha256, indexed }: Candidate): void {
    const digest = flat(indexed.raw);
    // Replay finds originals by digest. If another payload has this one already, a revisit could get that payload.
    if (this.#size === 0 || this.#indexed.has(digest)) return;
    this.#indexed.add(digest);
    this.#bySha256.set(flat(keyOf(sha256)), JSON.stringify([record.id, url, date.toISOString(), digest]));
    if (this.#bySha256.size <= this.#size) return;
    const oldest = this.#oldest.next().value!;
    this.#indexed.delete((JSON.parse(this.#bySha256.get(oldest)!) as string[])[3]!);
    this.#bySha256.delete(oldest);
  }
}

/** Finds the earliest capture of a payload in some other collection. */
export type Lookup = (url: string, digests: readonly Digest[]) => Promise<Original | undefined>;

function toOriginal({ url, timestamp, digest }: IndexLine): Original | undefined {
  const date = parseWarcDate(timestamp.slice(0, 14))?.toISOString();
  return date === undefined
    ? undefined
    : {
        id: undefined,
        url: flat(url),
        date,
        digest: flat(digest!.raw.includes(":") ? digest!.raw : keyOf(digest!)),
      };
}

/** The earliest entry with a payload of its own, for each wanted digest. */
async function earliest(
  lines: AsyncIterable<IndexLine>,
  wanted: { has(key: string): boolean },
): Promise<Map<string, Original>> {
  const found = new Map<string, Original>();
  for await (const line of lines) {
    const key = line.digest && line.mime !== "warc/revisit" ? keyOf(line.digest) : "";
    const original = wanted.has(key) ? toOriginal(line) : undefined;
    const known = found.get(key);
    if (original && (!known || original.date < known.date)) found.set(flat(key), original);
  }
  return found;
}

const pick = (found: Map<string, Original>, digests: readonly Digest[]): Original | undefined =>
  digests.map((digest) => found.get(keyOf(digest))).find((original) => original);

/** Only the digests that the inputs have are kept, so the index may be of any size. */
export async function fileLookup(
  indexes: readonly WarcSource[],
  wanted: { has(key: string): boolean },
): Promise<Lookup> {
  async function* lines(): AsyncIterable<IndexLine> {
    for (const index of indexes) yield* readIndex(index);
  }
  const found = await earliest(lines(), wanted);
  return async (_, digests) => pick(found, digests);
}

/** Asks for the captures of each URL, as pywb, OutbackCDX and the Wayback Machine all understand it. */
export function serverLookup(server: string): Lookup {
  return async (url, digests) => {
    const query = new URL(server);
    query.searchParams.set("matchType", "exact");
    query.searchParams.set("url", url);
    try {
      return pick(await earliest(readIndex(query), new Set(digests.map(keyOf))), digests);
    } catch (error) {
      if (error instanceof WarcError && error.detail.endsWith("answered 404")) return undefined;
      // It is not the input that failed, so it must not be reported as such and passed over.
      throw error instanceof WarcError
        ? new Error(`the CDX server failed: ${error.message}`, { cause: error })
        : error;
    }
  };
}
