// Indexing on a cluster.
import { compileFilter } from "../read/node/environment.js";
import type { WarcSource } from "../storage/node/open.js";
import type { JobOptions } from "../jobs/cluster.js";
import { type Job, type ProblemRow, problemRows, report } from "../jobs/job.js";
import { JobRunner } from "../jobs/runner.js";
import { sortedLines } from "../jobs/sort.js";
import { Spill, spilled, WorkFolder } from "../jobs/work-folder.js";
import { WarcError } from "../message/problem.js";
import { Digest } from "../warc/digest.js";
import type { CdxEntry } from "./entry.js";
import { filenameOf } from "./filename.js";
import { cdxFormat, type FormatOptions } from "./format.js";
import { type EntryOptions, keyed, recordIndexer } from "./indexer.js";
import { type Links, Pairing } from "./pairing.js";

type CdxOptions = JobOptions &
  EntryOptions &
  FormatOptions & {
    readonly fullPath?: boolean | undefined;
    readonly sort?: boolean | undefined;
    readonly onError?: ((error: WarcError) => void) | undefined;
  };

interface Settings extends EntryOptions, FormatOptions, Pick<CdxOptions, "fullPath" | "filter"> {
  readonly work: string;
  /** The driver's, from which relative paths start. */
  readonly folder: string;
}

type Sent = Omit<CdxEntry, "digest"> & { readonly digest: string | undefined };

/** Lines go straight to files, unless they wait for their requests: a range may end between a request and its response. */
type CdxRow =
  | { readonly kind: "part"; readonly offset: number; readonly part: string }
  | {
      readonly kind: "request";
      readonly offset: number;
      readonly links: Links;
      readonly query: string | undefined;
    }
  | { readonly kind: "entry"; readonly offset: number; readonly links: Links; readonly entry: Sent }
  | ProblemRow;

export const cdxJob: Job<Settings, CdxRow> = {
  name: "cdx",
  start(settings, emit) {
    const format = cdxFormat(settings);
    const spill = new Spill(new WorkFolder(settings.work), (part) => emit({ kind: "part", offset: 0, part }));
    const { onDamage, onWarning } = problemRows(emit);
    const filter = typeof settings.filter === "string" ? compileFilter(settings.filter) : settings.filter;
    const index = recordIndexer(
      ({ file }) => filenameOf(file, file[0] !== "<", settings.fullPath, settings.folder),
      { ...settings, filter, onDamage },
    );
    return {
      onDamage,
      onWarning,
      flush: () => spill.flush(),
      async visit(record) {
        const { request, entry, links } = await index(record);
        const { offset } = record.parts.place;
        if (request) emit({ kind: "request", offset, links: links!, ...request });
        if (entry && links)
          emit({ kind: "entry", offset, links, entry: { ...entry, digest: entry.digest?.raw } });
        else if (entry) await spill.add(format.line(entry));
      },
    };
  },
};

export async function* cdxOnCluster(
  sources: readonly WarcSource[],
  options: CdxOptions,
): AsyncGenerator<string[], void> {
  const { types, revisits, postAppend, format: legend, digestUnchanged, fullPath, filter, spark } = options;
  const work = spark!.folder();
  const format = cdxFormat(options);
  const parts: string[] = [];
  const settings = {
    types,
    revisits,
    postAppend,
    format: legend,
    digestUnchanged,
    fullPath,
    filter,
    work: work.path,
    folder: process.cwd(),
  };
  const pool = new JobRunner(cdxJob, settings, options);
  const spill = new Spill(work, (part) => parts.push(part));
  try {
    for await (const [, batches] of pool.each(sources)) {
      const pairing = new Pairing<Sent, string | undefined>();
      const take = async (end: boolean): Promise<void> => {
        for (const [entry, query] of pairing.ready(end))
          await spill.add(format.line(keyed({ ...entry, digest: Digest.parse(entry.digest) }, query)));
      };
      try {
        for await (const rows of batches) {
          for (const row of rows) {
            if (row.kind === "part") parts.push(row.part);
            else if (row.kind === "request") pairing.addRequest(row.links, row.query);
            else if (row.kind === "entry") pairing.addResponse(row.links, row.entry);
            else report(row, options);
            await take(false);
          }
        }
        await take(true);
      } catch (error) {
        if (!options.onError || !(error instanceof WarcError)) throw error;
        options.onError(error);
      }
    }
    await spill.flush();
    if (options.sort !== false) yield* sortedLines(work, parts, spark);
    else for (const part of parts) yield spilled(await work.take(part));
  } finally {
    await pool.close();
  }
}
