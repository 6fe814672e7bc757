// Jobs on a real Spark. An application takes many seconds to start, so each test checks several things with one.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cdxLines, createWacz, validateWarc, warcStats } from "warcsmith";
import { exportTable, hostGraph, openSpark, pageGraph } from "warcsmith/analysis";
import { openStore } from "warcsmith/archive";
import { flipped, gzip, httpBlock, join as joinBytes, request, response } from "../support/archives.js";
import { collect } from "../support/read.js";
import { capture, newStore, warcFile } from "../support/replay.js";
import { newBucket, services } from "../support/services.js";
import { generatedSite } from "../support/site.js";
import { file, folder, ROOT, warcsmith } from "../support/system.js";

const TIMEOUT_MS = 600_000;
/** These settings make Java start quickly and stay small. */
const JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
const CONF = {
  "spark.ui.enabled": "false",
  "spark.driver.host": "127.0.0.1",
  // Even small inputs are sorted in several partitions, as large ones would be.
  "spark.sql.shuffle.partitions": "3",
  "spark.sql.adaptive.coalescePartitions.enabled": "false",
  "spark.driver.extraJavaOptions": JAVA_OPTIONS,
  "spark.executor.extraJavaOptions": JAVA_OPTIONS,
};
const CONF_FLAGS = Object.entries(CONF).flatMap(([name, value]) => ["--spark-conf", `${name}=${value}`]);

function sparkFor(master, options) {
  const spark = openSpark(master, { conf: CONF, ...options });
  onTestFinished(() => spark.close(), 60_000);
  return spark;
}

