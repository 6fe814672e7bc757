// Builds a URL map from archives and from lists of URLs.
import { PartWriter } from "../../jobs/work-folder.js";
import { WarcError } from "../../message/problem.js";
import { readWarc } from "../../read/node/read.js";
import { parseLines } from "../../read/node/text-lines.js";
import type { ReadOptions } from "../../read/reader.js";
import { withOutputFile } from "../../tools/output/file.js";
import { refuseCompression } from "../../tools/output/names.js";
import { Analysis, type AnalysisOptions, type Input, type InputFile } from "../analysis.js";
import { runGraphJob } from "../graph/job.js";
import { listedUrls } from "./list.js";
import { writeUrlMap } from "./writer.js";
import { requirePath } from "../../storage/node/output-path.js";

async function startsWithUrl(path: string, options: ReadOptions): Promise<boolean> {
  for await (const [line] of parseLines(path, options, "unreadable", (text) => text)) {
    if (line !== undefined) return /^https?:/i.test(line);
  }
  return false;
}

/** Whether an input is a list. An unreadable input counts as an archive, and is reported when the archives are read. */
async function isList({ path }: InputFile, { headers }: AnalysisOptions): Promise<boolean> {
  const reader = readWarc(path, { headers, threads: 1 });
  try {
    await reader.next();
    return false;
  } catch (error) {
    if (!(error instanceof WarcError) || error.code === "unreadable") return false;
    if (error.code === "not-an-archive") return true;
    // The reader may take a line that starts with a URL for a damaged ARC record.
    return await startsWithUrl(path, { headers }).catch(() => false);
  } finally {
    await reader.close();
  }
}

/** Writes the URLs of all the inputs to files in the work folder, and returns the files' names. */
async function collectUrls(analysis: Analysis): Promise<string[]> {
  const { options } = analysis;
  const archives: InputFile[] = [];
  const listFiles: string[] = [];
  const spill = new PartWriter(analysis.workFolder, (file) => listFiles.push(file));
  for (const input of analysis.inputs) {
    if (!(await isList(input, options))) {
      archives.push(input);
      continue;
    }
    for await (const urls of listedUrls(input.path, { ...options, name: input.name })) {
      if (urls.length > 0) await spill.add(urls.join("\n"));
    }
  }
  await spill.flush();
  const { nodes } = await runGraphJob(analysis, { level: "urls" }, archives);
  return [...listFiles, ...nodes];
}

/** Writes a URL map of the http(s) URLs that archives captured, and of the URLs in any inputs that are text lists. */
export async function buildUrlMap(
  input: Input,
  path: string,
  options: AnalysisOptions = {},
): Promise<{ urls: number }> {
  requirePath(path);
  refuseCompression(path, "a URL map compresses its own blocks");
  return Analysis.run(input, options, (analysis) =>
    withOutputFile(path, analysis.prepareOutput(), async (sink) => {
      const files = await collectUrls(analysis);
      const engine = await analysis.engine();
      await engine.load("urls", ["name"], files);
      return { urls: await writeUrlMap(engine.lines("SELECT DISTINCT name FROM urls", "name"), sink) };
    }),
  );
}
