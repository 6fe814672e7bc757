import type { Command } from "commander";
import { escapeControls, toJson } from "../../message/escape.js";
import { type Tally, warcStats } from "../../tools/stats.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import { type OutputFlags, withOutput } from "../output.js";
import type { ReadingFlags, Session } from "../session.js";
import { formatSize } from "../terminal.js";
import {
  inSession,
  wholeNumber,
  withExample,
  withOutputOptions,
  withReadingOptions,
  withSparkOptions,
} from "../usage.js";

interface Flags extends ReadingFlags, OutputFlags {
  readonly json?: boolean;
  readonly humanReadable?: boolean;
  readonly top?: number;
}

const TERMINAL_ROWS = 15;
const KEY_WIDTH = 36;
const BAR_WIDTH = 24;

export function register(program: Command): void {
  const command = program
    .command("stats")
    .description("count records and bytes by type, status, media type and host")
    .argument("[files...]", `${INPUTS_HELP}; CDX and CDXJ files work too`)
    .helpOption("--help")
    .option("-h, --human-readable", "print sizes as kB, MB and GB, as on a terminal")
    .option(
      "--top <count>",
      `rows in each table (default: ${TERMINAL_ROWS} on a terminal, otherwise all)`,
      wholeNumber(1),
    )
    .option("--json", "print one JSON object")
    .action((args: string[], flags: Flags) => inSession(flags, (session) => stats(args, flags, session)));
  withExample(
    withSparkOptions(withReadingOptions(withOutputOptions(command, "write to a file"))),
    "stats crawl.warc.gz",
  );
}

async function stats(args: string[], flags: Flags, session: Session): Promise<void> {
  const sources = await resolveInputs(args, session);
  await withOutput(flags, sources, session, async (output) => {
    const all = await warcStats(sources, session.reading);
    const { records, size, ...tables } = all;
    if (flags.json) {
      const cut = Object.entries(tables).map(([name, rows]) => [name, rows.slice(0, flags.top)]);
      return output.line(toJson({ records, size, ...Object.fromEntries(cut) }));
    }
    const titled = Object.entries({
      RECORD: all.types,
      STATUS: all.statuses,
      MIME: all.mediaTypes,
      HOST: all.hosts,
    });
    const top = flags.top ?? (output.isTerminal ? TERMINAL_ROWS : Infinity);
    const shown = titled
      .filter(([, rows]) => rows.length > 0)
      .map(([title, rows]) => ({ title, rows: withRest(rows, top) }));
    const widest = shown.reduce(
      (most, { rows }) => rows.reduce((m, { key }) => Math.max(m, key.length), most),
      6,
    );
    const width = Math.min(widest, output.isTerminal ? KEY_WIDTH : 2 * KEY_WIDTH);
    const barWidth = output.isTerminal ? Math.min(BAR_WIDTH, (process.stdout.columns || 80) - width - 33) : 0;
    const format = flags.humanReadable || output.isTerminal ? formatSize : String;
    const line = (key: string, ...cells: string[]): string =>
      `${key.padEnd(width)} ${cells.map((cell) => cell.padStart(9)).join(" ")}`;

    for (const [i, { title, rows }] of shown.entries()) {
      const most = rows.reduce((m, { count }) => Math.max(m, count), 0);
      await output.line(`${i > 0 ? "\n" : ""}${line(title, "COUNT", "TOTSIZE", "AVGSIZE")}`);
      for (const { key, count, size: total } of rows) {
        const name = output.isTerminal && key.length > width ? `${key.slice(0, width - 1)}…` : key;
        const cells = line(name, String(count), format(total), format(Math.floor(total / count)));
        await output.line(barWidth > 0 ? `${cells}  ${bar((barWidth * count) / most)}` : cells);
      }
    }
    return undefined;
  });
}

/** The first rows, ready to print, and one that sums up the others. */
function withRest(rows: readonly Tally[], top: number): Tally[] {
  const first = rows.slice(0, top).map((row) => ({ ...row, key: escapeControls(row.key) }));
  const sum = (field: "count" | "size"): number =>
    rows.slice(top).reduce((total, row) => total + row[field], 0);
  return rows.length > top
    ? [...first, { key: `(${rows.length - top} more)`, count: sum("count"), size: sum("size") }]
    : first;
}

function bar(cells: number): string {
  const eighths = Math.max(1, Math.round(8 * cells));
  return "█".repeat(eighths >> 3) + " ▏▎▍▌▋▊▉".charAt(eighths & 7).trim();
}
