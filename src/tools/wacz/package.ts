// Writes the ZIP file of a WACZ, with the manifest that lists and hashes its files.
import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { ZipFile } from "yazl";
import { utf8 } from "../../message/bytes.js";
import { VERSION } from "../../runtime/version.js";
import { sourceChunks } from "../../storage/source.js";
import type { Sink } from "../../write/sink.js";
import type { PackageFile } from "./archives.js";

/** What a WACZ says about itself. */
export interface WaczMetadata {
  /** The collection's title. */
  readonly title?: string | undefined;
  /** The collection's description. */
  readonly description?: string | undefined;
  /** The URL of the page that a viewer opens first. */
  readonly mainPageUrl?: string | undefined;
}

/** A file as the manifest lists it. */
interface PackedFile {
  readonly name: string;
  readonly path: string;
  readonly hash: string;
  readonly bytes: number;
}

/** Writes a WACZ 1.1.1 that holds `files`, each under its path. */
export async function writePackage(
  files: ReadonlyMap<string, PackageFile>,
  metadata: WaczMetadata,
  output: Sink,
): Promise<void> {
  const zip = new ZipFile();
  const zipStream = zip.outputStream as Readable;
  const abort = (error: Error): void => {
    zipStream.destroy(error);
  };
  zip.on("error", abort);
  let currentEntry: Readable | undefined;

  /** Adds an entry. The library calls `read` only when it has written all the entries before this one. */
  function addEntry(
    path: string,
    options: { compress: boolean; size?: number },
    read: () => AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  ): void {
    zip.addReadStreamLazy(path, options, (deliver) => {
      currentEntry = Readable.from(read(), { objectMode: false }).on("error", abort);
      deliver(null, currentEntry);
    });
  }

  const packedFiles: PackedFile[] = [];
  for (const [path, file] of files) {
    // Replay seeks in the archives and in the compressed index, so only the text files are deflated.
    const compress = /\.(?:jsonl|idx)$/.test(path);
    addEntry(path, { compress, size: file.size }, () => readAndList(path, file, packedFiles));
  }
  let manifest: Uint8Array;
  addEntry("datapackage.json", { compress: true }, () => {
    manifest = manifestOf(metadata, packedFiles);
    return [manifest];
  });
  addEntry("datapackage-digest.json", { compress: true }, () => [digestFileOf(manifest)]);
  zip.end();
  try {
    for await (const chunk of zipStream) await output.write(chunk as Buffer);
  } finally {
    // If the output failed, this closes the file that was being read.
    currentEntry?.destroy();
  }
}

/** Yields a file's bytes, and then adds the file with its hash to `packedFiles`. */
async function* readAndList(
  path: string,
  file: PackageFile,
  packedFiles: PackedFile[],
): AsyncIterable<Uint8Array> {
  const hash = createHash("sha256");
  const source = file.open();
  try {
    for await (const chunk of sourceChunks(source, 0, file.size)) {
      hash.update(chunk);
      yield chunk;
    }
  } finally {
    source.close();
  }
  const name = path.split("/").at(-1)!;
  packedFiles.push({ name, path, hash: `sha256:${hash.digest("hex")}`, bytes: file.size });
}

function manifestOf({ title, description, mainPageUrl }: WaczMetadata, resources: PackedFile[]): Uint8Array {
  return jsonFile({
    profile: "data-package",
    wacz_version: "1.1.1",
    title,
    description,
    mainPageUrl,
    created: new Date().toISOString().replace(/\.\d+/, ""),
    software: `warcsmith ${VERSION}`,
    resources,
  });
}

function digestFileOf(manifest: Uint8Array): Uint8Array {
  const hash = `sha256:${createHash("sha256").update(manifest).digest("hex")}`;
  return jsonFile({ path: "datapackage.json", hash });
}

function jsonFile(value: object): Uint8Array {
  return utf8(JSON.stringify(value, null, 2));
}
