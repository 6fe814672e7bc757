import { existsSync, readdirSync, renameSync, rmSync, statSync, truncateSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { listOf } from "../storage/node/open.js";
import { checkOutput, refuseS3, OutputRefused } from "../storage/node/output-path.js";
import { createWacz } from "../tools/wacz/create.js";
import { toTimestamp } from "../warc/date.js";
import { compressionOf, createGuarded, splitExtension } from "../write/node/create-warc.js";
import type { WarcWriter } from "../write/writer.js";
import { USER_AGENT } from "../capture/request-head.js";
import { Frontier } from "./frontier.js";
import type { CrawlOptions } from "./options.js";

/** The files that rotation has made from a path since some timestamp, by their final names. */
function serialFiles(path: string, since: string): string[] {
  const prefix = `${basename(splitExtension(path).prefix)}-`;
  const ours = (name: string): boolean =>
    name.startsWith(prefix) && (/^(\d{14})-\d{5,}-/.exec(name.slice(prefix.length))?.[1] ?? "") >= since;
  return readdirSync(dirname(path))
    .filter(ours)
    .sort()
    .map((name) => join(dirname(path), name.replace(/\.open$/, "")));
}

/** A crawl's files: its archives, and beside them the frontier that says how much of each counts. */
export class CrawlOutput {
  readonly frontier: Frontier;
  readonly #options: CrawlOptions;
  readonly #final: string;
  /** The archive's path, or with rotation the pattern of their paths. A WACZ is packed from it at the end. */
  readonly #path: string;
  #writer: WarcWriter | undefined;

  /** `undefined` if the crawl is to be resumed, but has finished. */
  static open(options: CrawlOptions): CrawlOutput | undefined {
    const { output = "out.warc.gz" } = options;
    refuseS3(output);
    const final = resolve(output);
    const state = `${final}.frontier`;
    const path = /\.wacz$/i.test(final) ? `${final}.warc.gz` : final;
    compressionOf(path);
    const resuming = existsSync(state) && options.resume;
    const rotates = options.maxFileSize !== undefined;
    if (
      options.resume &&
      !existsSync(state) &&
      (existsSync(final) || (rotates && serialFiles(path, "0").length > 0))
    )
      return undefined;
    if (!resuming) {
      checkOutput(final, options.overwrite, listOf(options.dedupeAgainst ?? []));
      if ((existsSync(state) || existsSync(`${path}.open`)) && !options.overwrite) {
        const remedy = existsSync(state)
          ? "add --resume to carry on with it, or --force to start again"
          : "warcsmith repair can salvage it, and --force replaces it";
        throw new OutputRefused(`an unfinished crawl to ${output} is there; ${remedy}`);
      }
      if (existsSync(state)) Frontier.open(state).finish(true); // Fails if that crawl is still running.
      rmSync(`${path}.open`, { force: true });
    }
    const frontier = Frontier.open(state);
    if ((frontier.fact("rotates") ?? String(rotates)) !== String(rotates)) {
      frontier.finish(false);
      throw new OutputRefused(
        `this crawl began ${rotates ? "without" : "with"} --max-file-size; resume it the same way`,
      );
    }
    frontier.setFact("rotates", String(rotates));
    return new CrawlOutput(frontier, final, path, options);
  }

  private constructor(frontier: Frontier, final: string, path: string, options: CrawlOptions) {
    this.frontier = frontier;
    this.#final = final;
    this.#path = path;
    this.#options = options;
    if (frontier.fact("started") === undefined) frontier.setFact("started", toTimestamp(new Date()));
    frontier.commit();
  }

  /** Whether the last run got as far as closing its archive. */
  get isWritten(): boolean {
    return this.frontier.fact("written") !== undefined;
  }

  /** Opens the writer, after cutting what an earlier run left back to what the frontier knows of. */
  writer(): WarcWriter {
    const { maxFileSize, userAgent = USER_AGENT, ignoreRobots } = this.#options;
    const files = this.#archives();
    let keep = 0;
    for (const file of files.filter((one) => existsSync(`${one}.open`))) {
      keep = this.#trim(file);
      if (keep === 0) rmSync(`${file}.open`);
      else if (maxFileSize !== undefined) renameSync(`${file}.open`, file);
    }
    if (maxFileSize === undefined && keep === 0) this.#forget(basename(this.#path), 0);
    this.frontier.run("DELETE FROM payloads WHERE file = ''");
    this.frontier.commit();
    const warcinfo = { "http-header-user-agent": userAgent, robots: ignoreRobots ? "ignore" : "obey" };
    const resumed = maxFileSize === undefined ? { position: keep } : { serial: this.#archives().length };
    return (this.#writer = createGuarded(
      this.#path,
      { warcinfo, maxFileSize, overwrite: true },
      [],
      resumed,
    ));
  }

  /** Completes the archives, and returns their paths. The frontier is then no longer needed. */
  async finish(): Promise<string[]> {
    await this.#writer?.idle;
    this.frontier.setFact("written", "yes");
    this.frontier.commit();
    await this.#writer?.close();
    const files = this.#archives();
    for (const file of files) if (existsSync(`${file}.open`)) renameSync(`${file}.open`, file);
    if (this.#final === this.#path) return files;
    rmSync(`${this.#final}.open`, { force: true });
    if (files.some((file) => existsSync(file))) await createWacz(files, this.#final, { overwrite: true });
    for (const file of files) rmSync(file, { force: true });
    return [this.#final];
  }

  /** Leaves everything for a later run. */
  async suspend(): Promise<void> {
    await this.#writer?.idle;
    await this.#writer?.abort();
  }

  /** Removes the traces of a crawl that never began. */
  async discard(): Promise<void> {
    await this.#writer?.abort({ discard: true });
  }

  /** This crawl's archives, by their final names. */
  #archives(): string[] {
    return this.#options.maxFileSize === undefined
      ? [this.#path]
      : serialFiles(this.#path, this.frontier.fact("started")!);
  }

  /** Returns the size that is left. After a power cut the file may even be shorter than the frontier has it. */
  #trim(file: string): number {
    const name = basename(file);
    const query = "SELECT max(end) AS end FROM urls WHERE file = ? AND end <= ?";
    const keep =
      this.frontier.get<{ end: number | null }>(query, name, statSync(`${file}.open`).size)!.end ?? 0;
    this.#forget(name, keep);
    truncateSync(`${file}.open`, keep);
    return keep;
  }

  #forget(name: string, beyond: number): void {
    this.frontier.run(
      "UPDATE urls SET state = 'queued', reason = NULL, bytes = 0, file = NULL, end = NULL WHERE file = ? AND end > ?",
      name,
      beyond,
    );
    this.frontier.run("DELETE FROM payloads WHERE file = ? AND end > ?", name, beyond);
    this.frontier.commit();
  }
}
