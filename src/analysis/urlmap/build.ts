import { bytesOf } from "../../storage/node/files.js";
import { readWarc } from "../../read/node/read.js";
import { Spill } from "../../jobs/work-folder.js";
import { firstBytes, toByteString } from "../../message/bytes.js";
import { WarcError } from "../../message/problem.js";
import { withOutputs } from "../../write/node/outputs.js";
import { Analysis, type AnalysisOptions, type Input, type Located } from "../analysis.js";
import { graphParts } from "../graph/job.js";
import { listedUrls } from "./list.js";
import { writeUrlMap } from "./writer.js";

async function isList({ path }: Located, { headers }: AnalysisOptions): Promise<boolean> {
  const reader = readWarc(path, { headers, threads: 1 });
  try {
    await reader.next();
    return false;
  } catch (error) {
    if (!(error instanceof WarcError) || error.code === "unreadable") return false;
    // A line that starts with a URL can pass for a damaged ARC record.
    return (
      error.code === "not-an-archive" ||
      /^https?:/i.test(toByteString(await firstBytes(bytesOf(path, { headers }), 8), 8))
    );
  } finally {
    await reader.close();
  }
}

/** Writes a URL map of the http(s) URLs that archives captured, and of the first token of each line of lists. */
export function buildUrlMap(
  input: Input,
  path: string,
  options: AnalysisOptions = {},
): Promise<{ urls: number }> {
  return Analysis.run(input, options, (analysis) =>
    withOutputs([path], analysis.writing, async ([sink]) => {
      const [archives, parts]: [Located[], string[]] = [[], []];
      const spill = new Spill(analysis.work, (part) => parts.push(part));
      for (const source of analysis.inputs) {
        if (!(await isList(source, options))) archives.push(source);
        else
          for await (const urls of listedUrls(source.path, { ...options, name: source.name }))
            if (urls.length > 0) await spill.add(urls.join("\n"));
      }
      await spill.flush();
      const { nodes } = await graphParts(analysis, { level: "urls" }, archives);
      const engine = await analysis.engine();
      await engine.load("urls", ["name"], [...parts, ...nodes]);
      return { urls: await writeUrlMap(engine.lines("SELECT DISTINCT name FROM urls", "name"), sink!) };
    }),
  );
}
