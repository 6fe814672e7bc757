// A crawl's files: its archives, and beside them the frontier, which says how much of each archive counts.
import { existsSync, renameSync, rmSync, statSync, truncateSync } from "node:fs";
import { basename, resolve } from "node:path";
import { USER_AGENT } from "../capture/request.js";
import { WarcsmithError } from "../message/error.js";
import { WarcError } from "../message/problem.js";
import { listOf } from "../storage/node/open.js";
import { checkOutput, OutputRefused, refuseLiveFile, refuseS3 } from "../storage/node/output-path.js";
import { PendingFile, refuseLiveOutput, renameDurably } from "../storage/node/pending-file.js";
import { createWacz } from "../tools/wacz/create.js";
import { toTimestamp } from "../warc/date.js";
import { compressionOf, createWarcProtectingInputs, type FileHandling } from "../write/node/create-warc.js";
import { captureName, localSeries, type SeriesFile, timestampAfter } from "../write/node/names.js";
import { withoutRenaming } from "../write/node/outputs.js";
import type { Sink } from "../write/sink.js";
import type { WarcWriter } from "../write/writer.js";
import { EarlierCrawl } from "./earlier-crawl.js";
import { Frontier } from "./frontier/frontier.js";
import { explainFrontierError } from "./frontier/schema.js";
import { type CrawlOptions, DEFAULT_CRAWL_OUTPUT } from "./options.js";

interface CrawlPaths {
  /** The output that the user named, as an absolute path. */
  readonly output: string;
  /** The WARC file, or with rotation the pattern of the files' names. A WACZ is packed from it at the end. */
  readonly archive: string;
  readonly frontier: string;
}

export class CrawlOutput {
  readonly frontier: Frontier;
  /** Whether this run or an earlier one got as far as fetching. If none did, `close` removes the crawl's files. */
  hasBegun: boolean;
  /** The archives that a crawl has left for a later run. `close` sets this. */
  unfinishedFiles: readonly string[] = [];
  readonly #options: CrawlOptions;
  readonly #paths: CrawlPaths;
  /** The timestamp of the crawl's first run. With rotation, the names of its archives have no earlier one. */
  readonly #started: string;
  readonly #earlierCrawl: EarlierCrawl | undefined;
  #writer: WarcWriter | undefined;
  /** The archive that this run writes, unless it rotates. */
  #singleFile: PendingFile | undefined;
  #isFinished = false;

  /** Opens the files of a new or interrupted crawl. Returns `undefined` if the crawl to be resumed has finished. */
  static open(options: CrawlOptions): CrawlOutput | undefined {
    const paths = pathsOf(options.output ?? DEFAULT_CRAWL_OUTPUT);
    const rotates = options.maxFileSize !== undefined;
    const isResuming = options.resume && existsSync(paths.frontier);
    if (!isResuming && options.resume && hasFinishedOutput(paths, rotates)) return undefined;
    const earlierCrawl = isResuming ? undefined : prepareNewCrawl(paths, options);
    let frontier: Frontier;
    try {
      frontier = new Frontier(paths.frontier);
    } catch (error) {
      earlierCrawl?.restore();
      throw error;
    }
    try {
      if (isResuming) refuseLiveArchives(paths, rotates);
    } catch (error) {
      frontier.close();
      throw error;
    }
    const rotatedBefore = frontier.fact("rotates");
    if (rotatedBefore !== undefined && rotatedBefore !== String(rotates)) {
      frontier.close();
      const message = `this crawl began ${rotates ? "without" : "with"} a maximum file size, and must go on the same way`;
      throw new OutputRefused(message, "crawl-rotation-changed");
    }
    frontier.setFact("rotates", String(rotates));
    if (frontier.fact("started") === undefined)
      frontier.setFact("started", timestampAfter(rotates ? localSeries(paths.archive) : []));
    frontier.commit();
    return new CrawlOutput(frontier, paths, options, earlierCrawl);
  }

  private constructor(
    frontier: Frontier,
    paths: CrawlPaths,
    options: CrawlOptions,
    earlierCrawl: EarlierCrawl | undefined,
  ) {
    this.#started = frontier.fact("started")!;
    this.#earlierCrawl = earlierCrawl;
    this.frontier = frontier;
    this.hasBegun = frontier.fact("seeded") !== undefined;
    this.#paths = paths;
    this.#options = options;
  }

  /** Whether all the records are written, so that only renaming and packing the archives can be left to do. */
  get hasAllRecords(): boolean {
    return this.frontier.fact("written") !== undefined;
  }

