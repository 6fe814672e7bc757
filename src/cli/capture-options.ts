import { readFileSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { FetchOptions } from "../capture/redirects.js";
import { Masker } from "../http/masking.js";
import type { OutputFlags } from "./output.js";
import { byteSize, repeated, UsageError, withOutputOptions } from "./usage.js";

/** The options of every command that captures. */
export interface CaptureFlags extends OutputFlags {
  readonly outputFile?: string;
  readonly userAgent?: string;
  readonly header?: string[];
  readonly readTimeout?: number;
  readonly maxTime?: number;
  readonly maxLength?: number;
  readonly ca?: string;
  readonly insecure?: boolean;
  readonly proxy?: string | false;
  readonly allowPrivate?: boolean;
  readonly keepCredentials?: boolean;
  readonly dedupe: boolean;
  readonly quiet?: boolean;
}

const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** `250ms`, `1.5s`, `10m` or `2h`. A bare whole number is milliseconds, as in jwarc. */
export function duration(text: string): number {
  const [, amount, unit] = /^\s*(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)?\s*$/i.exec(text) ?? [];
  if (amount === undefined || (!unit && amount.includes(".")))
    throw new InvalidArgumentError("Expected a time such as 250ms, 1.5s, 10m or 2h.");
  return Math.round(Number(amount) * UNITS[(unit?.toLowerCase() ?? "ms") as keyof typeof UNITS]);
}

/** `requests` adds the options of commands that make up their own requests. */
export function withCaptureOptions(command: Command, output: string, requests: boolean): Command {
  withOutputOptions(command, output).addOption(new Option("--output-file <file>").hideHelp());
  if (requests) {
    command
      .option("-A, --user-agent <text>", "the User-Agent header")
      .option("-H, --header <line>", '"Name: value" to send; may be repeated', repeated)
      .option("--allow-private", "let links, assets and redirects reach private addresses");
  }
  return command
    .option("--read-timeout <time>", "how long to wait for a connection or a byte", duration)
    .option("--max-time <time>", "truncate a response after this long", duration)
    .option("--max-length <size>", "truncate a response after this many bytes", byteSize)
    .option("--ca <file>", "also trust the certificates in this PEM file")
    .option("-k, --insecure", "accept any server's certificate")
    .option("--proxy <url>", "an HTTP proxy to go through, in place of http_proxy and https_proxy")
    .option("--no-proxy", "go through no proxy")
    .option("--keep-credentials", "store passwords, Authorization and cookies as they were sent")
    .option("--no-dedupe", "store a repeated payload again, not as a revisit")
    .option("-q, --quiet", "show only failures");
}

export function outputOf({ output, outputFile }: CaptureFlags): string | undefined {
  return output ?? outputFile;
}

export function captureOptions(flags: CaptureFlags): FetchOptions {
  const {
    userAgent,
    readTimeout,
    maxTime,
    maxLength,
    insecure,
    proxy,
    allowPrivate,
    keepCredentials,
    dedupe,
  } = flags;
  const headers = (flags.header ?? []).map((line): [string, string] => {
    const [, name, value] = /^\s*([^\s:]+)\s*:\s*(.*?)\s*$/s.exec(line) ?? [];
    // The line is not shown, since it may hold a secret.
    if (!name) throw new UsageError('--header takes "Name: value"');
    return [name, value!];
  });
  const ca = flags.ca === undefined ? undefined : readFileSync(flags.ca, "utf8");
  return {
    userAgent,
    headers,
    readTimeout,
    maxTime,
    maxLength,
    ca,
    insecure,
    proxy,
    allowPrivate,
    keepCredentials,
    dedupe,
  };
}

/** A URL as messages show it. */
export function shownUrl(url: URL | string): string {
  const { origin, pathname, search } = new URL(url);
  return new Masker().url(origin + pathname + search).slice(0, 300);
}
