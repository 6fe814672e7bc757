// Checks a WACZ as a package: that it has its parts, that they match its manifest, and that its revisits have their
// originals. Signatures are not verified.
import { concat, MIB } from "../../message/bytes.js";
import { messageOf, WarcsmithError } from "../../message/error.js";
import { type Problem, quote, WarcError } from "../../message/problem.js";
import { nodeEnvironment } from "../../read/node/environment.js";
import { isArchivePath, isZip } from "../../read/parts.js";
import type { ReadOptions } from "../../read/reader.js";
import { storedInput } from "../../storage/input.js";
import type { WarcSource } from "../../storage/node/open.js";
import type { OpenZip, WaczPackage } from "../../storage/node/zip.js";
import type { ZipEntry } from "../../storage/node/zip-directory.js";
import { sourceChunks } from "../../storage/source.js";
import { Digest } from "../../warc/digest.js";
import { digestOf } from "../../warc/hashing.js";

/** A file as the manifest lists it. WACZ 1.1 gives `hash`. WACZ 1.0 gives `hashing`, the algorithm, and `stats`. */
interface ManifestResource {
  readonly path: string;
  readonly hash?: string;
  readonly hashing?: string;
  readonly stats?: { readonly hash: string };
}

type EntriesByPath = ReadonlyMap<string, ZipEntry>;

const MANIFEST = "datapackage.json";
const MANIFEST_DIGEST = "datapackage-digest.json";
const MAX_JSON_SIZE = 64 * MIB;
const ZIP_SIGNATURE_SIZE = 4;

/**
 * Yields what is wrong with a WACZ and with the packages in it. For a source that is not a ZIP file, it yields nothing.
 * With `hasRevisits`, it reads the archives once more, to look for the originals.
 */
export async function* checkWacz(
  source: WarcSource,
  hasRevisits: boolean,
  options: Omit<ReadOptions, "types">,
): AsyncIterable<Problem> {
  const opened = await nodeEnvironment.open(source, options);
  const start = storedInput(opened, 0, ZIP_SIGNATURE_SIZE);
  let zip: OpenZip | undefined;
  try {
    if (!isZip(await start.peek(0, ZIP_SIGNATURE_SIZE))) return;
    const { openZip } = await import("../../storage/node/zip.js");
    zip = await openZip(opened, start);
    for (const waczPackage of zip.packages) {
      for await (const detail of packageFaults(waczPackage))
        yield { code: "bad-wacz", file: waczPackage.name, offset: 0, detail };
    }
    if (!hasRevisits) return;
    const { revisitsWithoutOriginals } = await import("./missing-originals.js");
    yield* revisitsWithoutOriginals(
      zip.entries.filter(({ path }) => isArchivePath(path)),
      options,
    );
  } finally {
    zip?.close();
    await start.close();
    opened.close();
  }
}

async function* packageFaults({ files: entries, innerPackages }: WaczPackage): AsyncIterable<string> {
  const entriesByPath = new Map(entries.map((entry) => [entry.path, entry]));
  // A multi-WACZ has only other packages and a manifest.
  const isMulti =
    innerPackages.size > 0 &&
    entries.every((entry) => innerPackages.has(entry) || !isArchivePath(entry.path));
  if (!isMulti && !entries.some(({ path }) => path.startsWith("indexes/")))
    yield "there is no index under indexes/";
  for (const path of isMulti ? [MANIFEST] : [MANIFEST, "pages/pages.jsonl"]) {
    if (!entriesByPath.has(path)) yield `there is no ${path}`;
  }
  for (const entry of entries) {
    const { path, stored } = entry;
    const needsSeeking = isArchivePath(path) || innerPackages.has(entry) || path.endsWith(".gz");
    if (needsSeeking && !stored) yield `${quote(path)} is deflated, so replay cannot seek in it`;
  }
  if (!entriesByPath.has(MANIFEST)) return;
  try {
    yield* manifestFaults(entriesByPath);
  } catch (error) {
    if (error instanceof WarcError) throw error;
    yield `${MANIFEST}, its digest or a file that it lists is malformed: ${messageOf(error)}`;
  }
}

async function* manifestFaults(entries: EntriesByPath): AsyncIterable<string> {
  const hashes = await statedHashes(entries);
  for (const path of entries.keys()) {
    const isManifest = path === MANIFEST || path === MANIFEST_DIGEST;
    if (!isManifest && !hashes.has(path)) yield `${MANIFEST} does not list ${quote(path)}`;
  }
  for (const [path, hash] of hashes) {
    const entry = entries.get(path);
    const stated = Digest.parse(hash);
    if (!entry) yield `${quote(path)} is listed, but missing`;
    else if (!stated) yield `${MANIFEST} states no hash for ${quote(path)}`;
    else if (!(await hasDigest(entry, stated))) yield `${quote(path)} does not match its hash`;
  }
}

/** Returns the hash that the package states for each path. The manifest's own hash is in a separate file. */
async function statedHashes(entries: EntriesByPath): Promise<Map<string, string | undefined>> {
  const { resources } = await readJson<{ resources: ManifestResource[] }>(entries.get(MANIFEST)!);
  const hashes = new Map(resources.map((resource) => [resource.path, statedHash(resource)]));
  const digestEntry = entries.get(MANIFEST_DIGEST);
  if (digestEntry) hashes.set(MANIFEST, (await readJson<{ hash: string }>(digestEntry)).hash);
  return hashes;
}

function statedHash({ hash, hashing, stats }: ManifestResource): string | undefined {
  // Some of Browsertrix's downloads give a SHA-256 without the name of the algorithm.
  if (hash !== undefined && /^[\da-f]{64}$/i.test(hash)) return `sha256:${hash}`;
  return hash ?? (stats && `${hashing}:${stats.hash}`);
}

async function hasDigest(entry: ZipEntry, stated: Digest): Promise<boolean> {
  const chunks = sourceChunks(await entry.open(), 0, Infinity);
  const actual = await digestOf(chunks, stated.algorithm, nodeEnvironment.platform);
  return actual?.equals(stated) ?? false;
}

async function readJson<T>(entry: ZipEntry): Promise<T> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of sourceChunks(await entry.open(), 0, Infinity)) {
    size += chunk.length;
    if (size > MAX_JSON_SIZE)
      throw new WarcsmithError("limit-exceeded", `it is over the limit of ${MAX_JSON_SIZE / MIB} MiB`);
    chunks.push(chunk);
  }
  return JSON.parse(new TextDecoder().decode(concat(chunks))) as T;
}
