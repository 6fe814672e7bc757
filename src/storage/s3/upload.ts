// Writes an output to S3: in one request if it is small, and as a multipart upload otherwise.
import { MIB } from "../../message/bytes.js";
import { WarcsmithError } from "../../message/error.js";
import { OutputRefused } from "../node/output-path.js";
import { type PendingFileOptions, interruptCleanups } from "../node/pending-file.js";
import { isS3Prefix } from "./address.js";
import type { MultipartUpload } from "./multipart.js";

/** An output that ends before it fills one part is divided into parts of this size, which are quicker to retry. */
const SMALL_PART_SIZE = 8 * MIB;
const MAX_PARTS = 10_000;
const MAX_PARTS_IN_FLIGHT = 3;
const GIB = 1024 * MIB;

// The code that talks to S3 is loaded on first use, so that writing a local file does not pay for it.
function loadObjects(): Promise<typeof import("./objects.js")> {
  return import("./objects.js");
}

async function startMultipart(url: string): Promise<MultipartUpload> {
  const multipart = await import("./multipart.js");
  return multipart.MultipartUpload.start(url);
}

/**
 * An output in S3, which appears there only when it is complete. It is the counterpart of a `PendingFile`.
 *
 * All parts but the last have the same size, because Cloudflare R2 accepts no others.
 */
export class Upload {
  /** The object's `s3://` URL. */
  readonly name: string;
  /** Whether closing may replace an existing object. */
  readonly replaces: boolean;
  /** Each promise gives the bytes of its part, whose memory can then be used again. */
  readonly #partsInFlight: Promise<Uint8Array>[] = [];
  readonly #abortOnInterrupt = (): Promise<void> => this.abort();
  #lastStep: Promise<void> | undefined;
  #multipart: Promise<MultipartUpload> | undefined;
  #isAborted = false;
  #part: Uint8Array = new Uint8Array();
  #filledSize = 0;
  #partCount = 0;

  constructor(url: string, { overwrite = false, inputs = [] }: PendingFileOptions) {
    if (isS3Prefix(url)) throw new OutputRefused(`${url} is a prefix; name an object`);
    const isInput = inputs.some((input) => input === url || (input instanceof URL && input.href === url));
    if (isInput) throw new OutputRefused(`${url} is also an input; choose another name for the output`);
    this.name = url;
    this.replaces = overwrite;
  }

  /** Appends a copy of some bytes, and sends each part that they fill. */
  write(bytes: Uint8Array): Promise<void> {
    const copy = new Uint8Array(bytes);
    return this.#runStep(() => this.#append(copy));
  }

