import { type Command, InvalidArgumentError } from "commander";
import { compileFilter } from "../read/node/environment.js";
import { type ReadingFlags, Session } from "./session.js";

/** The command line is wrong. The exit status is 2. */
export class UsageError extends Error {}

/** The signals that stop a command, each with its exit status. */
export const STOP_SIGNALS: Readonly<Record<string, number>> = { SIGINT: 130, SIGTERM: 143 };

export function repeated(value: string, earlier?: string[]): string[] {
  return [...(earlier ?? []), value];
}

export function wholeNumber(least: number, most: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text.trim()) ? Number(text) : NaN;
    if (value >= least && value <= most) return value;
    const range = most < Number.MAX_SAFE_INTEGER ? `from ${least} to ${most}` : `of at least ${least}`;
    throw new InvalidArgumentError(`Expected a whole number ${range}.`);
  };
}

/** `500`, `100k`, `1.5GB` or `64MiB`. */
export function byteSize(text: string): number {
  const [, digits, unit = "", binary] = /^\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i)?)?b?\s*$/i.exec(text) ?? [];
  if (digits === undefined)
    throw new InvalidArgumentError("Expected a size such as 500, 100kB, 1GB or 64MiB.");
  return Math.round(
    Number(digits) * (binary ? 1024 : 1000) ** (unit ? "kmgt".indexOf(unit.toLowerCase()) + 1 : 0),
  );
}

export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/[\s,;]+/).filter((item) => item !== "")];
}

export function withReadingOptions(command: Command): Command {
  command
    .option("--filter <expression>", "take only the records that match, as the filter command does")
    .option("--strict", "refuse quirks that are otherwise read with a warning");
  return withWorkOptions(command);
}

export function withWorkOptions(command: Command): Command {
  return command
    .option(
      "-j, --threads <count>",
      "threads to use (default: one for each core, up to 8)",
      wholeNumber(1, 256),
    )
    .option("-q, --quiet", "show no warnings and no progress");
}

export function withSparkOptions(command: Command): Command {
  const setting = (text: string, earlier?: Record<string, string>): Record<string, string> => {
    // Commander would repeat the value, which may be a secret.
    if (!/^[^=\s]+=/.test(text))
      throw new UsageError("--spark-conf takes NAME=VALUE, such as spark.executor.memory=2g");
    return { ...earlier, [text.slice(0, text.indexOf("="))]: text.slice(text.indexOf("=") + 1) };
  };
  return command
    .option("--spark <master>", "run on Spark: local[2], spark://HOST:PORT or any other master")
    .option("--spark-conf <name=value>", "a setting of Spark's; repeat it for more", setting)
    .option(
      "--spark-work <folder>",
      "a folder or s3:// prefix that all executors reach (default: a temporary folder)",
    );
}

export function withDecodingOption(command: Command): Command {
  return command.option(
    "--max-decoded-size <size>",
    "how far a payload may expand (default: 1GiB)",
    byteSize,
  );
}

export function withOutputOptions(command: Command, what: string): Command {
  return command.option("-o, --output <file>", what).option("--force", "replace the output if it exists");
}

export function withExample(command: Command, ...examples: string[]): Command {
  return command.addHelpText(
    "after",
    `\nExample:\n${examples.map((example) => `  warcsmith ${example}`).join("\n")}`,
  );
}

/** Runs a command's work, sums up its problems, and sets the exit status. */
export async function inSession(
  flags: ReadingFlags,
  work: (session: Session) => Promise<void>,
): Promise<void> {
  if (flags.filter !== undefined) compileFilter(flags.filter); // A syntax error comes before any output.
  const session = new Session(flags);
  try {
    if (flags.spark !== undefined) await session.startSpark(flags.spark);
    else if (flags.sparkConf ?? flags.sparkWork)
      throw new UsageError("--spark-conf and --spark-work need --spark");
    await work(session);
  } finally {
    await session.spark?.close();
    session.end();
    if (session.failed) process.exitCode = 1;
  }
}

/** A signal for Ctrl-C and `kill`. A second one ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const [name, status] of Object.entries(STOP_SIGNALS)) {
    process.on(name, () => (controller.signal.aborted ? process.exit(status) : controller.abort(status)));
  }
  return controller.signal;
}

/** The port that `PORT` names, or 8080. */
export function defaultPort(): number {
  const { PORT = "" } = process.env;
  if (!/^\d{0,5}$/.test(PORT) || Number(PORT) > 65_535) throw new UsageError("PORT must be a port number");
  return Number(PORT || 8080);
}
