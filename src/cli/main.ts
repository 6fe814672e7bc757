#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { FilterSyntaxError } from "../filter/syntax.js";
import { OutputRefused } from "../storage/node/output-path.js";
import { removeUnfinished, undoings } from "../storage/node/pending-file.js";
import { escapeProse } from "../message/escape.js";
import { OptionError } from "../message/error.js";
import { VERSION } from "../runtime/version.js";
import { ReaderGone } from "./output.js";
import { withRemedy } from "./remedies.js";
import { STOP_SIGNALS, UsageError, withExample } from "./usage.js";

/** In the order of the help. Only the one that is asked for is loaded, since start-up time counts. */
const COMMANDS: Record<string, () => Promise<{ register(program: Command): void }>> = {
  ls: () => import("./commands/ls.js"),
  cdx: () => import("./commands/cdx.js"),
  extract: () => import("./commands/extract.js"),
  stats: () => import("./commands/stats.js"),
  filter: () => import("./commands/filter.js"),
  validate: () => import("./commands/validate.js"),
  repair: () => import("./commands/repair.js"),
  convert: () => import("./commands/convert.js"),
  dedupe: () => import("./commands/dedupe.js"),
  unpack: () => import("./commands/unpack.js"),
  wacz: () => import("./commands/wacz.js"),
  fetch: () => import("./commands/fetch.js"),
  crawl: () => import("./commands/crawl.js"),
  record: () => import("./commands/record.js"),
  recorder: () => import("./commands/recorder.js"),
  ingest: () => import("./commands/ingest.js"),
  collections: () => import("./commands/collections.js"),
  drop: () => import("./commands/drop.js"),
  reindex: () => import("./commands/reindex.js"),
  verify: () => import("./commands/verify.js"),
  serve: () => import("./commands/serve.js"),
  browse: () => import("./commands/browse.js"),
  screenshot: () => import("./commands/screenshot.js"),
  search: () => import("./commands/search.js"),
  audit: () => import("./commands/audit.js"),
  export: () => import("./commands/export.js"),
  run: () => import("./commands/run.js"),
  sql: () => import("./commands/sql.js"),
  graph: () => import("./commands/graph.js"),
  urlmap: () => import("./commands/urlmap.js"),
};

const program = new Command("warcsmith")
  .description("Capture, read, check, store, replay and analyse web archives.")
  .version(VERSION)
  .exitOverride()
  .showHelpAfterError("Add --help for the usage and an example.");
program.command("version", { hidden: true }).action(() => console.log(VERSION));
withExample(program, "cdx crawl.warc.gz -o index.cdx");

let stoppedAt: number | undefined;

function exitStatus(error: unknown): number | undefined {
  if (
    stoppedAt !== undefined ||
    error instanceof ReaderGone ||
    (error as Error | undefined)?.cause instanceof ReaderGone
  )
    return undefined;
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  console.error("%s", `error: ${escapeProse(withRemedy(error))}`);

  return [UsageError, OutputRefused, OptionError, FilterSyntaxError].some((kind) => error instanceof kind)
    ? 2
    : 1;
}

// The inputs still exist, so a partial output is only litter. Not so for the commands that capture.
program.hook("preAction", (_, command) => {
  const {
    output,
    spark,
    signRequest,
    dedupe: captures,
  } = command.opts<{ output?: string; spark?: string; signRequest?: boolean; dedupe?: boolean }>();
  if (signRequest === false) process.env.AWS_NO_SIGN_REQUEST = "yes";
  const makesLitter =
    (output ?? spark) !== undefined ||
    /^(?:dedupe|sql|export|run|ingest|reindex|search)$/.test(command.name());
  if (captures !== undefined || command.name() === "screenshot" || !makesLitter) return;
  const leave = (status: number): never => {
    removeUnfinished();
    process.exit(status);
  };
  for (const [signal, status] of Object.entries({ ...STOP_SIGNALS, SIGHUP: 129 })) {
    process.on(signal, () => {
      // Some programs send their signal twice. A later one comes from someone who will not wait.
      if (stoppedAt !== undefined) return Date.now() - stoppedAt > 1000 ? leave(status) : undefined;
      stoppedAt = Date.now();
      return undoings.size === 0
        ? leave(status)
        : void Promise.allSettled([...undoings].map((undo) => undo())).then(() => leave(status));
    });
  }
});

/** Any command that reads archives or a store may read them from S3. */
function offerUnsigned(command: Command): void {
  for (const inner of command.commands) offerUnsigned(inner);
  if (command.commands.length === 0 && !/^(?:version|fetch|crawl|record|recorder)$/.test(command.name()))
    command.option("--no-sign-request", "read a public S3 bucket without keys");
}

async function run(given = ""): Promise<void> {
  const name = given === "cdxj" ? "cdx" : given;
  for (const load of Object.hasOwn(COMMANDS, name) ? [COMMANDS[name]!] : Object.values(COMMANDS))
    (await load()).register(program);
  offerUnsigned(program);
  await program.parseAsync();
}

run(process.argv[2]).catch((error: unknown) => {
  process.exitCode = exitStatus(error) ?? process.exitCode;
});