  /** Whether the archives are packed into a WACZ at the end. */
  get isWacz(): boolean {
    return this.#paths.output !== this.#paths.archive;
  }

  /** Opens the writer, after cutting the archives of an earlier run back to the records that the frontier knows. */
  openWriter(): WarcWriter {
    const { maxFileSize, userAgent = USER_AGENT, ignoreRobots } = this.#options;
    const handling = maxFileSize === undefined ? this.#continueSingleFile() : this.#continueSeries();
    this.frontier.payloads.forgetUnwritten();
    this.frontier.commit();
    const warcinfo = { "http-header-user-agent": userAgent, robots: ignoreRobots ? "ignore" : "obey" };
    this.#writer = createWarcProtectingInputs(this.#paths.archive, { warcinfo, maxFileSize }, [], handling);
    return this.#writer;
  }

  /** Removes the unfinished crawl that this one replaces, if there is one. */
  removeEarlierCrawl(): void {
    this.#earlierCrawl?.remove();
  }

  /**
   * Closes the archives, gives them their final names, and returns those. It can be repeated after a crash. A crawl
   * that has not succeeded replaces no file, and one without any records leaves none.
   */
  async finishArchives(hasSucceeded: boolean): Promise<string[]> {
    const wasFinishing = this.hasAllRecords;
    await this.#writer?.idle;
    if (this.#writer?.position === 0) {
      await this.#writer.abort({ discard: true });
      const hasEarlierArchives = this.#rotates && this.#archives().length > 0;
      if (!hasEarlierArchives) {
        this.hasBegun = false;
        return [];
      }
    } else {
      // A failed writer makes this throw, so the frontier never claims records that are missing.
      await this.#writer?.close();
    }
    this.frontier.setFact("written", "yes");
    this.frontier.commit();

    const { isWacz } = this;
    // If an earlier run was killed while it packed, a WACZ that is there may be this crawl's own.
    const mayReplace = hasSucceeded && (this.#wasAskedToReplace() || (isWacz && wasFinishing));
    const archives = await this.#renameArchives(isWacz || mayReplace);
    const files = isWacz ? [await this.#packWacz(archives, mayReplace)] : archives;
    this.#isFinished = true;
    return files;
  }

  /** Closes the frontier. An unfinished crawl keeps its files for a later run, unless it never began. */
  async close(): Promise<void> {
    if (this.#isFinished) {
      this.frontier.remove();
      this.#earlierCrawl?.restore();
    } else if (this.hasBegun) {
      await this.#writer?.idle;
      await this.#writer?.abort();
      this.removeEarlierCrawl();
      this.unfinishedFiles = this.#archives().flatMap((archive) => this.#presentPathOf(archive));
      this.frontier.close();
    } else {
      await this.#writer?.abort({ discard: true });
      this.frontier.remove();
      this.#earlierCrawl?.restore();
    }
  }

  /** Closes the files after an error, and returns the error to throw. A second failure in closing would only hide it. */
  async closeAfter(error: unknown): Promise<unknown> {
    await this.close().catch(() => undefined);
    return explainFrontierError(error, this.#paths.frontier);
  }

  get #rotates(): boolean {
    return this.#options.maxFileSize !== undefined;
  }

  /** A file that is older than the crawl can be there only if the crawl's first run had `overwrite`. */
  #wasAskedToReplace(): boolean {
    const existing = statSync(this.#paths.output, { throwIfNoEntry: false });
    return (
      this.#options.overwrite === true ||
      (existing !== undefined && toTimestamp(existing.ctime) < this.#started)
    );
  }

  /** Where one of this crawl's archives is at the moment, if it is anywhere. */
  #presentPathOf(archive: string): string[] {
    if (existsSync(openPathOf(archive))) return [openPathOf(archive)];
    // Under the output's own name there may be a file that this crawl was going to replace.
    return archive !== this.#paths.output && existsSync(archive) ? [archive] : [];
  }

  async #renameArchives(mayReplace: boolean): Promise<string[]> {
    const names: string[] = [];
    for (const archive of this.#archives()) {
      const openPath = this.#singleFile?.temporaryPath ?? openPathOf(archive);
      const isOpen = existsSync(openPath);
      const name = isOpen ? captureName(archive, mayReplace) : archive;
      if (isOpen) await renameDurably(openPath, name);
      names.push(name);
    }
    return names;
  }

  /** Packs the archives, removes them, and returns the package's name. */
  async #packWacz(archives: string[], mayReplace: boolean): Promise<string> {
    const { output, archive } = this.#paths;
    // They are removed in order. If the first is gone, an earlier run packed them and was killed before it had finished.
    const hasFirst = this.#rotates ? this.#series()[0]?.serial === 0 : existsSync(archive);
    const name = hasFirst ? captureName(output, mayReplace) : output;
    if (hasFirst) {
      refuseLiveFile(openPathOf(name));
      rmSync(openPathOf(name), { force: true });
      await createWacz(archives, name, {
        overwrite: mayReplace,
        originalsFrom: this.#options.dedupeAgainst,
        onWarning(problem) {
          // The crawl then stays unfinished, and can be resumed with the earlier archives.
          if (problem.code === "missing-original") throw new WarcError(problem);
        },
      });
    }
    for (const packed of archives) rmSync(packed, { force: true });
    return name;
  }

