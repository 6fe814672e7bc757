// A small imitation of S3, for the ways in which servers differ from the real one that the tests also use.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { folder, ranges, serve, tool } from "./system.js";

/** Sets environment variables until the test ends. */
export function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

export function s3Error(response, status, code, headers) {
  return response.writeHead(status, headers).end(`<Error><Code>${code}</Code></Error>`);
}

/**
 * Starts a server with the bucket `b`, and points this process and its children at it. `intercept(request, response)`
 * sees each request first, with its `body`, `query` and `key`, and returns something truthy if it has responded.
 */
export async function fakeS3(intercept = () => undefined) {
  const objects = new Map();
  const parts = [];
  const requests = [];
  async function handler(request, response) {
    const url = new URL(request.url, "http://s3.test");
    request.body = Buffer.concat(await request.toArray());
    request.query = url.searchParams;
    request.key = url.pathname.replace(/^\/(?:b\/)?/, "");
    request.keyId = /Credential=([^/]+)/.exec(request.headers.authorization)?.[1];
    requests.push(request);
    if (!(await intercept(request, response))) respond(request, response, objects, parts);
  }
  const origin = await serve(handler);
  setVariables({ AWS_ENDPOINT_URL: origin, AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "secret" });
  return { origin, objects, parts, requests, handler };
}

function respond(request, response, objects, parts) {
  const { method, query, key, body, headers } = request;
  if (method === "DELETE") return response.writeHead(204).end();
  if (query.has("uploads")) return response.end("<Result><UploadId>u</UploadId></Result>");
  if (query.has("partNumber")) {
    parts[query.get("partNumber") - 1] = body;
    return response.writeHead(200, { ETag: '"part"' }).end();
  }
  if (method === "PUT" || method === "POST") {
    if (headers["if-none-match"] && objects.has(key)) return s3Error(response, 412, "PreconditionFailed");
    objects.set(key, method === "PUT" ? body : Buffer.concat(parts));
    return response
      .writeHead(200, { ETag: '"1"' })
      .end(method === "PUT" ? "" : "<CompleteMultipartUploadResult/>");
  }
  if (!objects.has(key)) return s3Error(response, 404, "NoSuchKey");
  if (method === "HEAD")
    return response.writeHead(200, { "Content-Length": objects.get(key).length, ETag: '"1"' }).end();
  return ranges(objects.get(key))(request, response);
}

/** Starts an HTTPS server for 127.0.0.1 and files.test. Returns its port and the path of its own certificate. */
export async function serveTls(context, handler) {
  const home = folder();
  const keyPath = join(home, "key.pem");
  const certificatePath = join(home, "certificate.pem");
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test".split(" ");
  const names = "subjectAltName=IP:127.0.0.1,DNS:files.test";
  tool(context, "openssl")([...request, "-addext", names, "-keyout", keyPath, "-out", certificatePath]);
  const server = createServer({ key: readFileSync(keyPath), cert: readFileSync(certificatePath) }, handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { port: server.address().port, certificatePath };
}
