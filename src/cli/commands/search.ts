// warcsmith search: searches the titles and text of a collection.
import type { Command } from "commander";
import { escapeControls, toJson } from "../../message/escape.js";
import type { Marked, SearchHit } from "../../store/text/results.js";
import { withPeriodOptions } from "../analysis-options.js";
import { plural } from "../terminal.js";
import { withOutput } from "../output.js";
import { inStore, type StoreFlags, withStoreOption } from "../store-options.js";
import { formatDay } from "../terminal.js";
import { withExample } from "../usage.js";
import { wholeNumber } from "../option-values.js";

interface SearchFlags extends StoreFlags {
  readonly name: string;
  readonly host?: string;
  readonly from?: string;
  readonly to?: string;
  readonly limit: number;
  readonly offset: number;
  readonly json?: boolean;
}

/** The shell removes the quotes around a phrase, so they are put back. A single argument is the whole query as it is. */
function queryOf(args: readonly string[]): string {
  if (args.length === 1) return args[0]!;
  const isUnquotedPhrase = (argument: string): boolean => /\s/.test(argument) && !argument.includes('"');
  return args.map((argument) => (isUnquotedPhrase(argument) ? `"${argument}"` : argument)).join(" ");
}

/** Puts square brackets around the matches. */
function formatMarked(parts: Marked): string {
  return escapeControls(parts.map((part, i) => (i % 2 === 1 ? `[${part}]` : part)).join(""));
}

function formatHit({ captures, count, first, title, snippet }: SearchHit): string {
  const latest = captures[0]!;
  const repeats = count > 1 ? ` (${count} identical captures since ${formatDay(first)})` : "";
  const heading = `${formatDay(latest.timestamp)} ${escapeControls(latest.url)}${repeats}`;
  return [heading, formatMarked(title), formatMarked(snippet)].filter(Boolean).join("\n  ");
}

function runSearch(words: string[], flags: SearchFlags): Promise<void> {
  return inStore(flags, async (store, session) => {
    const collection = await store.collection(flags.name);
    const { total, hits, unindexed } = await collection.search(queryOf(words), flags);
    await withOutput({}, [], session, async (output) => {
      for (const hit of hits) await output.line(flags.json ? toJson(hit) : formatHit(hit));
    });
    if (unindexed > 0) {
      const remedy = `warcsmith reindex --text-only ${flags.name} adds them`;
      session.note(`warning: the text index lacks ${plural(unindexed, "file")}; ${remedy}`);
    }
    if (flags.json) return;
    const results = plural(total, "result");
    session.note(hits.length < total ? `${hits.length} of ${results}` : results);
  });
}

export function register(program: Command): void {
  const command = program
    .command("search")
    .description("search the titles and text of a collection")
    .argument("<words...>", `words that must all occur; also '"a phrase"', prefix* and, after --, -excluded`)
    .requiredOption("-n, --name <name>", "the collection to search")
    .option("--host <host>", "search only this host and its subdomains")
    .option("--limit <count>", "the number of results to print", wholeNumber(1), 20)
    .option("--offset <count>", "the number of results to skip", wholeNumber(0), 0)
    .option("--json", "print one JSON object for each result")
    .option("-q, --quiet", "do not print the number of results or warnings")
    .action(runSearch);
  withExample(
    withStoreOption(withPeriodOptions(command)),
    `search --name news '"high water"' harbour --from 2024`,
  );
}