  /** This crawl's archives, by their final names. */
  #archives(): string[] {
    return this.#rotates ? this.#series().map(({ finalPath }) => finalPath) : [this.#paths.archive];
  }

  #series(): SeriesFile[] {
    return localSeries(this.#paths.archive).filter(({ timestamp }) => timestamp >= this.#started);
  }

  /** Goes on at the end of the archive. It keeps its temporary name until `finishArchives` has chosen the final one. */
  #continueSingleFile(): FileHandling {
    const { archive } = this.#paths;
    const position = existsSync(openPathOf(archive)) ? this.#truncateToKnownRecords(archive) : 0;
    if (position === 0) this.frontier.forgetRecordsBeyond(basename(archive), 0);
    const openSink = (): Sink => {
      this.#singleFile = new PendingFile(archive, { overwrite: true, position });
      return withoutRenaming(this.#singleFile);
    };
    return { openSink };
  }

  /** Finishes the files that were left open, and goes on with the next one. */
  #continueSeries(): FileHandling {
    for (const archive of this.#archives()) {
      if (!existsSync(openPathOf(archive))) continue;
      const size = this.#truncateToKnownRecords(archive);
      if (size > 0) renameSync(openPathOf(archive), archive);
    }
    return { serial: this.#archives().length, earliestTimestamp: this.#started };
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
  return existsSync(output) || (rotates && localSeries(archive).length > 0);
}

/** Refuses to start over an existing output or an unfinished crawl. With `overwrite`, it sets the latter aside. */
function prepareNewCrawl(paths: CrawlPaths, options: CrawlOptions): EarlierCrawl {
  const { output = DEFAULT_CRAWL_OUTPUT, overwrite, dedupeAgainst = [] } = options;
  checkOutput(paths.output, overwrite, listOf(dedupeAgainst));
  const hasFrontier = existsSync(paths.frontier);
  if (!overwrite && hasFrontier)
    throw new OutputRefused(`an unfinished crawl to ${output} is there`, "crawl-unfinished");
  if (hasFrontier) refuseRunningCrawl(paths.frontier);
  const rotates = options.maxFileSize !== undefined;
  refuseLiveArchives(paths, rotates);
  if (paths.archive !== paths.output && !hasFrontier && existsSync(paths.archive))
    throw new OutputRefused(
      `${paths.archive} exists, and a crawl to ${output} needs that name while it runs`,
    );
  if (!overwrite && existsSync(openPathOf(paths.archive)))
    throw new OutputRefused(
      `an unfinished crawl to ${output} is there, without its frontier`,
      "crawl-not-resumable",
    );
  const unfinishedArchives = rotates ? [] : [openPathOf(paths.archive)];
  return new EarlierCrawl([paths.frontier, `${paths.frontier}-wal`, ...unfinishedArchives]);
}

/** A running crawl has its frontier locked, which shows even from another container. */
function refuseRunningCrawl(frontierPath: string): void {
  try {
    new Frontier(frontierPath).close();
  } catch (error) {
    // A frontier that is damaged can be replaced like any other.
    if (!(error instanceof WarcsmithError) || error.code !== "io-failed") throw error;
  }
}

/** Refuses to go on if a running program is writing a file that the crawl would take for its own. */
function refuseLiveArchives({ output, archive }: CrawlPaths, rotates: boolean): void {
  refuseLiveOutput(output);
  if (archive !== output) refuseLiveOutput(archive);
  for (const { path, finalPath } of rotates ? localSeries(archive) : []) {
    if (path !== finalPath) refuseLiveFile(path);
  }
}
