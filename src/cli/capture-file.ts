// The file of a recording. Its final name is chosen only at the end, when it is known how the recording went.
import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { copyTo } from "../storage/node/files.js";
import { OutputRefused } from "../storage/node/output-path.js";
import { PendingFile, renameDurably } from "../storage/node/pending-file.js";
import { isS3Prefix, isS3Url } from "../storage/s3/address.js";
import { Upload } from "../storage/s3/upload.js";
import { compressionOf, createWarcProtectingInputs } from "../write/node/create-warc.js";
import { captureName, partialName } from "../write/node/names.js";
import { withoutRenaming } from "../write/node/outputs.js";
import type { Sink } from "../write/sink.js";
import type { WarcWriter } from "../write/writer.js";
import { makeTemporaryFolder } from "../storage/node/temporary-folder.js";

/** A recording for S3 is made in a local file, because an upload that fails keeps nothing and cannot be renamed. */
export class CaptureFile {
  readonly writer: WarcWriter;
  readonly #output: string;
  readonly #file: PendingFile;

  /** Refuses an output that exists, unless `overwrite` is set. */
  static async open(output: string, overwrite: boolean | undefined): Promise<CaptureFile> {
    compressionOf(output); // Throws for a compression that cannot be written.
    if (!isS3Url(output)) return new CaptureFile(output, new PendingFile(output, { overwrite }));
    if (isS3Prefix(output)) throw new OutputRefused(`${output} is a prefix; name an object`);
    if ((await exists(output)) && !overwrite)
      throw new OutputRefused(`${output} already exists`, "output-exists");
    const folder = makeTemporaryFolder();
    return new CaptureFile(output, new PendingFile(join(folder, basename(output)), {}));
  }

  private constructor(output: string, file: PendingFile) {
    this.#output = output;
    this.#file = file;
    const openSink = (): Sink => withoutRenaming(file);
    this.writer = createWarcProtectingInputs(output, { warcinfo: {} }, [], { openSink });
  }

  /** Where the records are until `keep` has succeeded. It is `undefined` for a pipe or a device. */
  get temporaryPath(): string | undefined {
    return this.#file.temporaryPath;
  }

  /** Whether some other file has the output's name. */
  async isNameTaken(): Promise<boolean> {
    return this.temporaryPath !== undefined && exists(this.#output);
  }

  /** Completes the file, and returns its name. That is a partial name if the output exists and may not be replaced. */
  async keep(mayReplace: boolean): Promise<string> {
    await this.writer.close();
    const { temporaryPath } = this;
    if (temporaryPath === undefined) return this.#output;
    if (isS3Url(this.#output)) return this.#upload(temporaryPath, mayReplace);
    const name = captureName(this.#output, mayReplace);
    await renameDurably(temporaryPath, name);
    return name;
  }

  async discard(): Promise<void> {
    await this.writer.abort({ discard: true });
    if (isS3Url(this.#output)) rmSync(dirname(this.#file.name), { recursive: true });
  }

  async #upload(path: string, overwrite: boolean): Promise<string> {
    let url = this.#output;
    if (!overwrite) {
      for (let number = 1; await exists(url); number++) url = partialName(this.#output, number);
    }
    await copyTo(path, new Upload(url, { overwrite }));
    rmSync(dirname(path), { recursive: true });
    return url;
  }
}

async function exists(name: string): Promise<boolean> {
  if (!isS3Url(name)) return existsSync(name);
  const { outputExists } = await import("../storage/s3/objects.js");
  return outputExists(name);
}
