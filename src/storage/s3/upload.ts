import { concat, MIB } from "../../message/bytes.js";
import { OutputRefused } from "../node/output-path.js";
import { type PendingOptions, undoings } from "../node/pending-file.js";
import { isS3Prefix } from "./address.js";
import type { Multipart } from "./multipart.js";

/** S3 takes 10,000 parts. Doubling their size after every 1,100 reaches its limit of 5 TB for an object. */
const partSize = (index: number): number => 8 * MIB * 2 ** Math.floor(index / 1100);
const AT_ONCE = 3;
const objects = (): Promise<typeof import("./objects.js")> => import("./objects.js");

/** An output in S3, which appears there only once it is complete. */
export class Upload {
  readonly name: string;
  /** Whether closing may replace an object. */
  readonly replaces: boolean;
  readonly #sending: Promise<void>[] = [];
  readonly #undo = (): Promise<void> => this.abort();
  #checked: Promise<void> | undefined;
  #multipart: Promise<Multipart> | undefined;
  #held: Uint8Array[] = [];
  #heldSize = 0;
  #size = 0;
  #parts = 0;

  constructor(url: string, { overwrite = false, inputs = [] }: PendingOptions) {
    if (isS3Prefix(url)) throw new OutputRefused(`${url} is a prefix; name an object`);
    if (
      inputs.some((input) => (typeof input === "string" || input instanceof URL) && input.toString() === url)
    )
      throw new OutputRefused(`${url} is also an input; choose another name for the output`);
    this.name = url;
    this.replaces = overwrite;
  }

  async write(bytes: Uint8Array): Promise<void> {
    this.#held.push(new Uint8Array(bytes));
    this.#heldSize += bytes.length;
    this.#size += bytes.length;
    await (this.#checked ??= this.#check());
    // Some servers want all parts but the last to have one size.
    while (this.#heldSize > partSize(this.#parts))
      await this.#sendPart().catch((error: unknown) => this.#fail(error));
  }

  async close(): Promise<void> {
    await (this.#checked ??= this.#check());
    const isWritten = await this.#complete().catch((error: unknown) => this.#fail(error));
    if (isWritten) this.#multipart = undefined;
    await this.abort();
    if (!isWritten) throw new OutputRefused(`${this.name} appeared while it was being written`);
  }

  /** Nothing of it is kept. */
  async abort(_keep?: number): Promise<void> {
    const multipart = this.#multipart;
    this.#multipart = undefined;
    await multipart?.then((upload) => upload.abort()).catch(() => undefined);
    undoings.delete(this.#undo);
  }

  async #check(): Promise<void> {
    const { factsOf, failedAt } = await objects();
    if (this.replaces) return;
    const facts = await factsOf(this.name).catch((error: Error) =>
      // Who may only write is not told what exists, and the condition on the upload has to do.
      (error.cause as { status?: number }).status === 403
        ? undefined
        : failedAt(this.name, "unwritable")(error.cause),
    );
    if (facts) throw new OutputRefused(`${this.name} already exists`, "output-exists");
  }

  async #sendPart(): Promise<void> {
    const index = this.#parts++;
    const all = this.#held.length === 1 ? this.#held[0]! : concat(this.#held);
    this.#held = [all.subarray(partSize(index))];
    this.#heldSize = this.#held[0]!.length;
    undoings.add(this.#undo);
    this.#multipart ??= import("./multipart.js").then((module) => module.Multipart.start(this.name));
    const sent = this.#multipart.then((upload) => upload.send(index, all.subarray(0, partSize(index))));
    sent.catch(() => undefined);
    if (this.#sending.push(sent) >= AT_ONCE) await this.#sending.shift();
  }

  async #complete(): Promise<boolean> {
    if (this.#parts === 0) return (await objects()).putObject(this.name, concat(this.#held), !this.replaces);
    await this.#sendPart();
    await Promise.all(this.#sending);
    return (await this.#multipart!).complete(this.#size, !this.replaces);
  }

  async #fail(error: unknown): Promise<never> {
    await this.abort();
    return (await objects()).failedAt(this.name, "unwritable")(error);
  }
}
