// One run of Spark's SQL command line, which is fed statements on its standard input.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { KIB } from "../../message/bytes.js";

export type Properties = Record<string, string | undefined>;

/** The site's `spark-defaults.conf` and the user's settings come after these. */
const DEFAULTS: Properties = {
  "spark.app.name": "warcsmith",
  "spark.sql.catalogImplementation": "in-memory",
  "spark.ui.showConsoleProgress": "true",
  "spark.log.level": "WARN",
  // Spark cannot know the size of what a program prints, and would gather a large table on the driver.
  "spark.sql.autoBroadcastJoinThreshold": "-1",
};
const REQUIRED: Properties = {
  "spark.sql.variable.substitute": "false",
  "spark.hive.cli.print.header": "false",
};
const MAX_LOG = 256 * KIB;

export function findSpark(): string {
  const { SPARK_HOME, PATH = "" } = process.env;
  const folders = SPARK_HOME ? [join(SPARK_HOME, "bin")] : PATH.split(delimiter);
  const found = folders.map((folder) => resolve(folder, "spark-submit")).find(existsSync);
  if (found) return found;
  throw new Error(
    `${SPARK_HOME ? `SPARK_HOME is ${SPARK_HOME}, which has no bin/spark-submit` : "spark-submit is not on the PATH, and SPARK_HOME is not set"}; ` +
      "install Spark with pip install pyspark, which needs Java 17 or later",
  );
}

function propertiesText(properties: Properties): string {
  const escaped = (text: string): string =>
    text.replace(/[^\w./-]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return Object.entries(properties)
    .map(([name, value]) => (value === undefined ? "" : `${escaped(name)}=${escaped(value)}\n`))
    .join("");
}

/** A statement failed, or Spark ended. `log` is what it printed meanwhile. */
export class SparkFailure extends Error {
  readonly log: string;

  constructor(log: string) {
    const lines = log
      .split("\n")
      .filter((line) => /\S/.test(line) && !/^\s+(?:at |\.\.\. )| (?:INFO|WARN) /.test(line));
    const cause =
      lines.findLast((line) => line.includes("most recent failure")) ??
      lines.find((line) => /error|exception/i.test(line));
    super(`Spark failed: ${(cause ?? lines.at(-1) ?? "it ended without a word").trim().slice(0, 600)}`);
    this.log = log;
  }
}

export class SparkSession {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;
  readonly #ended: Promise<void>;
  readonly #properties: string;
  #log = "";
  #queue: Promise<unknown> = Promise.resolve();
  #serial = 0;

  /** `variables` are for executors. They and all settings go through a file that only this user can read, and that goes once Spark is up. */
  constructor(
    folder: string,
    master: string,
    properties: Properties,
    variables: Properties,
    onLog: (text: string) => void,
  ) {
    const submit = findSpark();
    const site = join(process.env.SPARK_CONF_DIR ?? join(dirname(submit), "../conf"), "spark-defaults.conf");
    const shared = Object.fromEntries(
      Object.entries(variables).map(([name, value]) => [`spark.executorEnv.${name}`, value]),
    );
    const file = (this.#properties = join(folder, "spark.properties"));
    const text = [
      propertiesText(DEFAULTS),
      existsSync(site) ? readFileSync(site, "utf8") : "",
      propertiesText({ ...shared, ...properties, ...REQUIRED }),
    ];
    writeFileSync(file, text.join("\n"), { mode: 0o600 });
    const main = "org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver";
    // The executors of a local master are threads of the driver, and have its variables.
    const env = {
      ...process.env,
      ...variables,
      PATH: [dirname(process.execPath), dirname(submit), process.env.PATH].join(delimiter),
    };
    this.#child = spawn(
      submit,
      ["--master", master, "--properties-file", file, "--class", main, "spark-internal"],
      { cwd: folder, env },
    );
    this.#child.stdin.on("error", () => undefined);
    this.#child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      this.#log = (this.#log + chunk.replace(/^\tat .*\n/gm, "")).slice(-MAX_LOG);
      onLog(chunk);
    });
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
    this.#ended = new Promise((done) => {
      this.#child.on("close", () => done());
      this.#child.on("error", (error) => ((this.#log += `Error: ${error.message}`), done()));
    });
  }

  /**
   * Runs some statements, and then a query whose one column has words and numbers. Returns its rows. The command line
   * goes on after a failure, so a mark that the query itself has to print is what shows success.
   */
  ask(statements: readonly string[], query: string): Promise<string[]> {
    const mark = `warcsmith${this.#serial++}`;
    const marked = `SELECT concat('${mark}', ':', line) FROM (${query}) UNION ALL SELECT concat('${mark}', '!')`;
    const run = async (): Promise<string[]> => {
      this.#log = "";
      for (const sql of [...statements, marked, `SELECT concat('${mark}', '.')`])
        this.#child.stdin.write(`${sql.replace(/\s*\n\s*/g, " ")};\n`);
      const rows: string[] = [];
      const pattern = new RegExp(`${mark}([:!.])(.*)`);
      for (let isDone = false; ;) {
        const { value: line, done } = (await this.#lines.next()) as IteratorResult<string, undefined>;
        const [, kind, row] = pattern.exec(line ?? "") ?? [];
        if (done) await this.#ended;
        if (kind && mark === "warcsmith0") rmSync(this.#properties, { force: true });
        if (kind === "." && isDone) return rows;
        // What it wrote to its other pipe may still be on the way.
        if (kind === ".") await sleep(300);
        if (kind === "." || done) throw new SparkFailure(this.#log);
        if (kind === ":") rows.push(row!);
        isDone ||= kind === "!";
      }
    };
    return (this.#queue = this.#queue.then(run, run));
  }

  /** Spark's own hooks end the application and its executors. */
  async close(): Promise<void> {
    this.#child.kill();
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), 20_000);
    await Promise.race([this.#ended, new Promise((done) => this.#child.on("exit", done))]);
    clearTimeout(timer);
    for (const stream of this.#child.stdio) stream?.destroy();
  }
}
