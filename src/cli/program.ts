// Builds the `warcsmith` program from its commands. `main.ts` runs it.
import { Command } from "commander";
import { VERSION } from "../runtime/version.js";
import { register as registerLs } from "./commands/ls.js";
import { printToStderr, printToStdout } from "./standard-streams.js";
import { withExample } from "./usage.js";

interface CommandModule {
  /** Adds the module's command to the program. */
  register(program: Command): void;
}

/** The module of each command, in the order in which the help lists them. */
const COMMANDS: Record<string, () => Promise<CommandModule>> = {
  // `ls` is imported statically, so that the bundler puts all that it needs into as few files as possible.
  ls: async () => ({ register: registerLs }),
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

/** These commands read neither archives nor a store, so they never read from S3. */
const COMMANDS_WITHOUT_INPUTS = new Set(["version", "fetch", "crawl", "record", "recorder"]);

/**
 * Builds the program without parsing any arguments. If `commandName` names a command, only that command is loaded,
 * which keeps start-up fast. Otherwise the program has every command.
 */
export async function createProgram(commandName?: string): Promise<Command> {
  // Commands inherit these settings, so they have to be made before any command is added.
  const program = new Command("warcsmith")
    .description("Capture, read, check, store, replay and analyse web archives.")
    .configureOutput({ writeOut: printToStdout, writeErr: printToStderr })
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError("Add --help for the usage and an example.");
  program.command("version", { hidden: true }).action(() => printToStdout(`${VERSION}\n`));
  withExample(program, "cdx crawl.warc.gz -o index.cdx");

  for (const load of loadersFor(commandName)) {
    const commandModule = await load();
    commandModule.register(program);
  }
  addUnsignedS3Option(program);
  return program;
}

function loadersFor(commandName = ""): (() => Promise<CommandModule>)[] {
  // The module of `cdx` also defines `cdxj`.
  const moduleName = commandName === "cdxj" ? "cdx" : commandName;
  return Object.hasOwn(COMMANDS, moduleName) ? [COMMANDS[moduleName]!] : Object.values(COMMANDS);
}

/** Adds `--no-sign-request` to every command that reads archives or a store, since those may be in S3. */
function addUnsignedS3Option(command: Command): void {
  for (const subcommand of command.commands) addUnsignedS3Option(subcommand);
  if (command.commands.length > 0 || COMMANDS_WITHOUT_INPUTS.has(command.name())) return;
  command.option("--no-sign-request", "read a public S3 bucket without keys");
  command.on("option:no-sign-request", () => {
    // Threads and Spark's executors inherit the setting through the environment.
    process.env.AWS_NO_SIGN_REQUEST = "yes";
  });
}
