// Gives tests the real S3 server and Spark that `npm run services` starts on loopback.
import { randomUUID } from "node:crypto";
import { request as httpRequest } from "node:http";
import { AwsClient } from "aws4fetch";
import { onTestFinished, vi } from "vitest";
import { runningServices } from "../../scripts/services.js";
import { need, serve } from "./system.js";

/** Points this process and its children at the S3 server and at Spark, until the test ends. */
export function services(context) {
  const state = runningServices();
  need(context, state, "The S3 server and Spark (npm run services -- start)");
  for (const [name, value] of Object.entries(state.env)) vi.stubEnv(name, value);
  for (const name of ["AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"]) vi.stubEnv(name, undefined);
  onTestFinished(() => vi.unstubAllEnvs());
  return state;
}

/**
 * Creates an empty bucket, and returns a small client for it. The client shares only its signing library with the
 * code under test.
 */
export async function newBucket(context) {
  const { env } = services(context);
  const client = new AwsClient({
    accessKeyId: env.AWS_ACCESS_KEY_ID,
    secretAccessKey: env.AWS_SECRET_ACCESS_KEY,
    service: "s3",
    region: env.AWS_REGION,
  });
  const name = `b-${randomUUID()}`;

  /** Sends a request for a path and query within the bucket, and returns the response's body. */
  async function send(path, init) {
    const response = await client.fetch(`${env.AWS_ENDPOINT_URL}/${name}/${path}`, init);
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return Buffer.from(await response.arrayBuffer());
  }

  await send("", { method: "PUT" });
  return {
    url: `s3://${name}`,
    send,
    get: (key) => send(encodeKey(key)),
    remove: (key) => send(encodeKey(key), { method: "DELETE" }),
    /** Uploads an object, and returns its `s3://` URL. */
    async put(key, body, headers) {
      await send(encodeKey(key), { method: "PUT", body, headers });
      return `s3://${name}/${key}`;
    },
    /** Lists the first thousand keys under a prefix. */
    async keys(prefix = "") {
      const listing = await send(`?prefix=${prefix}`);
      return listing.toString().match(/(?<=<Key>).*?(?=<\/Key>)/g) ?? [];
    },
  };
}

function encodeKey(key) {
  return key.split("/").map(encodeURIComponent).join("/");
}

/**
 * Puts a proxy that can inject faults in front of the S3 server, and returns the growing list of its requests.
 * `chooseFault(request, requestNumber)` is called for each request, counting from 1. It may be async, which delays
 * the request, and it may return one of these:
 *
 * - `{ status }` responds with that status, and does not forward the request.
 * - `{ cutAfter }` forwards the request, and breaks the connection after that many bytes of the response's body. With
 *   0, the whole response is lost.
 */
export async function meddling(chooseFault = () => undefined) {
  const s3Origin = process.env.AWS_ENDPOINT_URL;
  const requests = [];
  const proxyOrigin = await serve(async (request, response) => {
    const summary = { method: request.method, url: request.url, headers: request.headers };
    requests.push(summary);
    const fault = await chooseFault(summary, requests.length);
    if (fault?.status) respondWithError(request, response, fault.status);
    else forward(request, response, s3Origin, fault?.cutAfter ?? Infinity);
  });
  vi.stubEnv("AWS_ENDPOINT_URL", proxyOrigin);
  return requests;
}

function respondWithError(request, response, status) {
  request.on("end", () => response.writeHead(status).end("<Error><Code>SlowDown</Code></Error>"));
  request.resume();
}

function forward(request, response, s3Origin, cutAfter) {
  const { method, url, headers } = request;
  const s3Request = httpRequest(s3Origin + url, { method, headers }, (s3Response) =>
    relayResponse(s3Response, response, cutAfter),
  );
  s3Request.on("error", () => response.destroy());
  request.on("error", () => s3Request.destroy());
  request.pipe(s3Request);
}

async function relayResponse(s3Response, response, cutAfter) {
  if (cutAfter === 0) {
    s3Response.on("end", () => response.destroy());
    s3Response.resume();
    return;
  }
  response.writeHead(s3Response.statusCode, s3Response.headers);
  response.on("close", () => s3Response.destroy());
  if (cutAfter === Infinity) {
    s3Response.pipe(response);
    return;
  }
  const body = Buffer.concat(await s3Response.toArray());
  if (body.length <= cutAfter) response.end(body);
  else response.write(body.subarray(0, cutAfter), () => response.destroy());
}
