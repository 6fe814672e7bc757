// One run of Spark's SQL shell, which reads statements from its standard input and prints rows to its standard output.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { KIB } from "../../message/bytes.js";
import { WarcsmithError } from "../../message/error.js";
import { SparkFailure } from "./task-failure.js";

/** Spark properties or environment variables, by name. One whose value is `undefined` is left out. */
export type SparkProperties = Record<string, string | undefined>;

interface SparkSessionOptions {
  /** The driver's working folder. */
  readonly folder: string;
  readonly master: string;
  readonly properties: SparkProperties;
  /** Environment variables for the executors. They may be secrets. */
  readonly executorVariables: SparkProperties;
  /** Called with each piece of text that Spark logs. */
  readonly onLog: (text: string) => void;
}

/** The site's `spark-defaults.conf` and the user's properties override these. */
const DEFAULT_PROPERTIES: SparkProperties = {
  "spark.app.name": "warcsmith",
  "spark.sql.catalogImplementation": "in-memory",
  "spark.ui.showConsoleProgress": "true",
  "spark.log.level": "WARN",
  // Spark cannot know how much a program will print, and would collect a large table on the driver to broadcast it.
  "spark.sql.autoBroadcastJoinThreshold": "-1",
};

/** Nothing overrides these, because the statements and the reading of their rows depend on them. */
const REQUIRED_PROPERTIES: SparkProperties = {
  "spark.sql.variable.substitute": "false",
  "spark.hive.cli.print.header": "false",
};

const SQL_SHELL_CLASS = "org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver";
/** Only the end of a statement's log is kept. */
const MAX_LOG_LENGTH = 256 * KIB;
/** The log comes through another pipe than the rows, so the cause of a failure may arrive this much later. */
const LOG_DELAY_MS = 300;
/** How long Spark gets to shut down before it is killed. */
const SHUTDOWN_TIMEOUT_MS = 20_000;

/** Returns the path of `spark-submit`, from `SPARK_HOME` or else from the `PATH`. */
export function findSparkSubmit(): string {
  const { SPARK_HOME, PATH = "" } = process.env;
  const folders = SPARK_HOME ? [join(SPARK_HOME, "bin")] : PATH.split(delimiter);
  const path = folders.map((folder) => resolve(folder, "spark-submit")).find(existsSync);
  if (path) return path;
  const cause = SPARK_HOME
    ? `SPARK_HOME is ${SPARK_HOME}, which has no bin/spark-submit`
    : "spark-submit is not on the PATH, and SPARK_HOME is not set";
  const remedy = "install Spark with pip install pyspark, which needs Java 17 or later";
  throw new WarcsmithError("missing-dependency", `${cause}; ${remedy}`);
}

/** A running SQL shell. Its queries run one after another. */
export class SparkSession {
  readonly #shell: ChildProcessWithoutNullStreams;
  readonly #outputLines: AsyncIterator<string, undefined>;
  readonly #ended: Promise<void>;
  /** The properties file, until Spark has read it. */
  #propertiesPath: string | undefined;
  #log = "";
  #lastQuery: Promise<unknown> = Promise.resolve();
  #queryCount = 0;

