// A crawl's files: its archives, and beside them the frontier, which says how much of each archive counts.
import { existsSync, readdirSync, renameSync, rmSync, statSync, truncateSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { USER_AGENT } from "../capture/request.js";
import { listOf } from "../storage/node/open.js";
import { checkOutput, OutputRefused, refuseS3 } from "../storage/node/output-path.js";
import { createWacz } from "../tools/wacz/create.js";
import { toTimestamp } from "../warc/date.js";
import { compressionOf, createWarcProtectingInputs, splitExtension } from "../write/node/create-warc.js";
import type { WarcWriter } from "../write/writer.js";
import { Frontier } from "./frontier/frontier.js";
import { type CrawlOptions, DEFAULT_CRAWL_OUTPUT } from "./options.js";

interface CrawlPaths {
  /** The output that the user named, as an absolute path. */
  readonly output: string;
  /** The WARC file, or with rotation the pattern of the files' names. A WACZ is packed from it at the end. */
  readonly archive: string;
  readonly frontier: string;
}

/** What rotation puts after the prefix of a file's name: a timestamp and a serial number. */
const ROTATION_SUFFIX = /^(\d{14})-\d{5,}-/;

export class CrawlOutput {
  readonly frontier: Frontier;
  /** Whether this run or an earlier one got as far as fetching. If none did, `close` removes the crawl's files. */
  hasBegun: boolean;
  readonly #options: CrawlOptions;
  readonly #paths: CrawlPaths;
  #writer: WarcWriter | undefined;
  #isFinished = false;

  /** Opens the files of a new or interrupted crawl. Returns `undefined` if the crawl to be resumed has finished. */
  static open(options: CrawlOptions): CrawlOutput | undefined {
    const paths = pathsOf(options.output ?? DEFAULT_CRAWL_OUTPUT);
    const rotates = options.maxFileSize !== undefined;
    const isResuming = options.resume && existsSync(paths.frontier);
    if (!isResuming) {
      if (options.resume && hasFinishedOutput(paths, rotates)) return undefined;
      prepareNewCrawl(paths, options);
    }
    const frontier = new Frontier(paths.frontier);
    const rotatedBefore = frontier.fact("rotates");
    if (rotatedBefore !== undefined && rotatedBefore !== String(rotates)) {
      frontier.close();
      const message = `this crawl began ${rotates ? "without" : "with"} a maximum file size, and must go on the same way`;
      throw new OutputRefused(message, "crawl-rotation-changed");
    }
    frontier.setFact("rotates", String(rotates));
    if (frontier.fact("started") === undefined) frontier.setFact("started", toTimestamp(new Date()));
    frontier.commit();
    return new CrawlOutput(frontier, paths, options);
  }

  private constructor(frontier: Frontier, paths: CrawlPaths, options: CrawlOptions) {
    this.frontier = frontier;
    this.hasBegun = frontier.fact("seeded") !== undefined;
    this.#paths = paths;
    this.#options = options;
  }

  /** Whether all the records are written, so that only renaming and packing the archives can be left to do. */
  get hasAllRecords(): boolean {
    return this.frontier.fact("written") !== undefined;
  }

  /** Opens the writer, after cutting the archives of an earlier run back to the records that the frontier knows. */
  openWriter(): WarcWriter {
    const { maxFileSize, userAgent = USER_AGENT, ignoreRobots } = this.#options;
    const resumePoint =
      maxFileSize === undefined
        ? { position: this.#recoverSingleFile() }
        : { serial: this.#recoverRotatedFiles() };
    this.frontier.payloads.forgetUnwritten();
    this.frontier.commit();
    const warcinfo = { "http-header-user-agent": userAgent, robots: ignoreRobots ? "ignore" : "obey" };
    this.#writer = createWarcProtectingInputs(
      this.#paths.archive,
      { warcinfo, maxFileSize, overwrite: true },
      [],
      resumePoint,
    );
    return this.#writer;
  }

  /** Closes the archives, gives them their final names, and returns those. It can be repeated after a crash. */
  async finishArchives(): Promise<string[]> {
    await this.#writer?.idle;
    this.frontier.setFact("written", "yes");
    this.frontier.commit();
    await this.#writer?.close();
    const archives = this.#archives();
    for (const archive of archives) {
      if (existsSync(openPathOf(archive))) renameSync(openPathOf(archive), archive);
    }
    const isWacz = this.#paths.output !== this.#paths.archive;
    if (isWacz) await this.#packWacz(archives);
    this.#isFinished = true;
    return isWacz ? [this.#paths.output] : archives;
  }

  /** Closes the frontier. An unfinished crawl keeps its files for a later run, unless it never began. */
  async close(): Promise<void> {
    if (this.#isFinished) {
      this.frontier.remove();
    } else if (this.hasBegun) {
      await this.#writer?.idle;
      await this.#writer?.abort();
      this.frontier.close();
    } else {
      await this.#writer?.abort({ discard: true });
      this.frontier.remove();
    }
  }

  async #packWacz(archives: string[]): Promise<void> {
    const { output } = this.#paths;
    rmSync(openPathOf(output), { force: true });
    // If they are gone, an earlier run packed them and was killed before it removed the frontier.
    if (archives.some((archive) => existsSync(archive)))
      await createWacz(archives, output, { overwrite: true });
    for (const archive of archives) rmSync(archive, { force: true });
  }

  /** This crawl's archives, by their final names. */
  #archives(): string[] {
    if (this.#options.maxFileSize === undefined) return [this.#paths.archive];
    return rotatedFiles(this.#paths.archive, this.frontier.fact("started")!);
  }

  /** Returns the offset at which writing goes on. */
  #recoverSingleFile(): number {
    const { archive } = this.#paths;
    if (existsSync(openPathOf(archive))) return this.#truncateToKnownRecords(archive);
    this.frontier.forgetRecordsBeyond(basename(archive), 0);
    return 0;
  }

  /** Finishes the files that were left open, and returns the serial number of the next one. */
  #recoverRotatedFiles(): number {
    for (const archive of this.#archives()) {
      if (!existsSync(openPathOf(archive))) continue;
      const size = this.#truncateToKnownRecords(archive);
      if (size > 0) renameSync(openPathOf(archive), archive);
    }
    return this.#archives().length;
  }

  /**
   * Makes an unfinished archive and the frontier agree, and returns the archive's new size. An empty one is removed.
   * Usually the archive is ahead, but after a power cut it can be shorter than the frontier says.
   */
  #truncateToKnownRecords(archive: string): number {
    const openPath = openPathOf(archive);
    const size = this.frontier.lastRecordEnd(basename(archive), statSync(openPath).size);
    this.frontier.forgetRecordsBeyond(basename(archive), size);
    if (size === 0) rmSync(openPath);
    else truncateSync(openPath, size);
    return size;
  }
}

