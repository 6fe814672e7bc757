import { basename } from "node:path";
import { cdxFormat } from "../../cdx/format.js";
import { indexRecords } from "../../cdx/index-warc.js";
import { LineSorter } from "../../jobs/line-sorter.js";
import { nodeEnvironment } from "../../read/node/environment.js";
import { listOf, type Sources, type WarcSource } from "../../storage/node/open.js";
import { openOutput } from "../../write/node/outputs.js";
import { RecordReader } from "../../read/record-reader.js";
import { ScratchFile } from "../../storage/node/scratch-file.js";
import { bytesSource, type LocalSource } from "../../storage/source.js";
import { utf8 } from "../../message/bytes.js";
import { type Damage, WarcError } from "../../message/problem.js";
import { OptionError } from "../../message/error.js";
import { type WaczMetadata, writePackage } from "./package.js";
import { pageLine, PAGES_HEADER } from "./pages.js";
import { zipNum } from "./zipnum.js";
import type { BaseRecord } from "../../warc/record.js";
import { convertWarc } from "../convert.js";
import type { SourceOptions } from "../sources.js";

export interface WaczOptions extends Omit<SourceOptions, "onError" | "types">, WaczMetadata {
  readonly overwrite?: boolean | undefined;
}

export interface WaczSummary {
  readonly archives: number;
  readonly captures: number;
  readonly pages: number;
}

/** Reads a source that is already open, and leaves it so. */
function recordsIn(source: LocalSource, options: SourceOptions): AsyncIterable<BaseRecord> {
  return new RecordReader(
    { ...nodeEnvironment, open: () => ({ ...source, close: () => undefined }) },
    "",
    options,
  );
}

export async function buildWacz(sources: Sources, path: string, options: WaczOptions): Promise<WaczSummary> {
  if (options.mainPageUrl !== undefined && !URL.canParse(options.mainPageUrl))
    throw new OptionError("the main page must be a whole URL");
  const inputs = listOf(sources);
  const output = openOutput(path, { overwrite: options.overwrite, inputs });
  const files = new Map<string, LocalSource>();
  const sorter = new LineSorter();
  const pages = new ScratchFile();
  const index = new ScratchFile();
  const summary = { archives: inputs.length, captures: 0, pages: 0 };
  const format = cdxFormat({ format: "CDXJ" });

  // Damage was dealt with when the file was converted. What is left is a record that is packed, but has no index line.
  const notIndexed = ({ code, detail, file, offset }: Damage): void =>
    options.onWarning?.({ code, detail, file, offset });

  async function* notingPages(records: AsyncIterable<BaseRecord>): AsyncIterable<BaseRecord> {
    for await (const record of records) {
      const line = await pageLine(record);
      if (line) {
        pages.append(utf8(`${line}\n`));
        summary.pages++;
      }
      yield record;
    }
  }

  try {
    pages.append(utf8(`${PAGES_HEADER}\n`));
    for (const input of inputs) {
      const { source, extension, converted } = await replayable(input, options);
      const name = unusedName(source.name, extension, files);
      files.set(`archive/${name}`, source);
      // A converted file's problems were reported while it was converted.
      const reading = {
        ...options,
        filter: undefined,
        ...(converted && { onWarning: undefined, strict: false }),
      };
      for await (const entry of indexRecords(notingPages(recordsIn(source, reading)), () => name, {
        ...reading,
        onDamage: notIndexed,
        postAppend: true,
      })) {
        sorter.add(format.line(entry));
        summary.captures++;
      }
    }
    const blocks = zipNum(sorter.sorted(), "index.cdx.gz", (block) => index.append(block));
    files.set("indexes/index.cdx.gz", index.asSource("index"));
    files.set("indexes/index.idx", bytesSource(utf8(`${blocks.join("\n")}\n`)));
    files.set("pages/pages.jsonl", pages.asSource("pages"));
    await writePackage(files, options, output);
    await output.close();
    return summary;
  } catch (error) {
    await output.abort(undefined);
    throw error;
  } finally {
    for (const part of [...files.values(), sorter, pages, index]) part.close();
  }
}

/** A local WARC that replay tools can seek in goes in as it is. Anything else is first made into one. */
async function replayable(
  input: WarcSource,
  options: WaczOptions,
): Promise<{ source: LocalSource; extension: string; converted: boolean }> {
  const source = await nodeEnvironment.open(input, options);
  const extension =
    source.kind === "local" && !options.filter && !source.entry ? await usableAs(source, options) : undefined;
  if (extension) return { source: source as LocalSource, extension, converted: false };
  source.close();

  const file = new ScratchFile();
  try {
    await convertWarc(input, new WritableStream({ write: (bytes): void => file.append(bytes) }), {
      ...options,
      compression: "gzip",
    });
  } catch (error) {
    file.close();
    throw error;
  }
  return { source: file.asSource(source.name), extension: ".warc.gz", converted: true };
}

/** The extension of a plain or gzip WARC in which every record has a member of its own, and nothing is damaged. */
async function usableAs(source: LocalSource, { threads, limits }: WaczOptions): Promise<string | undefined> {
  let extension = ".warc";
  try {
    for await (const record of recordsIn(source, { threads, limits })) {
      const { container, storedIn } = record.parts.extent;
      if (record.file !== source.name || !record.version.startsWith("WARC")) return undefined;
      if (container && (container !== "gzip" || !storedIn)) return undefined;
      if (container) extension = ".warc.gz";
    }
  } catch (error) {
    if (!(error instanceof WarcError)) throw error;
    return undefined;
  }
  return extension;
}

/** Data packages allow only these characters in a resource's name. */
function unusedName(file: string, extension: string, taken: ReadonlyMap<string, unknown>): string {
  const plain = basename(file)
    .toLowerCase()
    .replace(/(?:\.(?:w?arc|wacz|gz|zst|lz4|xz|open))+$/, "");
  const stem =
    plain
      .replace(/[^a-z\d._-]+/g, "-")
      .replace(/^[.-]+|-+$/g, "")
      .slice(0, 200) || "data";
  for (let n = 1; ; n++) {
    const name = `${stem}${n > 1 ? `-${n}` : ""}${extension}`;
    if (!taken.has(`archive/${name}`)) return name;
  }
}