  constructor(options: SparkSessionOptions) {
    const sparkSubmit = findSparkSubmit();
    // Properties may be secrets, so they go through a file that only this user can read, and not the command line.
    this.#propertiesPath = join(options.folder, "spark.properties");
    writeFileSync(this.#propertiesPath, propertiesFileText(sparkSubmit, options), { mode: 0o600 });
    this.#shell = spawnShell(sparkSubmit, this.#propertiesPath, options);
    // A write fails only if Spark has ended, which the query reports together with Spark's log.
    this.#shell.stdin.on("error", () => undefined);
    this.#shell.stderr.setEncoding("utf8").on("data", (text: string) => {
      const withoutStackFrames = text.replace(/^\tat .*\n/gm, "");
      this.#log = (this.#log + withoutStackFrames).slice(-MAX_LOG_LENGTH);
      options.onLog(text);
    });
    this.#outputLines = createInterface({ input: this.#shell.stdout })[Symbol.asyncIterator]();
    this.#ended = new Promise((settle) => {
      this.#shell.on("close", () => settle());
      this.#shell.on("error", (error) => {
        this.#log += `Error: ${error.message}`;
        settle();
      });
    });
  }

  /** Runs some statements and then a query, and returns its rows. It must have one column, `line`, of plain words. */
  query(statements: readonly string[], query: string): Promise<string[]> {
    const run = (): Promise<string[]> => this.#runQuery(statements, query);
    const rows = this.#lastQuery.then(run, run);
    this.#lastQuery = rows;
    return rows;
  }

  /** Ends the shell. Spark's shutdown hooks then end the application and its executors. */
  async close(): Promise<void> {
    const exited = new Promise((settle) => this.#shell.on("exit", settle));
    this.#shell.kill();
    const timer = setTimeout(() => this.#shell.kill("SIGKILL"), SHUTDOWN_TIMEOUT_MS);
    await Promise.race([this.#ended, exited]);
    clearTimeout(timer);
    for (const stream of this.#shell.stdio) stream?.destroy();
  }

  /**
   * The shell echoes statements and carries on after a failure, so its output is tagged. `TAG:` starts a row, `TAG!`
   * is printed by the query itself and so proves that it succeeded, and `TAG.` follows whether it did or not. The parts
   * of each tag are joined by SQL, so that an echoed statement does not contain it.
   */
  async #runQuery(statements: readonly string[], query: string): Promise<string[]> {
    const tag = `warcsmith${this.#queryCount}`;
    this.#queryCount++;
    this.#log = "";
    const taggedQuery = `SELECT concat('${tag}', ':', line) FROM (${query}) UNION ALL SELECT concat('${tag}', '!')`;
    for (const sql of [...statements, taggedQuery, `SELECT concat('${tag}', '.')`])
      this.#shell.stdin.write(`${sql.replace(/\s*\n\s*/g, " ")};\n`);

    const taggedLine = new RegExp(`${tag}(?<sign>[:!.])(?<row>.*)`);
    const rows: string[] = [];
    let hasSucceeded = false;
    for (;;) {
      const { sign, row } = taggedLine.exec(await this.#readLine())?.groups ?? {};
      if (sign !== undefined) this.#removePropertiesFile();
      if (sign === ":") rows.push(row!);
      else if (sign === "!") hasSucceeded = true;
      else if (sign === ".") break;
    }
    if (hasSucceeded) return rows;
    await sleep(LOG_DELAY_MS);
    throw new SparkFailure(this.#log);
  }

  async #readLine(): Promise<string> {
    const line = await this.#outputLines.next();
    if (!line.done) return line.value;
    await this.#ended;
    throw new SparkFailure(this.#log);
  }

  /** Once Spark answers, it has read its properties, and the secrets among them need not stay on disk. */
  #removePropertiesFile(): void {
    if (this.#propertiesPath) rmSync(this.#propertiesPath, { force: true });
    this.#propertiesPath = undefined;
  }
}

function spawnShell(
  sparkSubmit: string,
  propertiesPath: string,
  { folder, master, executorVariables }: SparkSessionOptions,
): ChildProcessWithoutNullStreams {
  // The executors of a local master are threads of the driver, so they get their variables, and Node, from here.
  const PATH = [dirname(process.execPath), dirname(sparkSubmit), process.env.PATH].join(delimiter);
  const env = { ...process.env, ...executorVariables, PATH };
  const args = ["--master", master, "--properties-file", propertiesPath, "--class", SQL_SHELL_CLASS];
  return spawn(sparkSubmit, [...args, "spark-internal"], { cwd: folder, env });
}

/** Spark ignores the site's defaults when it is given a properties file, so the file includes them. Later lines win. */
function propertiesFileText(
  sparkSubmit: string,
  { properties, executorVariables }: SparkSessionOptions,
): string {
  const siteFolder = process.env.SPARK_CONF_DIR ?? join(dirname(sparkSubmit), "../conf");
  const sitePath = join(siteFolder, "spark-defaults.conf");
  const variables = Object.fromEntries(
    Object.entries(executorVariables).map(([name, value]) => [`spark.executorEnv.${name}`, value]),
  );
  return [
    formatProperties(DEFAULT_PROPERTIES),
    existsSync(sitePath) ? readFileSync(sitePath, "utf8") : "",
    formatProperties({ ...variables, ...properties, ...REQUIRED_PROPERTIES }),
  ].join("\n");
}

/** Writes properties in the syntax of Java's properties files. */
function formatProperties(properties: SparkProperties): string {
  const escape = (text: string): string =>
    text.replace(/[^\w./-]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return Object.entries(properties)
    .map(([name, value]) => (value === undefined ? "" : `${escape(name)}=${escape(value)}\n`))
    .join("");
}
