// Finds and deletes what killed processes have left under a collection's prefix.
import { mapConcurrently } from "../../runtime/concurrency.js";
import { splitS3 } from "../../storage/s3/address.js";
import { deleteObject, deletePrefix, listObjects } from "../../storage/s3/objects.js";
import { requestS3 } from "../../storage/s3/request.js";
import { S3Error } from "../../storage/s3/error.js";
import { readXml } from "../../storage/s3/xml.js";
import { collectionExists, type Manifest, type ManifestLog } from "./manifest.js";

/** The folders of an era. A drop deletes nothing else, because other objects under the prefix are not the store's. */
const ERA_FOLDERS = ["files", "runs", "text"];
/** Matches the keys that a draft gives to its copies and runs. */
const DRAFT_KEY = /\/files\/\d+-[\da-f]{32}\/|\/runs\/[\da-f-]{36,}\//;
const TEXT_KEY = /\/text\/[\da-f-]{36}\.sqlite$/;

/** A multipart upload that has begun. Its parts are stored and charged for, but no listing of objects shows them. */
interface OpenUpload {
  readonly url: string;
  readonly id: string;
}

/** Not every server, and not all keys, can list or abort uploads. A bucket's lifecycle rule then has to end them. */
function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof S3Error)) throw error;
  return undefined;
}

async function listUploads(prefix: string): Promise<OpenUpload[]> {
  const { bucket, key } = splitS3(prefix);
  const uploads: OpenUpload[] = [];
  let markers = {};
  for (;;) {
    const query = { uploads: "", prefix: key, ...markers };
    const page = await requestS3(`s3://${bucket}`, { query }, readXml).catch(ignoreRefusal);
    for (const upload of page?.all("Upload") ?? [])
      uploads.push({ url: `s3://${bucket}/${upload.text("Key")!}`, id: upload.text("UploadId")! });
    if (page?.text("IsTruncated") !== "true" || !page.text("NextKeyMarker")) break;
    markers = {
      "key-marker": page.text("NextKeyMarker"),
      "upload-id-marker": page.text("NextUploadIdMarker"),
    };
  }
  return uploads.filter(({ url }) => url.startsWith(prefix) && (DRAFT_KEY.test(url) || TEXT_KEY.test(url)));
}

async function abortUpload({ url, id }: OpenUpload): Promise<void> {
  await requestS3(url, { method: "DELETE", query: { uploadId: id } }, readXml).catch(ignoreRefusal);
}

async function listAll(prefix: string, options?: { readonly folders: boolean }): Promise<string[]> {
  const urls: string[] = [];
  for await (const url of listObjects(prefix, options)) urls.push(url);
  return urls;
}

/** Whether a drop was cut short, or an ingest that never published has uploaded something. */
export async function hasLeftovers(manifests: ManifestLog): Promise<boolean> {
  const latest = await manifests.latest();
  // A drop deletes the older manifests last.
  const manifestUrls = await listAll(`${manifests.prefix}manifests/`);
  if (latest.version > 0 && manifestUrls.length > 1) return true;
  const eraPrefix = `${manifests.prefix}${latest.era}/`;
  for (const folder of ["files", "runs"]) {
    for await (const url of listObjects(`${eraPrefix}${folder}/`, { limit: 1 })) {
      if (DRAFT_KEY.test(url)) return true;
      break;
    }
  }
  if ((await listUploads(eraPrefix)).length > 0) return true;
  // The first drop of a collection that was never published has no older manifest to show that it was cut short.
  return latest.version === 1 && (await listAll(`${manifests.prefix}0/`)).some((url) => DRAFT_KEY.test(url));
}

/** Deletes the eras and manifests of a collection up to a version. */
export async function deleteUpTo(manifests: ManifestLog, version: number): Promise<void> {
  const isOld = (url: string): boolean => parseInt(url.slice(manifests.prefix.length), 10) <= version;
  const uploads = await listUploads(manifests.prefix);
  await mapConcurrently(
    uploads.filter(({ url }) => isOld(url)),
    abortUpload,
  );
  for (const url of await listAll(manifests.prefix, { folders: true })) {
    if (!/\/\d+\/$/.test(url) || !isOld(url)) continue;
    for (const folder of ERA_FOLDERS) await deletePrefix(`${url}${folder}/`);
  }
  // The names count down, so the older manifests sort last.
  const manifestUrls = await listAll(`${manifests.prefix}manifests/`);
  await mapConcurrently(
    manifestUrls.filter((url) => url >= manifests.urlOf(version)),
    deleteObject,
  );
}

/** Returns those of the URLs of runs and text indexes that a manifest does not name. */
function unnamedIn(manifest: Manifest, prefix: string, urls: readonly string[]): string[] {
  const named = new Set([
    manifest.text,
    ...manifest.runs.map(({ id }) => id),
    ...manifest.retired.map(([id]) => id),
  ]);
  return urls.filter((url) => !named.has(url.slice(prefix.length)));
}

/**
 * Deletes the text indexes that nobody uses, and the runs and uploads of earlier attempts at the same work.
 *
 * They may instead belong to a process that is about to publish them. So the count of sweeps is raised first, which
 * makes such a process write them again.
 */
export async function sweep(manifests: ManifestLog, workId: string): Promise<void> {
  const { prefix } = manifests;
  const before = await manifests.latest();
  if (!collectionExists(before)) return;
  const eraPrefix = `${prefix}${before.era}/`;
  const runsPrefix = `${eraPrefix}runs/${workId}-`;
  const [runs, texts, allUploads] = await Promise.all([
    listAll(runsPrefix, { folders: true }),
    listAll(`${eraPrefix}text/`),
    listUploads(eraPrefix),
  ]);
  const objects = [...runs, ...texts.filter((url) => TEXT_KEY.test(url))];
  const copies = new Set(before.files.map(({ object }) => object && prefix + object));
  const uploads = allUploads.filter(
    ({ url }) => copies.has(url) || url.startsWith(runsPrefix) || TEXT_KEY.test(url),
  );
  if (unnamedIn(before, prefix, objects).length === 0 && uploads.length === 0) return;

  const replaced = await manifests.publish(async (latest) =>
    latest.era === before.era ? { ...latest, sweeps: (latest.sweeps ?? 0) + 1 } : undefined,
  );
  if (!replaced) return;
  await mapConcurrently(uploads, abortUpload);
  for (const url of unnamedIn(replaced, prefix, objects))
    await (url.endsWith("/") ? deletePrefix(url) : deleteObject(url));
}

/** Deletes the copies that some work took out of the collection, and then forgets that the work had begun. */
export async function forgetWork(manifests: ManifestLog, workId: string): Promise<void> {
  await manifests.publish(async (latest) => {
    const { [workId]: objects, ...unfinished } = latest.unfinished ?? {};
    if (!objects) return undefined;
    await deleteUnusedCopies(manifests.prefix, objects, latest);
    return { ...latest, unfinished };
  });
}

/** Deletes those of some copies, given by their keys, that a manifest does not use. */
export async function deleteUnusedCopies(
  prefix: string,
  objects: readonly string[],
  manifest: Manifest,
): Promise<void> {
  const usedUrls = new Set(manifest.files.map(({ path, object }) => path ?? prefix + object!));
  const urls = new Set(objects.map((object) => prefix + object));
  await mapConcurrently(
    [...urls].filter((url) => !usedUrls.has(url)),
    deleteObject,
  );
}
