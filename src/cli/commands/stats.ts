// `warcsmith stats`: prints tables of how many records and bytes archives have.
import type { Command } from "commander";
import { escapeControls, toJson } from "../../message/escape.js";
import { type Stats, type Tally, warcStats } from "../../tools/stats.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import { wholeNumber } from "../option-values.js";
import { type OutputFlags, withOutput } from "../output.js";
import { inSession, type ReadingFlags, type CommandSession } from "../session.js";
import { DEFAULT_COLUMNS, formatSize } from "../terminal.js";
import { withExample, withOutputOptions, withReadingOptions, withSparkOptions } from "../usage.js";

interface StatsFlags extends ReadingFlags, OutputFlags {
  readonly json?: boolean;
  readonly humanReadable?: boolean;
  readonly top?: number;
}

interface StatsTable {
  readonly title: string;
  readonly rows: readonly Tally[];
}

/** How all the tables are drawn, so that their columns line up. */
interface StatsLayout {
  readonly keyWidth: number;
  /** Whether a key that is wider than its column is cut. */
  readonly cutsKeys: boolean;
  /** The width of the longest bar. There are no bars unless it is positive. */
  readonly barWidth: number;
  readonly formatBytes: (bytes: number) => string;
}

const DEFAULT_TERMINAL_ROWS = 15;
/** The key column is at least as wide as the longest title. */
const MIN_KEY_WIDTH = 6;
const MAX_TERMINAL_KEY_WIDTH = 36;
const MAX_KEY_WIDTH = 72;
const NUMBER_WIDTH = 9;
const MAX_BAR_WIDTH = 24;
/** What a line needs besides its key and bar: three numbers with a space each, a gap of two, and a spare last column. */
const FIXED_WIDTH = 3 * (NUMBER_WIDTH + 1) + 2 + 1;
/** The blocks that are from zero to seven eighths of a character wide. */
const PARTIAL_BLOCKS = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

export function register(program: Command): void {
  const command = program
    .command("stats")
    .description("count records and bytes by type, status, media type and host")
    .argument("[files...]", `${INPUTS_HELP}; CDX and CDXJ files work too`)
    // As in jwarc, -h is not the help here.
    .helpOption("--help")
    .option("-h, --human-readable", "print sizes in kB, MB and GB (default on a terminal)")
    .option(
      "--top <count>",
      `how many rows each table shows (default: ${DEFAULT_TERMINAL_ROWS} on a terminal, otherwise all)`,
      wholeNumber(1),
    )
    .option("--json", "print the counts as one JSON object")
    .action((args: string[], flags: StatsFlags) =>
      inSession(flags, (session) => printStats(args, flags, session)),
    );
  withOutputOptions(command, "write the counts to a file");
  withReadingOptions(command);
  withSparkOptions(command);
  withExample(command, "stats crawl.warc.gz");
}

async function printStats(args: string[], flags: StatsFlags, session: CommandSession): Promise<void> {
  const sources = await resolveInputs(args, session);
  await withOutput(flags, sources, session, async (output) => {
    const stats = await warcStats(sources, session.reading);
    if (stats.records === 0) session.lostInputs.noteEmptyResult(sources.length);
    const lines = flags.json ? [jsonLine(stats, flags)] : textLines(stats, flags, output.isTerminal);
    for (const line of lines) await output.line(line);
  });
}

function jsonLine({ records, size, ...tables }: Stats, { top }: StatsFlags): string {
  const topRows = Object.entries(tables).map(([name, rows]) => [name, rows.slice(0, top)]);
  return toJson({ records, size, ...Object.fromEntries(topRows) });
}

function* textLines(stats: Stats, flags: StatsFlags, onTerminal: boolean): Iterable<string> {
  const top = flags.top ?? (onTerminal ? DEFAULT_TERMINAL_ROWS : Infinity);
  const tables = [
    { title: "RECORD", rows: printableRows(stats.types, top) },
    { title: "STATUS", rows: printableRows(stats.statuses, top) },
    { title: "MIME", rows: printableRows(stats.mediaTypes, top) },
    { title: "HOST", rows: printableRows(stats.hosts, top) },
  ].filter(({ rows }) => rows.length > 0);
  const layout = chooseLayout(tables, flags, onTerminal);
  for (const [index, table] of tables.entries()) {
    if (index > 0) yield "";
    yield* tableLines(table, layout);
  }
}

/** Returns the first `top` rows with their keys escaped, and one more row that sums up any others. */
function printableRows(rows: readonly Tally[], top: number): Tally[] {
  const topRows = rows.slice(0, top).map((row) => ({ ...row, key: escapeControls(row.key) }));
  const rest = rows.slice(top);
  if (rest.length === 0) return topRows;
  const count = rest.reduce((sum, row) => sum + row.count, 0);
  const size = rest.reduce((sum, row) => sum + row.size, 0);
  return [...topRows, { key: `(${rest.length} more)`, count, size }];
}

function chooseLayout(tables: readonly StatsTable[], flags: StatsFlags, onTerminal: boolean): StatsLayout {
  const allRows = tables.flatMap(({ rows }) => rows);
  const widestKey = allRows.reduce((width, { key }) => Math.max(width, key.length), MIN_KEY_WIDTH);
  if (!onTerminal) {
    const formatBytes = flags.humanReadable ? formatSize : String;
    return { keyWidth: Math.min(widestKey, MAX_KEY_WIDTH), cutsKeys: false, barWidth: 0, formatBytes };
  }
  const keyWidth = Math.min(widestKey, MAX_TERMINAL_KEY_WIDTH);
  const freeWidth = (process.stdout.columns || DEFAULT_COLUMNS) - keyWidth - FIXED_WIDTH;
  return { keyWidth, cutsKeys: true, barWidth: Math.min(MAX_BAR_WIDTH, freeWidth), formatBytes: formatSize };
}

function* tableLines({ title, rows }: StatsTable, layout: StatsLayout): Iterable<string> {
  const { keyWidth, cutsKeys, barWidth, formatBytes } = layout;
  const align = (label: string, cells: string[]): string =>
    [label.padEnd(keyWidth), ...cells.map((cell) => cell.padStart(NUMBER_WIDTH))].join(" ");
  const highestCount = rows.reduce((highest, { count }) => Math.max(highest, count), 0);

  yield align(title, ["COUNT", "TOTSIZE", "AVGSIZE"]);
  for (const { key, count, size } of rows) {
    const label = cutsKeys && key.length > keyWidth ? `${key.slice(0, keyWidth - 1)}…` : key;
    const line = align(label, [String(count), formatBytes(size), formatBytes(Math.floor(size / count))]);
    yield barWidth > 0 ? `${line}  ${bar((barWidth * count) / highestCount)}` : line;
  }
}

/** Draws a bar that is `width` characters long, to the nearest eighth. It is never invisible. */
function bar(width: number): string {
  const eighths = Math.max(1, Math.round(8 * width));
  return "█".repeat(Math.floor(eighths / 8)) + PARTIAL_BLOCKS[eighths % 8];
}
