import { storedInput } from "../../storage/input.js";
import { nodeEnvironment } from "../../read/node/environment.js";
import type { WarcSource } from "../../storage/node/open.js";
import type { ZipEntry } from "../../storage/node/zip.js";
import { isArchivePath, isZip } from "../../read/parts.js";
import type { ReadOptions } from "../../read/reader.js";
import { sourceChunks } from "../../storage/source.js";
import { concat, MIB } from "../../message/bytes.js";
import { type Problem, quote, WarcError } from "../../message/problem.js";
import { messageOf } from "../../message/error.js";
import { Digest } from "../../warc/digest.js";
import { digestOf } from "../../warc/hashing.js";

/** WACZ 1.0 has the hash in `hashing` and `stats`. */
interface Resource {
  readonly path: string;
  readonly hash?: string;
  readonly hashing?: string;
  readonly stats?: { readonly hash: string };
}

const MAX_MANIFEST = 64 * MIB;
const MANIFEST = "datapackage.json";
const MANIFEST_DIGEST = "datapackage-digest.json";

/** What is wrong with a WACZ as a package. For any other source, nothing. Signatures are not verified. */
export async function* checkWacz(given: WarcSource, options: ReadOptions): AsyncIterable<Problem> {
  const source = await nodeEnvironment.open(given, options);
  const head = storedInput(source, 0, 4);
  try {
    if (!isZip(await head.peek(0, 4))) return;
    const zip = await (await import("../../storage/node/zip.js")).openZip(source, head);
    for await (const detail of complaints(zip.entries))
      yield { code: "bad-wacz", file: source.name, offset: 0, detail };
  } finally {
    await head.close();
    source.close();
  }
}

async function* complaints(entries: readonly ZipEntry[]): AsyncIterable<string> {
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));
  if (!entries.some(({ path }) => path.startsWith("indexes/"))) yield "there is no index under indexes/";
  for (const path of [MANIFEST, "pages/pages.jsonl"]) if (!byPath.has(path)) yield `there is no ${path}`;
  for (const { path, stored } of entries) {
    if (!stored && (isArchivePath(path) || path.endsWith(".gz")))
      yield `${quote(path)} is deflated, so replay cannot seek in it`;
  }
  if (!byPath.has(MANIFEST)) return;

  try {
    const { resources } = (await jsonOf(byPath.get(MANIFEST)!)) as { resources: Resource[] };
    const hashes = new Map(
      resources.map(({ path, hash, hashing, stats }) => [
        path,
        hash ?? (stats && `${hashing}:${stats.hash}`),
      ]),
    );
    const signature = byPath.has(MANIFEST_DIGEST)
      ? ((await jsonOf(byPath.get(MANIFEST_DIGEST)!)) as { hash: string })
      : undefined;
    if (signature) hashes.set(MANIFEST, signature.hash);
    for (const { path } of entries) {
      if (!hashes.has(path) && path !== MANIFEST && path !== MANIFEST_DIGEST)
        yield `${MANIFEST} does not list ${quote(path)}`;
    }
    for (const [path, hash] of hashes) {
      const entry = byPath.get(path);
      const stated = Digest.parse(hash);
      const actual =
        entry &&
        stated &&
        (await digestOf(
          sourceChunks(await entry.open(), 0, Infinity),
          stated.algorithm,
          nodeEnvironment.platform,
        ));
      if (entry && !stated) yield `${MANIFEST} states no hash for ${quote(path)}`;
      else if (!actual?.equals(stated!))
        yield entry ? `${quote(path)} does not match its hash` : `${quote(path)} is listed, but missing`;
    }
  } catch (error) {
    if (error instanceof WarcError) throw error;
    yield `${MANIFEST}, its digest or a file that it lists is malformed: ${messageOf(error)}`;
  }
}

async function jsonOf(entry: ZipEntry): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of sourceChunks(await entry.open(), 0, Infinity)) {
    if ((size += chunk.length) > MAX_MANIFEST) throw new Error("it is over the limit of 64 MiB");
    chunks.push(chunk);
  }
  return JSON.parse(new TextDecoder().decode(concat(chunks)));
}
