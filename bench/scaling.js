// Spark and S3. These need `npm run services -- start`.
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
import { WORK } from "./input.js";
import { markdown } from "./measure.js";
import { syntheticFiles, syntheticUrl } from "./synthetic.js";

function services() {
  const state = runningServices();
  if (!state) throw new Error("start the services first: npm run services -- start");
  Object.assign(process.env, state.env);
  return state;
}

async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

async function onSpark(input) {
  const spark = openSpark(services().master, {
    conf: { "spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1" },
  });
  const store = temporaryStore();
  const jobs = {
    "export links": (options) => exportTable("links", input, join(WORK, "links.parquet"), options),
    "graph hosts": (options) => hostGraph(input, join(WORK, "hosts"), options),
    "ingest --in-place --no-text": (options) =>
      store.ingest(randomUUID(), input, { ...options, inPlace: true, text: false }),
  };
  try {
    const startUp = await seconds(() =>
      warcStats(join(import.meta.dirname, "../samples/sample.warc.gz"), { spark }),
    );
    // Both executors have to be up.
    await warcStats(input, { spark });
    const rows = [["Job", "Local seconds", "On Spark", "Share of the local rate", "MB a second a core"]];
    for (const [name, job] of Object.entries(jobs)) {
      const local = await seconds(() => job({ overwrite: true, threads: 2 }));
      const far = await seconds(() => job({ overwrite: true, spark }));
      rows.push([
        name,
        local.toFixed(1),
        far.toFixed(1),
        `${Math.round((100 * local) / far)}%`,
        (statSync(input).size / 2e6 / far).toFixed(1),
      ]);
    }
    return markdown(`Two cores of Spark, after ${startUp.toFixed(0)} seconds of start-up`, rows);
  } finally {
    store.close();
    await spark.close();
  }
}

async function onS3() {
  const { env } = services();
  const count = 10_000_000;
  const bucket = `bench-${randomUUID()}`;
  const client = new AwsClient({
    accessKeyId: env.AWS_ACCESS_KEY_ID,
    secretAccessKey: env.AWS_SECRET_ACCESS_KEY,
    service: "s3",
  });
  const send = async (path, init) =>
    (await client.fetch(`${env.AWS_ENDPOINT_URL}/${bucket}/${path}`, init)).text();
  await send("", { method: "PUT" });
  const store = openStore(`s3://${bucket}`);
  const files = await syntheticFiles(count);
  const ingesting = await seconds(() => store.ingest("c", files, { text: false }));
  const size = (await send("?prefix=c/0/runs/"))
    .match(/(?<=<Size>)\d+/g)
    .reduce((sum, bytes) => sum + Number(bytes), 0);

  let ranges = 0;
  const counter = createServer(({ url, headers }, reply) => {
    ranges += headers.range ? 1 : 0;
    request(env.AWS_ENDPOINT_URL + url, { headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
    ).end();
  }).listen(0, "127.0.0.1");
  await once(counter, "listening");
  process.env.AWS_ENDPOINT_URL = `http://127.0.0.1:${counter.address().port}`;
  const collection = await store.collection("c");
  let most = 0;
  const time = await seconds(async () => {
    for (let i = 0; i < 3000; i++) {
      const found = [];
      ranges = 0;
      for await (const capture of collection.captures(syntheticUrl((i * 104_729) % count)))
        found.push(capture);
      if (found.length !== 1) throw new Error("a capture was not found");
      most = Math.max(most, ranges);
    }
  });
  Object.assign(process.env, env);
  counter.close().closeAllConnections();
  await store.drop("c");
  return markdown("Ten million captures in S3", [
    ["Seconds to ingest", "Index bytes a capture", "Most range reads of a look-up", "Milliseconds a look-up"],
    [ingesting.toFixed(0), (size / count).toFixed(1), most, (time / 3).toFixed(1)],
  ]);
}

export const scalingRaces = (input) => ({ spark: () => onSpark(input), s3: onS3 });
