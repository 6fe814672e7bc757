import type { Command } from "commander";
import type { Marked } from "../../store/text/results.js";
import { escapeControls, toJson } from "../../message/escape.js";
import { withPeriodOptions } from "../analysis-options.js";
import { plural } from "../archive-output.js";
import { withOutput } from "../output.js";
import { inStore, type StoreFlags, withStoreOption } from "../store-options.js";
import { formatDay } from "../terminal.js";
import { wholeNumber, withExample } from "../usage.js";

interface Flags extends StoreFlags {
  readonly name: string;
  readonly host?: string;
  readonly from?: string;
  readonly to?: string;
  readonly limit: number;
  readonly offset: number;
  readonly json?: boolean;
}

const shown = (parts: Marked): string =>
  escapeControls(parts.map((part, i) => (i % 2 ? `[${part}]` : part)).join(""));

/** The shell has taken the quotes off a phrase, unless the whole query is one argument. */
function queryOf(words: readonly string[]): string {
  return words
    .map((word) => (words.length > 1 && /^[^"]*\s[^"]*$/.test(word) ? `"${word}"` : word))
    .join(" ");
}

export function register(program: Command): void {
  const command = program
    .command("search")
    .description("search the titles and text of a collection")
    .argument("<words...>", `all must occur; '"a phrase"', prefix* and, after --, -unwanted`)
    .requiredOption("-n, --name <name>", "the collection")
    .option("--host <host>", "only this host and its subdomains")
    .option("--limit <count>", "how many results", wholeNumber(1), 20)
    .option("--offset <count>", "how many to pass over first", wholeNumber(0), 0)
    .option("--json", "print one JSON object for each")
    .option("-q, --quiet", "show no notes")
    .action((words: string[], flags: Flags) =>
      inStore(flags, async (store, session) => {
        const collection = await store.collection(flags.name);
        const { total, hits, unindexed } = await collection.search(queryOf(words), flags);
        await withOutput({}, [], session, async (output) => {
          for (const hit of hits) {
            const { url, timestamp } = hit.captures[0]!;
            const others =
              hit.count > 1 ? ` (${hit.count} identical captures since ${formatDay(hit.first)})` : "";
            const lines = [
              `${formatDay(timestamp)} ${escapeControls(url)}${others}`,
              shown(hit.title),
              shown(hit.snippet),
            ];
            await output.line(flags.json ? toJson(hit) : lines.filter(Boolean).join("\n  "));
          }
        });
        if (unindexed > 0)
          session.note(
            `warning: the text index lacks ${plural(unindexed, "file")}; warcsmith reindex --text-only ${flags.name} adds them`,
          );
        if (!flags.json)
          session.note(`${hits.length < total ? `${hits.length} of ` : ""}${plural(total, "result")}`);
      }),
    );
  withExample(
    withStoreOption(withPeriodOptions(command)),
    `search --name news '"high water"' harbour --from 2024`,
  );
}
