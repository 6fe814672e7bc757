import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { ZipFile } from "yazl";
import { type LocalSource, sourceChunks } from "../../storage/source.js";
import { utf8 } from "../../message/bytes.js";
import { VERSION } from "../../runtime/version.js";
import type { Sink } from "../../write/sink.js";

/** What a package says about itself. */
export interface WaczMetadata {
  readonly title?: string | undefined;
  readonly description?: string | undefined;
  /** The page that a viewer opens first. */
  readonly mainPageUrl?: string | undefined;
}

const sha256 = (bytes: Uint8Array): string => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;

/** Writes a WACZ 1.1.1: some files by their paths, and the data package that lists them. */
export async function writePackage(
  files: ReadonlyMap<string, LocalSource>,
  metadata: WaczMetadata,
  output: Sink,
): Promise<void> {
  const zip = new ZipFile();
  const stream = zip.outputStream as Readable;
  const resources: object[] = [];
  const fail = (error: Error): void => void stream.destroy(error);
  const add = (
    path: string,
    compress: boolean,
    size: number | undefined,
    chunks: () => AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  ): void =>
    zip.addReadStreamLazy(path, { compress, ...(size !== undefined && { size }) }, (ready) =>
      ready(null, Readable.from(chunks(), { objectMode: false }).on("error", fail)),
    );
  zip.on("error", fail);

  for (const [path, source] of files) {
    // Replay seeks in archives and compressed indexes, so those are stored as they are.
    add(path, /\.(?:jsonl|idx)$/.test(path), source.size, async function* () {
      const hash = createHash("sha256");
      for await (const chunk of sourceChunks(source, 0, source.size)) {
        hash.update(chunk);
        yield chunk;
      }
      resources.push({
        name: path.split("/").at(-1),
        path,
        hash: `sha256:${hash.digest("hex")}`,
        bytes: source.size,
      });
    });
  }
  // Entries are read one after another, so every hash is known by the time these two are.
  let manifest: Uint8Array;
  const { title, description, mainPageUrl } = metadata;
  const about = { profile: "data-package", wacz_version: "1.1.1", title, description, mainPageUrl };
  const made = { created: new Date().toISOString().replace(/\.\d+/, ""), software: `warcsmith ${VERSION}` };
  add("datapackage.json", true, undefined, () => [
    (manifest = utf8(JSON.stringify({ ...about, ...made, resources }, null, 2))),
  ]);
  add("datapackage-digest.json", true, undefined, () => [
    utf8(JSON.stringify({ path: "datapackage.json", hash: sha256(manifest) }, null, 2)),
  ]);
  zip.end();
  for await (const chunk of stream) await output.write(chunk as Buffer);
}