  /** Sends the remaining bytes, and makes the object appear. */
  close(): Promise<void> {
    return this.#runStep(async () => {
      const isWritten = await this.#complete();
      if (!isWritten) throw new OutputRefused(`${this.name} appeared while it was being written`);
      this.#multipart = undefined;
      this.#part = new Uint8Array();
      interruptCleanups.delete(this.#abortOnInterrupt);
    });
  }

  /** Discards the upload. Unlike a local file, it cannot be kept in part, so the argument is ignored. */
  async abort(_keptSize?: number): Promise<void> {
    const multipart = this.#multipart;
    this.#multipart = undefined;
    this.#isAborted = true;
    await multipart?.then((upload) => upload.abort()).catch(() => undefined);
    interruptCleanups.delete(this.#abortOnInterrupt);
  }

  /** Runs a step after the earlier ones. Once one fails, all later ones do, so no object lacks some of its bytes. */
  #runStep(step: () => Promise<void>): Promise<void> {
    const earlierSteps = this.#lastStep ?? this.#abortOnFailure(() => this.#begin());
    this.#lastStep = earlierSteps.then(() => this.#abortOnFailure(step));
    return this.#lastStep;
  }

  async #abortOnFailure(step: () => Promise<void>): Promise<void> {
    try {
      await step();
    } catch (error) {
      await this.abort();
      const { objectError } = await loadObjects();
      throw error instanceof OutputRefused ? error : objectError(this.name, "unwritable", error);
    }
  }

  /** The constructor cannot wait for a request, so an existing object is refused at the first write or at closing. */
  async #begin(): Promise<void> {
    const { outputExists } = await loadObjects();
    if (!this.replaces && (await outputExists(this.name)))
      throw new OutputRefused(`${this.name} already exists`, "output-exists");
    const { s3Settings } = await import("./settings.js");
    const { partSize } = await s3Settings();
    // The system gives this memory only as it is filled, so a small output takes little.
    this.#part = new Uint8Array(partSize);
  }

  async #append(bytes: Uint8Array): Promise<void> {
    const partSize = this.#part.length;
    if (partSize === 0) throw new WarcsmithError("closed", "the output is closed");
    let rest = bytes;
    while (rest.length > 0) {
      // A full part is sent only when more bytes come, so that the last part is not empty.
      if (this.#filledSize === partSize) {
        this.#part = (await this.#sendPart(this.#part)) ?? new Uint8Array(partSize);
        this.#filledSize = 0;
      }
      const fitting = rest.subarray(0, partSize - this.#filledSize);
      this.#part.set(fitting, this.#filledSize);
      this.#filledSize += fitting.length;
      rest = rest.subarray(fitting.length);
    }
  }

  /** Starts sending the next part. If too many are in flight, it waits for the oldest, and returns that one's bytes. */
  async #sendPart(part: Uint8Array): Promise<Uint8Array | undefined> {
    this.#throwIfAborted();
    if (this.#partCount === MAX_PARTS) {
      const limit = `${Math.floor((MAX_PARTS * this.#part.length) / GIB)} GiB`;
      throw new WarcsmithError(
        "s3-failed",
        `it is over ${limit}; raise multipart_chunksize in the AWS profile`,
      );
    }
    const index = this.#partCount;
    this.#partCount++;
    interruptCleanups.add(this.#abortOnInterrupt);
    this.#multipart ??= startMultipart(this.name);
    const sending = this.#multipart.then((upload) => upload.sendPart(index, part)).then(() => part);
    // A failure is thrown when this promise is awaited. Until then it must not count as an unhandled rejection.
    sending.catch(() => undefined);
    this.#partsInFlight.push(sending);
    return this.#partsInFlight.length >= MAX_PARTS_IN_FLIGHT ? this.#partsInFlight.shift() : undefined;
  }

  /** Returns `false` if another object took the name first. */
  async #complete(): Promise<boolean> {
    // The output has been closed already.
    if (this.#part.length === 0) return true;
    const rest = this.#part.subarray(0, this.#filledSize);
    if (this.#partCount === 0 && rest.length <= SMALL_PART_SIZE) {
      const { putObject } = await loadObjects();
      return this.#publish((onlyIfAbsent) => putObject(this.name, rest, onlyIfAbsent));
    }
    const partSize = this.#partCount === 0 ? SMALL_PART_SIZE : this.#part.length;
    for (let start = 0; start < rest.length; start += partSize)
      await this.#sendPart(rest.subarray(start, start + partSize));
    const multipart = await this.#multipart;
    await Promise.all(this.#partsInFlight.splice(0));
    return this.#publish((onlyIfAbsent) => multipart!.complete(onlyIfAbsent));
  }

  /** Makes the object appear by calling `create`. Unless it may replace one, `false` means that the name is taken. */
  async #publish(create: (onlyIfAbsent: boolean) => Promise<boolean>): Promise<boolean> {
    this.#throwIfAborted();
    if (this.replaces) return create(false);
    const { isConditionUnsupported, lookForOutput } = await loadObjects();
    // Some servers ignore the condition and others refuse it. With those, this last look is the only protection.
    const exists = await lookForOutput(this.name);
    if (exists) return false;
    try {
      return await create(true);
    } catch (error) {
      if (!isConditionUnsupported(error)) throw error;
      if (exists === false) return create(false);
      const reason = "the keys may not look, and the server has no conditional writes";
      throw new OutputRefused(`${this.name} may exist already: ${reason}`, "output-exists");
    }
  }

  #throwIfAborted(): void {
    if (this.#isAborted) throw new WarcsmithError("aborted", "the upload was discarded");
  }
}
