// Makes a CDX index on a Spark cluster.
import type { JobOptions } from "../jobs/cluster.js";
import type { Job } from "../jobs/job.js";
import { JobRunner } from "../jobs/runner.js";
import { sortedLines } from "../jobs/sort.js";
import { PartWriter, linesOfPart, WorkFolder } from "../jobs/work-folder.js";
import { WarcError } from "../message/problem.js";
import type { WarcSource } from "../storage/node/open.js";
import { Digest } from "../warc/digest.js";
import { CaptureIndexer, type IndexRow, pairedEntries } from "./capture-job.js";
import { cdxRecipe, type EntryOptions, withRequestKey } from "./cdx-recipe.js";
import type { CdxEntry } from "./entry.js";
import { filenameOf } from "./filename.js";
import { cdxFormat, type FormatOptions } from "./format.js";

interface ClusterCdxOptions extends Omit<JobOptions, "types">, EntryOptions, FormatOptions {
  readonly fullPath?: boolean | undefined;
  readonly sort?: boolean | undefined;
  readonly onError?: ((error: WarcError) => void) | undefined;
}

interface CdxJobSettings extends EntryOptions, FormatOptions, Pick<ClusterCdxOptions, "fullPath" | "filter"> {
  readonly workFolder: string;
  /** The driver's working directory, from which relative paths start. */
  readonly driverFolder: string;
}

/** An entry as plain data, so that an executor can send it to the driver. */
type PlainEntry = Omit<CdxEntry, "digest"> & { readonly digest: string | undefined };

/** Names a file of finished lines in the work folder. */
interface LineFileRow {
  readonly kind: "line-file";
  readonly offset: number;
  readonly name: string;
}

type CdxJobRow = IndexRow<PlainEntry> | LineFileRow;

const toPlain = (entry: CdxEntry): PlainEntry => ({ ...entry, digest: entry.digest?.raw });
const fromPlain = (entry: PlainEntry): CdxEntry => ({ ...entry, digest: Digest.parse(entry.digest) });

/** Runs the capture indexer in an executor. Unless requests have to be paired, lines go straight to the work folder. */
export const cdxJob: Job<CdxJobSettings, CdxJobRow> = {
  name: "cdx",
  start(settings, emit) {
    const format = cdxFormat(settings);
    const spill = new PartWriter(new WorkFolder(settings.workFolder), (name) =>
      emit({ kind: "line-file", offset: 0, name }),
    );
    const recipe = cdxRecipe(settings, ({ file }) =>
      // A source without a path has a label such as <stdin>.
      filenameOf(file, !file.startsWith("<"), settings.fullPath, settings.driverFolder),
    );
    const lines: string[] = [];
    const indexer = new CaptureIndexer({ ...recipe, convert: toPlain }, (row) => {
      if (row.kind === "complete" && !recipe.pairsRequests) lines.push(format.line(fromPlain(row.entry)));
      else emit(row);
    });
    return {
      onDamage: indexer.onDamage,
      onWarning: indexer.onWarning,
      async visit(record) {
        await indexer.visit(record);
        for (const line of lines.splice(0)) await spill.add(line);
      },
      async flush() {
        await indexer.flush();
        await spill.flush();
      },
    };
  },
};

/** Passes on the indexer's rows, and adds the names of line files to `lineFiles`. */
async function* indexRowsOf(
  batches: AsyncIterable<CdxJobRow[]>,
  lineFiles: string[],
): AsyncIterable<IndexRow<PlainEntry>[]> {
  for await (const rows of batches) {
    for (const row of rows) if (row.kind === "line-file") lineFiles.push(row.name);
    yield rows.filter((row) => row.kind !== "line-file");
  }
}

/** The lines of an index, many at a time, made by the cluster in `options.spark`. */
export async function* cdxOnCluster(
  sources: readonly WarcSource[],
  options: ClusterCdxOptions,
): AsyncGenerator<string[], void> {
  const work = options.spark!.folder();
  const format = cdxFormat(options);
  const settings: CdxJobSettings = {
    types: options.types,
    revisits: options.revisits,
    postAppend: options.postAppend,
    format: options.format,
    digestUnchanged: options.digestUnchanged,
    fullPath: options.fullPath,
    filter: options.filter,
    workFolder: work.path,
    driverFolder: process.cwd(),
  };
  const runner = new JobRunner(cdxJob, settings, options);
  const lineFiles: string[] = [];
  const spill = new PartWriter(work, (name) => lineFiles.push(name));
  try {
    for await (const [, batches] of runner.each(sources)) {
      try {
        for await (const entries of pairedEntries(indexRowsOf(batches, lineFiles), options))
          for (const { response, request } of entries)
            await spill.add(format.line(withRequestKey(fromPlain(response), request)));
      } catch (error) {
        if (!options.onError || !(error instanceof WarcError)) throw error;
        options.onError(error);
      }
    }
    await spill.flush();
    if (options.sort !== false) yield* sortedLines(work, lineFiles, options.spark);
    else for (const name of lineFiles) yield linesOfPart(await work.take(name));
  } finally {
    await runner.close();
  }
}
