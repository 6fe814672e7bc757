import { randomUUID } from "node:crypto";
import { request as httpRequest } from "node:http";
import { AwsClient } from "aws4fetch";
import { onTestFinished, vi } from "vitest";
import { runningServices } from "../../scripts/services.js";
import { need, serve } from "./system.js";

/** Points this process and its children at the S3 server and at Spark, for the length of the test. */
export function services(context) {
  const state = runningServices();
  need(context, state, "The S3 server and Spark (npm run services -- start)");
  for (const [name, value] of Object.entries(state.env)) vi.stubEnv(name, value);
  for (const name of ["AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"]) vi.stubEnv(name, undefined);
  onTestFinished(() => vi.unstubAllEnvs());
  return state;
}

/** A new bucket, with a client that shares no code with the one under test but the signing. */
export async function newBucket(context) {
  const { env } = services(context);
  const client = new AwsClient({
    accessKeyId: env.AWS_ACCESS_KEY_ID,
    secretAccessKey: env.AWS_SECRET_ACCESS_KEY,
    service: "s3",
    region: env.AWS_REGION,
  });
  const name = `b-${randomUUID()}`;
  const send = async (path, init) => {
    const reply = await client.fetch(`${env.AWS_ENDPOINT_URL}/${name}/${path}`, init);
    if (!reply.ok) throw new Error(`${path}: ${reply.status} ${await reply.text()}`);
    return Buffer.from(await reply.arrayBuffer());
  };
  const at = (key) => key.split("/").map(encodeURIComponent).join("/");
  await send("", { method: "PUT" });
  return {
    url: `s3://${name}`,
    send,
    get: (key) => send(at(key)),
    put: (key, body, headers) =>
      send(at(key), { method: "PUT", body, headers }).then(() => `s3://${name}/${key}`),
    remove: (key) => send(at(key), { method: "DELETE" }),
    keys: async (prefix = "") =>
      String(await send(`?prefix=${prefix}`)).match(/(?<=<Key>).*?(?=<\/Key>)/g) ?? [],
  };
}

/**
 * Puts a proxy before the S3 server, and returns the requests that pass. `meddle` may return a status to answer with, a
 * number of the answer's bytes after which to cut the connection, or a promise to wait for.
 */
export async function meddling(meddle = () => undefined) {
  const target = process.env.AWS_ENDPOINT_URL;
  const requests = [];
  const origin = await serve(async (request, reply) => {
    const { method, url, headers } = request;
    requests.push({ method, url, headers });
    const { status, cutAfter = Infinity } = (await meddle(requests.at(-1), requests.length)) ?? {};
    if (status)
      return request
        .resume()
        .on("end", () => reply.writeHead(status).end("<Error><Code>SlowDown</Code></Error>"));
    const passed = httpRequest(target + url, { method, headers }, async (answer) => {
      if (cutAfter === 0) return answer.resume().on("end", () => reply.destroy());
      reply.writeHead(answer.statusCode, answer.headers).on("close", () => answer.destroy());
      if (cutAfter === Infinity) return answer.pipe(reply);
      const whole = Buffer.concat(await answer.toArray());
      return whole.length <= cutAfter
        ? reply.end(whole)
        : reply.write(whole.subarray(0, cutAfter), () => reply.destroy());
    });
    return request.on("error", () => passed.destroy()).pipe(passed.on("error", () => reply.destroy()));
  });
  vi.stubEnv("AWS_ENDPOINT_URL", origin);
  return requests;
}
