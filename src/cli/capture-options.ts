// The flags that every command that captures has, and their translation into the library's options.
import { readFileSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { FetchOptions } from "../capture/options.js";
import { Masker } from "../http/masking.js";
import { UsageError } from "./exit-status.js";
import { byteSize, collectRepeated } from "./option-values.js";
import type { OutputFlags } from "./output.js";
import { withOutputOptions } from "./usage.js";

export interface CaptureFlags extends OutputFlags {
  /** jwarc's name for `--output`. */
  readonly outputFile?: string;
  readonly userAgent?: string;
  readonly header?: string[];
  readonly readTimeout?: number;
  readonly maxTime?: number;
  readonly maxLength?: number;
  /** The path of a PEM file. */
  readonly ca?: string;
  readonly insecure?: boolean;
  readonly proxy?: string | false;
  readonly allowPrivate?: boolean;
  readonly keepCredentials?: boolean;
  readonly dedupe: boolean;
  readonly quiet?: boolean;
}

const MILLISECONDS_PER_UNIT = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const MAX_DISPLAYED_URL_LENGTH = 300;

/** Parses `250ms`, `1.5s`, `10m` or `2h` into milliseconds. A whole number without a unit is milliseconds, as in jwarc. */
export function parseDuration(text: string): number {
  const [, amount, unit] = /^\s*(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)?\s*$/i.exec(text) ?? [];
  if (amount === undefined || (!unit && amount.includes(".")))
    throw new InvalidArgumentError("Expected a time such as 250ms, 1.5s, 10m or 2h.");
  const unitName = (unit?.toLowerCase() ?? "ms") as keyof typeof MILLISECONDS_PER_UNIT;
  return Math.round(Number(amount) * MILLISECONDS_PER_UNIT[unitName]);
}

/** Adds the flags of every command that captures. `makesRequests` is false for one that only forwards a client's. */
export function withCaptureOptions(
  command: Command,
  { outputHelp, makesRequests }: { readonly outputHelp: string; readonly makesRequests: boolean },
): Command {
  withOutputOptions(command, outputHelp).addOption(new Option("--output-file <file>").hideHelp());
  if (makesRequests) {
    command
      .option("-A, --user-agent <text>", "the User-Agent header to send")
      .option("-H, --header <line>", 'a header to send, as "Name: value"; may be repeated', collectRepeated)
      .option("--allow-private", "let links, assets and redirects reach private addresses");
  }
  return command
    .option(
      "--read-timeout <time>",
      "how long to wait for a connection, and then for each byte",
      parseDuration,
    )
    .option("--max-time <time>", "truncate a response after this long", parseDuration)
    .option("--max-length <size>", "truncate a response after this many bytes", byteSize)
    .option("--ca <file>", "also trust the CA certificates in this PEM file")
    .option("-k, --insecure", "do not verify the certificates of servers")
    .option("--proxy <url>", "use this HTTP proxy, instead of the one in http_proxy or https_proxy")
    .option("--no-proxy", "use no proxy, whatever the environment says")
    .option("--keep-credentials", "store passwords, Authorization headers and cookies without masking them")
    .option("--no-dedupe", "store a repeated payload again, instead of as a revisit record")
    .option("-q, --quiet", "show only failures");
}

export function captureOutputOf({ output, outputFile }: CaptureFlags): string | undefined {
  return output ?? outputFile;
}

export function fetchOptionsOf(flags: CaptureFlags): FetchOptions {
  return {
    userAgent: flags.userAgent,
    headers: flags.header?.map(parseHeaderFlag),
    readTimeout: flags.readTimeout,
    maxTime: flags.maxTime,
    maxLength: flags.maxLength,
    ca: flags.ca === undefined ? undefined : readFileSync(flags.ca, "utf8"),
    insecure: flags.insecure,
    proxy: flags.proxy,
    allowPrivate: flags.allowPrivate,
    keepCredentials: flags.keepCredentials,
    dedupe: flags.dedupe,
  };
}

function parseHeaderFlag(line: string): [name: string, value: string] {
  const [, name, value = ""] = /^\s*([^\s:]+)\s*:\s*(.*?)\s*$/s.exec(line) ?? [];
  // The message does not quote the line, which may hold a secret.
  if (!name) throw new UsageError('--header takes "Name: value"');
  return [name, value];
}

/** A URL for a message: without its user name and password, with secrets in its query masked, and shortened. */
export function displayUrl(url: URL | string): string {
  const { origin, pathname, search } = new URL(url);
  return new Masker().url(origin + pathname + search).slice(0, MAX_DISPLAYED_URL_LENGTH);
}