const filesIn = (path) =>
  readdirSync(path, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

/** Returns the SHA-1 of each file under a folder, by its relative path. */
function hashesIn(root) {
  const sha1Of = (path) => createHash("sha1").update(readFileSync(path)).digest("hex");
  return Object.fromEntries(filesIn(root).map((path) => [relative(root, path), sha1Of(path)]));
}

/** Returns the UTF-8 bytes of some text, one character for each byte, as the archive builders take them. */
const utf8 = (text) => Buffer.from(text).toString("latin1");

/** Returns inputs that cover a file of several ranges, odd names and URLs, revisits, a POST, damage and a WACZ. */
async function variedInputs() {
  const odd = ["é\t\"'", "\\N", "😀;--${x}", "\uffee"].map((path) =>
    capture(utf8(`http://odd.example/${path}`), utf8(`<a href="/😀\\N">a\t'"é</a>`)),
  );
  const post = [
    request('POST / HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 7\r\n\r\n{"a":1}'),
    response(httpBlock()),
  ];
  const members = [...odd, ...post].map((bytes) => gzip(bytes));
  const wacz = join(folder(), "a.wacz");
  await createWacz(join(ROOT, "samples/sample.warc.gz"), wacz);
  return [
    warcFile(generatedSite(700, 30_000).records),
    file(joinBytes(members, flipped(members[0], 50), members[1]), `ü "x"\t'$(id);\\.warc.gz`),
    join(ROOT, "samples/harbour.warc.gz"),
    wacz,
  ];
}

test(
  "on a cluster, every job gives what it gives on local threads",
  async (context) => {
    const { master } = services(context);
    const files = await variedInputs();
    const stages = new Set();
    const runEveryJob = async (spark) => {
      const out = folder();
      const problems = [];
      const options = { spark, onDamage: (damage) => problems.push(damage) };
      await exportTable("captures", files, join(out, "captures.parquet"), options);
      await exportTable("links", files, join(out, "links.csv"), options);
      const graphs = [
        await pageGraph(files, join(out, "pages"), { ...options, allTargets: true }),
        await hostGraph(files, join(out, "hosts"), options),
      ];
      const store = newStore();
      await store.ingest("c", files, { ...options, inPlace: true });
      const collection = await store.collection("c");
      return {
        graphs,
        files: hashesIn(out),
        cdx: await collect(cdxLines(files, { ...options, fullPath: true })),
        cdxj: await collect(cdxLines(files, { ...options, format: "CDXJ", postAppend: true, sort: false })),
        findings: await collect(validateWarc(files, { spark })),
        stats: await warcStats(files, options),
        captures: await collect(collection.captures()),
        found: await collection.search("storm"),
        problems,
      };
    };
    const local = await runEveryJob(undefined);
    expect(local.cdx.length).toBeGreaterThan(700);
    expect(local.problems).toHaveLength(8);
    const spark = sparkFor(master, { onProgress: ({ stage }) => stages.add(stage) });
    expect(await runEveryJob(spark)).toEqual(local);
    expect(stages.size).toBeGreaterThan(0);
  },
  TIMEOUT_MS,
);

test(
  "executors read and write S3 with keys that reach no command line and no log",
  async (context) => {
    const { master, folder: logs, env } = services(context);
    const bucket = await newBucket(context);
    const paths = await variedInputs();
    for (const [i, path] of paths.entries())
      await bucket.put(`in/${i} ${path.split("/").at(-1).replace("\\", "")}`, readFileSync(path));
    const spark = sparkFor(master, { work: `${bucket.url}/work` });

    /** Ingests the inputs as the collection `name`, exports their links to `NAME.parquet`, and returns the captures. */
    async function ingestAndExport(name, jobOptions) {
      const options = { inPlace: true, text: false, onDamage() {}, ...jobOptions };
      const store = openStore(`${bucket.url}/store`);
      await store.ingest(name, `${bucket.url}/in/`, options);
      const collection = await store.collection(name);
      const captures = await collect(collection.captures());
      await exportTable("links", `${bucket.url}/in/`, `${bucket.url}/${name}.parquet`, options);
      store.close();
      return captures;
    }
    const localCaptures = await ingestAndExport("local", {});
    expect(localCaptures.length).toBeGreaterThan(700);
    expect(await ingestAndExport("spark", { spark })).toEqual(localCaptures);
    expect(await bucket.get("spark.parquet")).toEqual(await bucket.get("local.parquet"));

    const commandLine = (pid) =>
      existsSync(`/proc/${pid}/cmdline`) ? readFileSync(`/proc/${pid}/cmdline`, "latin1") : "";
    const commands = readdirSync("/proc").filter(Number).map(commandLine);
    expect(commands).toContainEqual(expect.stringContaining("CoarseGrainedExecutorBackend"));
    const logged = filesIn(logs)
      .filter((path) => /(?:master|worker-\d)\.out$|\/std(?:out|err)$/.test(path))
      .map((path) => readFileSync(path, "latin1"));
    expect([...commands, ...logged].filter((text) => text.includes(env.AWS_SECRET_ACCESS_KEY))).toEqual([]);
    await spark.close();
    expect(await bucket.keys("work/")).toEqual([]);
  },
  TIMEOUT_MS,
);

/**
 * Returns a folder with `job.mjs`, which imports a module and a package of its own, and runs `statements` for each
 * record. There, `isFirstTime(name)` is true only once across all attempts, and leaves the job's URL in the file `name`.
 */
function jobWith(statements) {
  const jobFolder = folder({ "imported.mjs": 'export { upper } from "shout";' });
  mkdirSync(join(jobFolder, "node_modules/shout"), { recursive: true });
  writeFileSync(join(jobFolder, "node_modules/shout/package.json"), '{"name":"shout"}');
  writeFileSync(
    join(jobFolder, "node_modules/shout/index.js"),
    "exports.upper = (text) => text.toUpperCase();",
  );
  const code = `import { existsSync, readFileSync, writeFileSync } from "node:fs";
    import { upper } from "./imported.mjs";
    function isFirstTime(name) {
      const marker = ${JSON.stringify(jobFolder)} + "/" + name;
      if (existsSync(marker)) return false;
      writeFileSync(marker, import.meta.url);
      return true;
    }
    export default function* ({ url }) { ${statements}; yield { url: upper(url) }; }`;
  writeFileSync(join(jobFolder, "job.mjs"), code);
  return jobFolder;
}

test(
  "no row is lost or doubled when a task's Node and then a whole executor are killed",
  async (context) => {
    const { master } = services(context);
    const jobFolder = jobWith(`
    if (url.endsWith("/p333") && isFirstTime("node")) process.kill(process.pid, "SIGKILL");
    if (url.endsWith("/p666") && isFirstTime("executor")) {
      let pid = process.ppid;
      while (!readFileSync("/proc/" + pid + "/cmdline", "utf8").includes("CoarseGrainedExecutorBackend"))
        pid = /PPid:\\s*(\\d+)/.exec(readFileSync("/proc/" + pid + "/status", "utf8"))[1];
      process.kill(pid, "SIGKILL");
    }
    console.log("what a job prints is no row")`);
    const { pages, records } = generatedSite(700, 30_000);
    const { status, lines, stderr } = await warcsmith(
      ["run", "job.mjs", warcFile(records), "--spark", master, ...CONF_FLAGS],
      { cwd: jobFolder },
    );
    expect(status).toBe(0);
    expect(stderr).toBe("");
    expect(lines).toEqual(pages.map(({ url }) => JSON.stringify({ url: url.toUpperCase() })));
    for (const name of ["node", "executor"])
      expect(readFileSync(join(jobFolder, name), "utf8")).toMatch(/worker-\d\/.*\/job\//);
  },
  TIMEOUT_MS,
);

test(
  "a task that keeps failing fails the command, and names its file",
  async (context) => {
    services(context);
    const jobFolder = jobWith('if (url.endsWith("/bad")) process.exit(3)');
    const files = ["good", "bad", "fine"].map((name) =>
      warcFile([capture(`http://a/${name}`)], `${name}'é.warc`),
    );
    const { status, stderr } = await warcsmith(
      ["run", "job.mjs", ...files, "-o", "out.csv", "--spark", "local[2]", ...CONF_FLAGS],
      { cwd: jobFolder },
    );
    expect(status).toBe(1);
    expect(stderr).toBe(`error: a task failed 4 times on ${files[1]}: Node ended with status 3\n`);
    expect(readdirSync(jobFolder).filter((name) => name.startsWith("out"))).toEqual([]);
  },
  TIMEOUT_MS,
);

test(
  "an executor that cannot reach the work folder fails the command, which suggests --spark-work",
  async (context) => {
    const { master } = services(context);
    // To an executor on another machine, the driver's temporary folder would look like this empty one.
    const emptyFolder = folder();
    const flags = [
      ["--spark", master],
      ["--spark-conf", `spark.executorEnv.WARCSMITH_SPARK_WORK=${emptyFolder}`],
      ["--spark-conf", "spark.task.maxFailures=2"],
    ].flat();
    const path = warcFile([capture("http://a/")]);
    expect(await warcsmith(["stats", path, ...flags, ...CONF_FLAGS])).toMatchObject({
      status: 1,
      stderr:
        `error: a task failed 2 times on ${path}: an executor cannot read ${emptyFolder}; ` +
        "name a shared folder or an S3 prefix with --spark-work\n",
    });
  },
  TIMEOUT_MS,
);

test("a missing Spark says how to install it", async () => {
  const { status, stderr } = await warcsmith(
    ["stats", "--spark", "local", warcFile([capture("http://a/")])],
    { env: { PATH: folder() } },
  );
  expect(status).toBe(1);
  expect(stderr).toContain("pip install pyspark");
});
