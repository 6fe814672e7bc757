// Configures the clients with which AWS's packages ask STS and SSO for keys. Left alone, they would ignore proxies and
// the CA bundle, have no timeout, and could take their endpoint from another profile than the chosen one.
import { Readable } from "node:stream";
import { readWholeBody, sendRequest } from "../node/http-request.js";
import type { S3Settings } from "./settings.js";

/** A request as AWS's clients describe it. */
interface AwsRequest {
  readonly method: string;
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly query?: Record<string, string>;
  readonly headers: Record<string, string>;
  readonly body?: string | Uint8Array;
}

interface AwsClientConfig {
  readonly ignoreConfiguredEndpointUrls: true;
  readonly requestHandler: { handle(request: AwsRequest): Promise<{ response: object }> };
  readonly region?: string;
  readonly endpoint?: string;
}

/** Returns the configuration of a client for one service. */
export function awsClientConfig(settings: S3Settings, service: "sts" | "signin"): AwsClientConfig {
  const endpoint = settings.endpointOf(service);
  return {
    ignoreConfiguredEndpointUrls: true,
    requestHandler: { handle: (request) => send(request, originOf(request), settings) },
    region: settings.region,
    ...(endpoint && { endpoint }),
  };
}

/** One configuration serves both of SSO's services. Their requests are not signed, so each can be sent elsewhere. */
export function ssoClientConfig(settings: S3Settings): AwsClientConfig {
  const serverOf = (request: AwsRequest): string =>
    settings.endpointOf(request.hostname.startsWith("oidc") ? "sso_oidc" : "sso") ?? originOf(request);
  return {
    ignoreConfiguredEndpointUrls: true,
    requestHandler: { handle: (request) => send(request, serverOf(request), settings) },
  };
}

function originOf({ protocol, hostname, port }: AwsRequest): string {
  return `${protocol}//${hostname}${port ? `:${port}` : ""}`;
}

async function send(request: AwsRequest, server: string, { ca }: S3Settings): Promise<{ response: object }> {
  const url = new URL(server + request.path);
  url.search = new URLSearchParams(request.query).toString();
  const headers = { ...request.headers, ...(server !== originOf(request) && { host: url.host }) };
  const body = typeof request.body === "string" ? Buffer.from(request.body) : request.body;
  const reply = await sendRequest(url, { method: request.method, headers, body, ca });
  const replyBody = Readable.from([await readWholeBody(reply)], { objectMode: false });
  return { response: { statusCode: reply.status, headers: reply.headers, body: replyBody } };
}