function pathsOf(name: string): CrawlPaths {
  refuseS3(name);
  const output = resolve(name);
  const archive = /\.wacz$/i.test(output) ? `${output}.warc.gz` : output;
  compressionOf(archive); // Throws for a compression that cannot be written.
  return { output, archive, frontier: `${output}.frontier` };
}

/** The name that a file has until it is complete. */
function openPathOf(path: string): string {
  return `${path}.open`;
}

function hasFinishedOutput({ output, archive }: CrawlPaths, rotates: boolean): boolean {
  return existsSync(output) || (rotates && rotatedFiles(archive, "0").length > 0);
}

/** Refuses to start over an existing output or an unfinished crawl. With `overwrite`, it removes the latter. */
function prepareNewCrawl(paths: CrawlPaths, options: CrawlOptions): void {
  const { output = DEFAULT_CRAWL_OUTPUT, overwrite, dedupeAgainst = [] } = options;
  checkOutput(paths.output, overwrite, listOf(dedupeAgainst));
  const hasFrontier = existsSync(paths.frontier);
  if (!overwrite && hasFrontier)
    throw new OutputRefused(`an unfinished crawl to ${output} is there`, "crawl-unfinished");
  if (!overwrite && existsSync(openPathOf(paths.archive)))
    throw new OutputRefused(
      `an unfinished crawl to ${output} is there, without its frontier`,
      "crawl-not-resumable",
    );
  // Opening the frontier fails if that crawl is still running, so its files are safe.
  if (hasFrontier) new Frontier(paths.frontier).remove();
  rmSync(openPathOf(paths.archive), { force: true });
}

/** The final names of the files that rotation has made from a path, since a timestamp. */
function rotatedFiles(path: string, sinceTimestamp: string): string[] {
  const folder = dirname(path);
  const prefix = `${basename(splitExtension(path).prefix)}-`;
  const isInSeries = (name: string): boolean => {
    if (!name.startsWith(prefix)) return false;
    const timestamp = ROTATION_SUFFIX.exec(name.slice(prefix.length))?.[1];
    return timestamp !== undefined && timestamp >= sinceTimestamp;
  };
  const names = readdirSync(folder).filter(isInSeries).sort();
  return names.map((name) => join(folder, name.replace(/\.open$/, "")));
}
