import { unreadable } from "../../storage/input.js";
import { objectSource } from "../../storage/s3/objects.js";
import { S3Error } from "../../storage/s3/error.js";
import type { StreamSource } from "../../storage/source.js";
import type { StoredFile } from "../backend.js";
import { fileChanged } from "../checksum.js";

const CHANGED = "has changed since it was ingested";

function readFailure(url: string, cause: unknown): unknown {
  const status = cause instanceof S3Error ? cause.status : undefined;
  if (status === 404) return fileChanged(url, "is gone");
  // S3 answers 412 when the object no longer has the ETag that was asked for.
  if (status === 412) return fileChanged(url, CHANGED);
  return unreadable(url, 0, cause);
}

/** Opens a collection's file in S3, or an archive in it. A file that was indexed in place must still have its ETag. */
export function openObject(url: string, file: StoredFile, entry: string | undefined): StreamSource {
  // An object's stamp is SIZE@ETAG.
  const etag = file.path === undefined ? undefined : file.stamp.slice(file.stamp.indexOf("@") + 1);
  const source = objectSource(url, { etag });
  const [start, size] = entry === undefined ? [0, file.size] : file.entries![entry]!;
  return {
    ...source,
    name: entry ? `${url}#${entry}` : url,
    async size() {
      const objectSize = await source.size!().catch((cause: unknown) => {
        throw readFailure(url, cause);
      });
      if (objectSize !== file.size) throw fileChanged(url, CHANGED);
      return size;
    },
    async *chunks(from, to) {
      try {
        yield* source.chunks(start + from, start + Math.min(to, size));
      } catch (cause) {
        throw readFailure(url, cause);
      }
    },
  };
}
