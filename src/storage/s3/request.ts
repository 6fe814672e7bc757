// One signed request, made again if S3 is busy or the connection breaks.
import { hash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsV4Signer } from "aws4fetch";
import { DomUtils, parseDocument } from "htmlparser2";
import { messageOf } from "../../message/error.js";
import { FinalFailure } from "../http-source.js";
import { sendRequest } from "../node/http-get.js";
import { splitS3 } from "./address.js";
import { s3Settings } from "./settings.js";

export interface S3Request {
  readonly method?: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: Uint8Array;
  readonly signal?: AbortSignal | undefined;
}

/** The waits between them add up to about a minute. A server that was never reached gets only the first few. */
const ATTEMPTS = 12;
const FIRST_ATTEMPTS = 4;
const MAX_WAIT_MS = 20_000;
const reached = new Set<string>();
const regions = new Map<string, string>();
const signingKeys = new Map<string, ArrayBuffer>();

export class S3Error extends FinalFailure {
  readonly status: number;
  readonly code: string;

  constructor(status: number, answer: Xml) {
    const code = answer.text("Code") ?? "";
    // A message about a signature or a token can quote the keys.
    const message = /Signature|Token|Authorization|AccessKey/.test(code)
      ? "check the keys and the region"
      : answer.text("Message");
    super([`S3 answered ${status} ${code}`.trim(), message?.slice(0, 300)].filter(Boolean).join(": "));
    this.status = status;
    this.code = code;
  }
}

export class Xml {
  readonly #node: ReturnType<typeof parseDocument>;

  constructor(node: ReturnType<typeof parseDocument>) {
    this.#node = node;
  }

  static parse(bytes: Buffer): Xml {
    return new Xml(parseDocument(bytes.toString(), { xmlMode: true }));
  }

  all(name: string): Xml[] {
    return DomUtils.getElementsByTagName(name, this.#node).map((node) => new Xml(node as never));
  }

  text(name: string): string | undefined {
    const [found] = DomUtils.getElementsByTagName(name, this.#node, true, 1);
    return found && DomUtils.textContent(found);
  }
}

export async function bodyOf(response: IncomingMessage): Promise<Buffer> {
  return Buffer.concat((await response.toArray()) as Buffer[]);
}

const encoded = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
const stated = (fields: S3Request["query"] = {}): [string, string][] =>
  Object.entries(fields).filter((entry): entry is [string, string] => entry[1] !== undefined);

async function prepare(
  place: string,
  { method = "GET", query, headers, body }: S3Request,
): Promise<[URL, Record<string, string>]> {
  const { bucket, key } = splitS3(place);
  const { endpoint, keys, ...settings } = s3Settings();
  const region = regions.get(`${endpoint} ${bucket}`) ?? settings.region;
  const host = `s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
  const base =
    !endpoint && /^[a-z\d-]+$/.test(bucket)
      ? `https://${bucket}.${host}`
      : `${endpoint ?? `https://${host}`}/${bucket}`;
  const url = new URL(`${base}/${key.split("/").map(encoded).join("/")}`);
  url.search = stated(query)
    .map((pair) => pair.map(encoded).join("="))
    .join("&");
  const fields = Object.fromEntries(stated(headers));
  if (!keys) return [url, fields];
  // With the body's hash signed, the server refuses a body that changed on the way.
  fields["x-amz-content-sha256"] = hash("sha256", body ?? "");
  const signer = new AwsV4Signer({
    ...keys,
    method,
    url: url.href,
    headers: fields,
    service: "s3",
    region,
    cache: signingKeys,
  });
  return [url, Object.fromEntries((await signer.sign()).headers)];
}

/** `use` gets a response of success, and is part of what is tried again. Any other status throws an `S3Error`. */
export async function requestS3<T>(
  place: string,
  request: S3Request,
  use: (response: IncomingMessage) => T | Promise<T>,
): Promise<T> {
  const { method = "GET", body, signal } = request;
  for (let attempt = 1; ; attempt++) {
    const [url, headers] = await prepare(place, request).catch((cause: unknown) =>
      Promise.reject(new FinalFailure(messageOf(cause))),
    );
    try {
      const response = await sendRequest(
        url,
        { method, headers: { "User-Agent": "warcsmith", ...headers }, signal },
        body,
      );
      reached.add(url.origin);
      if (response.statusCode! < 300) return await use(response);
      const failure = new S3Error(response.statusCode!, Xml.parse(await bodyOf(response)));
      const bucket = `${s3Settings().endpoint} ${splitS3(place).bucket}`;
      const region = String(response.headers["x-amz-bucket-region"] ?? "");
      if (
        ![301, 307, 400].includes(failure.status) ||
        !/^[a-z\d-]+$/.test(region) ||
        regions.get(bucket) === region
      )
        throw failure;
      regions.set(bucket, region);
    } catch (cause) {
      signal?.throwIfAborted();
      const isPassing =
        !(cause instanceof S3Error) ||
        cause.status === 429 ||
        (cause.status >= 500 && cause.status !== 501) ||
        /^(?:RequestTimeout|ConditionalRequestConflict|InternalError|SlowDown)$/.test(cause.code);
      if (!isPassing || attempt >= (reached.has(url.origin) ? ATTEMPTS : FIRST_ATTEMPTS))
        throw cause instanceof S3Error
          ? cause
          : new FinalFailure(`${url.origin}: ${messageOf(cause) || String((cause as S3Error).code)}`, {
              cause,
            });
      await sleep(Math.min(MAX_WAIT_MS, 50 * 2 ** (attempt - 1)) * (0.5 + Math.random() / 2), undefined, {
        signal,
      });
    }
  }
}
