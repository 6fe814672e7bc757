// Writes an output to S3: in one request if it is small, and as a multipart upload otherwise.
import { concat, MIB } from "../../message/bytes.js";
import { OutputRefused } from "../node/output-path.js";
import { type PendingFileOptions, interruptCleanups } from "../node/pending-file.js";
import { isS3Prefix } from "./address.js";
import type { MultipartUpload } from "./multipart.js";

const FIRST_PART_SIZE = 8 * MIB;
const PARTS_PER_DOUBLING = 1100;
const MAX_PARTS_IN_FLIGHT = 3;

/**
 * S3 accepts 10,000 parts, so their size has to grow to reach its limit of 5 TB for an object. It grows only rarely,
 * because some servers want all parts but the last to have the same size.
 */
function partSize(index: number): number {
  return FIRST_PART_SIZE * 2 ** Math.floor(index / PARTS_PER_DOUBLING);
}

// The code that talks to S3 is loaded on first use, so that writing a local file does not pay for it.
function loadObjects(): Promise<typeof import("./objects.js")> {
  return import("./objects.js");
}

async function startMultipart(url: string): Promise<MultipartUpload> {
  const multipart = await import("./multipart.js");
  return multipart.MultipartUpload.start(url);
}

/** An output in S3, which appears there only when it is complete. It is the counterpart of a `PendingFile`. */
export class Upload {
  /** The object's `s3://` URL. */
  readonly name: string;
  /** Whether closing may replace an existing object. */
  readonly replaces: boolean;
  readonly #partsInFlight: Promise<void>[] = [];
  readonly #abortOnInterrupt = (): Promise<void> => this.abort();
  #existenceCheck: Promise<void> | undefined;
  #multipart: Promise<MultipartUpload> | undefined;
  #buffered: Uint8Array[] = [];
  #bufferedSize = 0;
  #totalSize = 0;
  #partCount = 0;

  constructor(url: string, { overwrite = false, inputs = [] }: PendingFileOptions) {
    if (isS3Prefix(url)) throw new OutputRefused(`${url} is a prefix; name an object`);
    const isInput = inputs.some((input) => input === url || (input instanceof URL && input.href === url));
    if (isInput) throw new OutputRefused(`${url} is also an input; choose another name for the output`);
    this.name = url;
    this.replaces = overwrite;
  }

  /** Appends a copy of some bytes, and sends each part that they fill. */
  async write(bytes: Uint8Array): Promise<void> {
    this.#buffered.push(new Uint8Array(bytes));
    this.#bufferedSize += bytes.length;
    this.#totalSize += bytes.length;
    await this.#checkExistenceOnce();
    // At least one byte always stays behind, so that the last part is not empty.
    while (this.#bufferedSize > partSize(this.#partCount)) {
      await this.#sendPart().catch((error: unknown) => this.#abortAndThrow(error));
    }
  }

  /** Sends the remaining bytes, and makes the object appear. */
  async close(): Promise<void> {
    await this.#checkExistenceOnce();
    const isWritten = await this.#complete().catch((error: unknown) => this.#abortAndThrow(error));
    if (!isWritten) {
      await this.abort();
      throw new OutputRefused(`${this.name} appeared while it was being written`);
    }
    this.#multipart = undefined;
    interruptCleanups.delete(this.#abortOnInterrupt);
  }

  /** Discards the upload. Unlike a local file, it cannot be kept in part, so the argument is ignored. */
  async abort(_keptSize?: number): Promise<void> {
    const multipart = this.#multipart;
    this.#multipart = undefined;
    await multipart?.then((upload) => upload.abort()).catch(() => undefined);
    interruptCleanups.delete(this.#abortOnInterrupt);
  }

  /** The constructor cannot wait for a request, so an existing object is refused at the first write or at closing. */
  #checkExistenceOnce(): Promise<void> {
    this.#existenceCheck ??= this.#refuseIfExists();
    return this.#existenceCheck;
  }

  async #refuseIfExists(): Promise<void> {
    if (this.replaces) return;
    const { outputExists } = await loadObjects();
    if (await outputExists(this.name))
      throw new OutputRefused(`${this.name} already exists`, "output-exists");
  }

  /** Starts sending the next part. It waits only if too many parts are already in flight. */
  async #sendPart(): Promise<void> {
    const index = this.#partCount;
    this.#partCount++;
    const part = this.#takeBuffered(partSize(index));
    interruptCleanups.add(this.#abortOnInterrupt);
    this.#multipart ??= startMultipart(this.name);
    const sending = this.#multipart.then((upload) => upload.sendPart(index, part));
    // A failure is thrown when this promise is awaited. Until then it must not count as an unhandled rejection.
    sending.catch(() => undefined);
    this.#partsInFlight.push(sending);
    if (this.#partsInFlight.length >= MAX_PARTS_IN_FLIGHT) await this.#partsInFlight.shift();
  }

  /** Removes and returns up to `size` bytes from the start of the buffer. */
  #takeBuffered(size: number): Uint8Array {
    const bytes = this.#buffered.length === 1 ? this.#buffered[0]! : concat(this.#buffered);
    const rest = bytes.subarray(size);
    this.#buffered = [rest];
    this.#bufferedSize = rest.length;
    return bytes.subarray(0, size);
  }

  /** Returns `false` if another object took the name first. */
  async #complete(): Promise<boolean> {
    const onlyIfAbsent = !this.replaces;
    if (this.#partCount === 0) {
      const { putObject } = await loadObjects();
      return putObject(this.name, concat(this.#buffered), onlyIfAbsent);
    }
    await this.#sendPart();
    await Promise.all(this.#partsInFlight);
    const multipart = await this.#multipart!;
    return multipart.complete(this.#totalSize, onlyIfAbsent);
  }

  async #abortAndThrow(error: unknown): Promise<never> {
    await this.abort();
    const { objectError } = await loadObjects();
    throw objectError(this.name, "unwritable", error);
  }
}
