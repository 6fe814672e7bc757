import type { HttpResponse } from "../http/message.js";
import { resolveReference } from "../content/references.js";
import { percentEscape } from "../message/bytes.js";
import { hostOf } from "../net/guard.js";
import { type Field, toFields } from "../write/fields.js";
import type { FieldsInit } from "../write/new-record.js";
import type { Capture, ClientOptions, RecordingClient } from "./client.js";
import { isSecretHeader } from "../http/masking.js";
import { isNamed, requestHead, takeCredentials } from "./request-head.js";

export const MAX_REDIRECTS = 20;

/** Which private addresses may be reached, besides those of hosts that were asked for by name. */
export interface GuardOptions {
  readonly allowPrivate?: boolean | undefined;
  readonly allowHosts?: readonly string[] | undefined;
}

export interface FetchOptions extends ClientOptions, GuardOptions {
  readonly userAgent?: string | undefined;
  /** Sent with every request. Credentials among them do not follow a redirect to another origin. */
  readonly headers?: FieldsInit | undefined;
}

export interface Asking {
  readonly url: URL;
  readonly method: string;
  readonly fields: readonly Field[];
  readonly body: Uint8Array | undefined;
  readonly signal: AbortSignal | undefined;
  /** Whether the user chose this URL, rather than a page. */
  readonly named: boolean;
  readonly maxRedirects: number;
  /** May change the fields for a redirect's target, or return `undefined` to stop at the redirect. */
  readonly onRedirect?:
    ((http: HttpResponse, from: URL, to: URL, fields: Field[]) => Field[] | undefined) | undefined;
}

export async function httpOf({ response }: Capture): Promise<HttpResponse> {
  return (await response.http()) as HttpResponse;
}

/** Where a response sends the client. A URL's credentials in it are the server's idea, and are dropped. */
export function redirectOf(http: HttpResponse, from: URL): URL | undefined {
  const location = http.headers.byteString("Location");
  if (location === undefined || ![301, 302, 303, 307, 308].includes(http.status)) return undefined;
  const url = resolveReference(location.replace(/[\x80-\xff]/g, percentEscape), from.href);
  if (url) takeCredentials(url);
  return url;
}

/** Makes a request and follows its redirects, recording each step. It returns once the last is written. */
export async function follow(
  client: RecordingClient,
  asking: Asking,
  options: FetchOptions,
): Promise<{ capture: Capture; urls: URL[] }> {
  let { method, body } = asking;
  const first = new URL(asking.url);
  const common = [
    ...toFields(options.userAgent === undefined ? undefined : { "User-Agent": options.userAgent }),
    ...toFields(options.headers),
  ];
  const own = [...takeCredentials(first), ...asking.fields];
  let fields = [
    ...common.filter(([name]) => !own.some((field) => isNamed(field, name.toLowerCase()))),
    ...own,
  ];
  const allowed = [...(options.allowHosts ?? []), ...(asking.named ? [hostOf(first)] : [])];
  const personal = fields.some(([name]) => isSecretHeader(name));

  for (const urls = [first]; ;) {
    const url = urls.at(-1)!;
    const length: Field[] =
      body || method === "POST" || method === "PUT" ? [["Content-Length", String(body?.length ?? 0)]] : [];
    const head = requestHead(method, url, [
      ...fields.filter(([name]) => !/^(?:content-length|transfer-encoding)$/i.test(name)),
      ...length,
    ]);
    const mayBePrivate = options.allowPrivate === true || allowed.includes(hostOf(url));
    const capture = await client.send({
      url,
      method,
      head,
      body,
      mayBePrivate,
      signal: asking.signal,
      personal: personal || "request",
    });
    capture.upgraded?.socket.destroy();
    await capture.written;
    const http = await httpOf(capture);
    const next = redirectOf(http, url);
    if (!next) return { capture, urls };

    const becomesGet = http.status === 303 ? method !== "HEAD" : http.status < 303 && method === "POST";
    const kept = fields.filter(
      ([name]) =>
        !(becomesGet && /^content-/i.test(name)) &&
        !(next.origin !== url.origin && (isSecretHeader(name) || /^host$/i.test(name))),
    );
    const chosen = asking.onRedirect ? asking.onRedirect(http, url, next, kept) : kept;
    if (!chosen) return { capture, urls };
    capture.release();
    if (urls.push(next) > asking.maxRedirects + 1)
      throw new Error(`more than ${asking.maxRedirects} redirects`);
    if (becomesGet) {
      method = "GET";
      body = undefined;
    }
    fields = chosen;
  }
}
