import { objectSource } from "../../storage/s3/objects.js";
import { S3Error } from "../../storage/s3/request.js";
import { unreadable } from "../../storage/input.js";
import type { StreamSource } from "../../storage/source.js";
import type { StoredFile } from "../backend.js";
import { fileChanged } from "../checksum.js";

/** A collection's file in S3, or an archive in it. One that was indexed in place has to have the ETag that it had then. */
export function openObject(url: string, file: StoredFile, entry: string | undefined): StreamSource {
  const source = objectSource(url, {
    etag: file.path === undefined ? undefined : file.stamp.slice(file.stamp.indexOf("@") + 1),
  });
  const [start, size] = entry === undefined ? [0, file.size] : file.entries![entry]!;
  const explain = (error: unknown): never => {
    const status = error instanceof S3Error && error.status;
    throw status === 404 || status === 412
      ? fileChanged(url, status === 404 ? "is gone" : "has changed since it was ingested")
      : unreadable(url, 0, error);
  };
  return {
    ...source,
    name: entry ? `${url}#${entry}` : url,
    async size() {
      if ((await source.size!().catch(explain)) !== file.size)
        throw fileChanged(url, "has changed since it was ingested");
      return size;
    },
    async *chunks(from, to) {
      try {
        yield* source.chunks(start + from, start + Math.min(to, size));
      } catch (error) {
        explain(error);
      }
    },
  };
}
