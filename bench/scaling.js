// The benchmarks of Spark and S3. They need `npm run services -- start`.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { warcStats } from "warcsmith";
import { exportTable, hostGraph, openSpark } from "warcsmith/analysis";
import { openStore, temporaryStore } from "warcsmith/archive";
import { runningServices } from "../scripts/services.js";
import { WORK_FOLDER } from "./input.js";
import { markdownTable } from "./report.js";
import { scatteredIndex, syntheticFiles, syntheticUrl } from "./synthetic.js";

/** The services have two Spark workers with one core each. */
const SPARK_CORES = 2;
const SMALL_ARCHIVE = join(import.meta.dirname, "../samples/sample.warc.gz");
const S3_CAPTURE_COUNT = 10_000_000;
const S3_LOOKUP_COUNT = 3000;

/** Points this process's environment at the running services, and returns their details. */
function useServices() {
  const services = runningServices();
  if (!services) throw new Error("start the services first: npm run services -- start");
  Object.assign(process.env, services.env);
  return services;
}

async function secondsFor(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

async function measureSpark(input) {
  const spark = openSpark(useServices().master, {
    conf: { "spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1" },
  });
  const store = temporaryStore();
  const inputMegabytes = statSync(input).size / 1e6;
  const jobs = {
    "export links": (options) => exportTable("links", input, join(WORK_FOLDER, "links.parquet"), options),
    "graph hosts": (options) => hostGraph(input, join(WORK_FOLDER, "hosts"), options),
    "ingest --in-place --no-text": (options) =>
      store.ingest(randomUUID(), input, { ...options, inPlace: true, text: false }),
  };
  try {
    const startUpSeconds = await secondsFor(() => warcStats(SMALL_ARCHIVE, { spark }));
    // This job is not timed. It makes sure that both executors have started.
    await warcStats(input, { spark });
    const rows = [["Job", "Local seconds", "On Spark", "Share of the local rate", "MB a second a core"]];
    for (const [name, job] of Object.entries(jobs)) {
      const localSeconds = await secondsFor(() => job({ overwrite: true, threads: SPARK_CORES }));
      const sparkSeconds = await secondsFor(() => job({ overwrite: true, spark }));
      rows.push([
        name,
        localSeconds.toFixed(1),
        sparkSeconds.toFixed(1),
        `${Math.round((100 * localSeconds) / sparkSeconds)}%`,
        (inputMegabytes / SPARK_CORES / sparkSeconds).toFixed(1),
      ]);
    }
    return markdownTable(`Two cores of Spark, after ${startUpSeconds.toFixed(0)} seconds of start-up`, rows);
  } finally {
    store.close();
    await spark.close();
  }
}

/** Creates a bucket. Returns its name, and a function that adds up the sizes of the objects under a prefix. */
async function createBucket(env) {
  const name = `bench-${randomUUID()}`;
  const url = `${env.AWS_ENDPOINT_URL}/${name}/`;
  const client = new AwsClient({
    accessKeyId: env.AWS_ACCESS_KEY_ID,
    secretAccessKey: env.AWS_SECRET_ACCESS_KEY,
    service: "s3",
  });
  await client.fetch(url, { method: "PUT" });
  async function bytesUnder(prefix) {
    const listing = await client.fetch(`${url}?prefix=${prefix}`);
    const sizes = (await listing.text()).match(/(?<=<Size>)\d+/g);
    return sizes.reduce((sum, size) => sum + Number(size), 0);
  }
  return { name, bytesUnder };
}

/** Starts a proxy that forwards GET requests to S3, and counts those for a range in its `rangeReads`. */
async function startCountingProxy(endpoint) {
  const proxy = { rangeReads: 0 };
  const server = createServer(({ url, headers }, reply) => {
    if (headers.range) proxy.rangeReads++;
    request(endpoint + url, { headers }, (response) => {
      reply.writeHead(response.statusCode, response.headers);
      response.pipe(reply);
    }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.url = `http://127.0.0.1:${server.address().port}`;
  proxy.close = () => server.close().closeAllConnections();
  return proxy;
}

async function measureS3() {
  const { env } = useServices();
  const bucket = await createBucket(env);
  const store = openStore(`s3://${bucket.name}`);
  const files = await syntheticFiles(S3_CAPTURE_COUNT);
  const ingestSeconds = await secondsFor(() => store.ingest("c", files, { text: false }));
  const indexBytes = await bucket.bytesUnder("c/0/runs/");

  const proxy = await startCountingProxy(env.AWS_ENDPOINT_URL);
  process.env.AWS_ENDPOINT_URL = proxy.url;
  const collection = await store.collection("c");
  let maxRangeReads = 0;
  const lookupSeconds = await secondsFor(async () => {
    for (let step = 0; step < S3_LOOKUP_COUNT; step++) {
      const url = syntheticUrl(scatteredIndex(step, S3_CAPTURE_COUNT));
      const captures = [];
      proxy.rangeReads = 0;
      for await (const capture of collection.captures(url)) captures.push(capture);
      if (captures.length !== 1) throw new Error("a capture was not found");
      maxRangeReads = Math.max(maxRangeReads, proxy.rangeReads);
    }
  });
  process.env.AWS_ENDPOINT_URL = env.AWS_ENDPOINT_URL;
  proxy.close();
  await store.drop("c");

  const msPerLookup = (1000 * lookupSeconds) / S3_LOOKUP_COUNT;
  return markdownTable("Ten million captures in S3", [
    ["Seconds to ingest", "Index bytes a capture", "Most range reads of a look-up", "Milliseconds a look-up"],
    [
      ingestSeconds.toFixed(0),
      (indexBytes / S3_CAPTURE_COUNT).toFixed(1),
      maxRangeReads,
      msPerLookup.toFixed(1),
    ],
  ]);
}

export function scalingBenchmarks(input) {
  return { spark: () => measureSpark(input), s3: measureS3 };
}
