// Parsers for the values of command-line options. Commander calls each with the text and the option's earlier value.
import { InvalidArgumentError } from "commander";
import { UsageError } from "./exit-status.js";

/** Collects the values of an option that may be repeated. */
export function collectRepeated(value: string, earlier?: string[]): string[] {
  return [...(earlier ?? []), value];
}

/** Collects the items of a list that commas, semicolons or spaces separate. The option may also be repeated. */
export function commaList(text: string, earlier: string[] = []): string[] {
  const items = text.split(/[\s,;]+/).filter((item) => item !== "");
  return [...earlier, ...items];
}

/** Returns a parser for a whole number from `min` to `max`. */
export function wholeNumber(min: number, max: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text.trim()) ? Number(text) : NaN;
    if (value >= min && value <= max) return value;
    const range = max < Number.MAX_SAFE_INTEGER ? `from ${min} to ${max}` : `of at least ${min}`;
    throw new InvalidArgumentError(`Expected a whole number ${range}.`);
  };
}

const SIZE = /^\s*(?<amount>\d+(?:\.\d+)?)\s*(?:(?<prefix>[kmgt])(?<binary>i)?)?b?\s*$/i;
const PREFIX_EXPONENTS: Record<string, number> = { "": 0, k: 1, m: 2, g: 3, t: 4 };

/** Parses a number of bytes, such as `500`, `100k`, `1.5GB` or `64MiB`. */
export function byteSize(text: string): number {
  const { amount, prefix = "", binary } = SIZE.exec(text)?.groups ?? {};
  if (amount === undefined)
    throw new InvalidArgumentError("Expected a size such as 500, 100kB, 1GB or 64MiB.");
  const base = binary ? 1024 : 1000;
  return Math.round(Number(amount) * base ** PREFIX_EXPONENTS[prefix.toLowerCase()]!);
}

/** Collects the `NAME=VALUE` settings of `--spark-conf`. */
export function sparkSetting(text: string, earlier?: Record<string, string>): Record<string, string> {
  // Commander's own error would repeat the value, which may be a secret.
  if (!/^[^=\s]+=/.test(text))
    throw new UsageError("--spark-conf takes NAME=VALUE, such as spark.executor.memory=2g");
  const separator = text.indexOf("=");
  return { ...earlier, [text.slice(0, separator)]: text.slice(separator + 1) };
}

/** Returns the port in the environment variable `PORT`, or 8080. */
export function defaultPort(): number {
  const { PORT = "" } = process.env;
  if (!/^\d{0,5}$/.test(PORT) || Number(PORT) > 65_535) throw new UsageError("PORT must be a port number");
  return Number(PORT || 8080);
}
