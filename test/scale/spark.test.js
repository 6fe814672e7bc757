// Starting an application takes many seconds, so each test does much in one.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cdxLines, createWacz, validateWarc, warcStats } from "warcsmith";
import { exportTable, hostGraph, openSpark, pageGraph } from "warcsmith/analysis";
import { openStore } from "warcsmith/archive";
import { flipped, gzip, httpBlock, join as bytes, request, response } from "../support/archives.js";
import { collect } from "../support/read.js";
import { capture, newStore, warcFile } from "../support/replay.js";
import { newBucket, services } from "../support/services.js";
import { generatedSite } from "../support/site.js";
import { file, folder, ROOT, warcsmith } from "../support/system.js";

const LONG = 600_000;
const CONF = {
  "spark.ui.enabled": "false",
  "spark.driver.host": "127.0.0.1",
  "spark.sql.shuffle.partitions": "3",
  "spark.sql.adaptive.coalescePartitions.enabled": "false",
  ...Object.fromEntries(
    ["driver", "executor"].map((side) => [
      `spark.${side}.extraJavaOptions`,
      "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    ]),
  ),
};
const FLAGS = Object.entries(CONF).flatMap((pair) => ["--spark-conf", pair.join("=")]);

function sparkFor(master, options) {
  const spark = openSpark(master, { conf: CONF, ...options });
  onTestFinished(() => spark.close(), 60_000);
  return spark;
}

const filesIn = (path) =>
  readdirSync(path, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
const hashes = (path) =>
  filesIn(path).map((one) => [
    one.slice(path.length),
    createHash("sha1").update(readFileSync(one)).digest("hex"),
  ]);
const utf8 = (text) => Buffer.from(text).toString("latin1");

/** A file of several ranges, odd names and URLs, revisits, a POST, damage and a WACZ. */
async function inputs() {
  const odd = ["é\t\"'", "\\N", "😀;--${x}", "\uffee"].map((path) =>
    capture(utf8(`http://odd.example/${path}`), utf8(`<a href="/😀\\N">a\t'"é</a>`)),
  );
  const post = [
    request('POST / HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 7\r\n\r\n{"a":1}'),
    response(httpBlock()),
  ];
  const members = [...odd, ...post].map((one) => gzip(one));
  const wacz = join(folder(), "a.wacz");
  await createWacz(join(ROOT, "samples/sample.warc.gz"), wacz);
  return [
    warcFile(generatedSite(700, 30_000).records),
    file(bytes(members, flipped(members[0], 50), members[1]), `ü "x"\t'$(id);\\.warc.gz`),
    join(ROOT, "samples/harbour.warc.gz"),
    wacz,
  ];
}

test(
  "on a cluster, every job gives what it gives on local threads",
  async (context) => {
    const { master } = services(context);
    const files = await inputs();
    const stages = new Set();
    const everything = async (spark) => {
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
        files: hashes(out),
        cdx: await collect(cdxLines(files, { ...options, fullPath: true })),
        cdxj: await collect(cdxLines(files, { ...options, format: "CDXJ", postAppend: true, sort: false })),
        findings: await collect(validateWarc(files, { spark })),
        stats: await warcStats(files, options),
        captures: await collect(collection.captures()),
        found: await collection.search("storm"),
        problems,
      };
    };
    const local = await everything(undefined);
    expect(local.cdx.length > 700).toBe(true);
    expect(local.problems).toHaveLength(8);
    expect(await everything(sparkFor(master, { onProgress: ({ stage }) => stages.add(stage) }))).toEqual(
      local,
    );
    expect(stages.size).toBeGreaterThan(0);
  },
  LONG,
);

test(
  "executors read and write S3 with keys that reach no command line and no log",
  async (context) => {
    const { master, folder: logs, env } = services(context);
    const bucket = await newBucket(context);
    const paths = await inputs();
    for (const [i, path] of paths.entries())
      await bucket.put(`in/${i} ${path.split("/").at(-1).replace("\\", "")}`, readFileSync(path));
    const spark = sparkFor(master, { work: `${bucket.url}/work` });
    const captures = [];
    const options = { inPlace: true, text: false, onDamage() {} };
    for (const [name, more] of [
      ["local", {}],
      ["spark", { spark }],
    ]) {
      const store = openStore(`${bucket.url}/store`);
      await store.ingest(name, `${bucket.url}/in/`, { ...options, ...more });
      captures.push(await collect((await store.collection(name)).captures()));
      await exportTable("links", `${bucket.url}/in/`, `${bucket.url}/${name}.parquet`, {
        ...options,
        ...more,
      });
      store.close();
    }
    expect(captures[0].length > 700).toBe(true);
    expect(captures[1]).toEqual(captures[0]);
    expect(await bucket.get("spark.parquet")).toEqual(await bucket.get("local.parquet"));

    const commandLine = (pid) =>
      existsSync(`/proc/${pid}/cmdline`) ? readFileSync(`/proc/${pid}/cmdline`, "latin1") : "";
    const commands = readdirSync("/proc").filter(Number).map(commandLine);
    expect(commands.filter((line) => line.includes("CoarseGrainedExecutorBackend")).length).toBeGreaterThan(
      0,
    );
    const logged = filesIn(logs)
      .filter((path) => /(?:master|worker-\d)\.out$|\/std(?:out|err)$/.test(path))
      .map((path) => readFileSync(path, "latin1"));
    expect([...commands, ...logged].filter((text) => text.includes(env.AWS_SECRET_ACCESS_KEY))).toEqual([]);
    await spark.close();
    expect(await bucket.keys("work/")).toEqual([]);
  },
  LONG,
);

/** A job with a module and a package of its own. `trouble` runs for each record. */
function jobWith(trouble) {
  const place = folder({ "helper.mjs": 'export { upper } from "shout";' });
  mkdirSync(join(place, "node_modules/shout"), { recursive: true });
  writeFileSync(join(place, "node_modules/shout/package.json"), '{"name":"shout"}');
  writeFileSync(join(place, "node_modules/shout/index.js"), "exports.upper = (text) => text.toUpperCase();");
  const code = `import { existsSync, readFileSync, writeFileSync } from "node:fs";
    import { upper } from "./helper.mjs";
    const once = (name) => !existsSync(${JSON.stringify(place)} + "/" + name) && !writeFileSync(${JSON.stringify(place)} + "/" + name, import.meta.url);
    export default function* ({ url }) { ${trouble}; yield { url: upper(url) }; }`;
  writeFileSync(join(place, "job.mjs"), code);
  return place;
}

test(
  "no row is lost or doubled when a task's Node and then a whole executor are killed",
  async (context) => {
    const { master } = services(context);
    const place = jobWith(`
    if (url.endsWith("/p333") && once("node")) process.kill(process.pid, "SIGKILL");
    if (url.endsWith("/p666") && once("executor")) {
      let pid = process.ppid;
      while (!readFileSync("/proc/" + pid + "/cmdline", "utf8").includes("CoarseGrainedExecutorBackend"))
        pid = /PPid:\\s*(\\d+)/.exec(readFileSync("/proc/" + pid + "/status", "utf8"))[1];
      process.kill(pid, "SIGKILL");
    }
    console.log("what a job prints is no row")`);
    const { pages, records } = generatedSite(700, 30_000);
    const { status, lines, stderr } = await warcsmith(
      ["run", "job.mjs", warcFile(records), "--spark", master, ...FLAGS],
      { cwd: place },
    );
    expect(status).toBe(0);
    expect(stderr).toBe("");
    expect(lines).toEqual(pages.map(({ url }) => JSON.stringify({ url: url.toUpperCase() })));
    for (const name of ["node", "executor"])
      expect(readFileSync(join(place, name), "utf8")).toMatch(/worker-\d\/.*\/job\//);
  },
  LONG,
);

test(
  "a task that keeps failing fails the command, and names its file",
  async (context) => {
    services(context);
    const place = jobWith('if (url.endsWith("/bad")) process.exit(3)');
    const files = ["good", "bad", "fine"].map((name) =>
      warcFile([capture(`http://a/${name}`)], `${name}'é.warc`),
    );
    const { status, stderr } = await warcsmith(
      ["run", "job.mjs", ...files, "-o", "out.csv", "--spark", "local[2]", ...FLAGS],
      { cwd: place },
    );
    expect(status).toBe(1);
    expect(stderr).toBe(`error: a task failed 4 times on ${files[1]}: Node ended with status 3\n`);
    expect(readdirSync(place).filter((name) => name.startsWith("out"))).toEqual([]);
  },
  LONG,
);

test("a missing Spark says how to install it", async () => {
  const { status, stderr } = await warcsmith(
    ["stats", "--spark", "local", warcFile([capture("http://a/")])],
    { env: { PATH: folder() } },
  );
  expect(status).toBe(1);
  expect(stderr).toContain("pip install pyspark");
});
