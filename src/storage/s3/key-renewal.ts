// Lets other processes get new keys from this one, when the keys that they started with are about to expire.
//
// The answer to any request is the current keys as JSON, encrypted with AES-256-GCM: a 12-byte nonce, a 16-byte tag
// and the ciphertext. Only a process that was given the password can read it, and nobody else can forge one.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { systemReason, WarcsmithError } from "../../message/error.js";
import { readWholeBody, sendRequest } from "../node/http-request.js";
import type { S3Keys } from "./key-sources.js";

/** Holds the server's URL, with the password as its fragment. Spark hides a variable with "secret" in its name. */
export const RENEWAL_VARIABLE = "WARCSMITH_AWS_RENEWAL_SECRET";

const CIPHER = "aes-256-gcm";
const PASSWORD_SIZE = 32;
const NONCE_SIZE = 12;
const TAG_SIZE = 16;
/** Keys that last at least this much longer are used without asking. */
const MIN_TIME_LEFT_MS = 5 * 60_000;

export interface RenewalServer {
  /** The value of `RENEWAL_VARIABLE` for the other processes. */
  readonly setting: string;
  close(): void;
}

/** Starts answering on a free port of `bindAddress`. The other processes reach it under the name `host`. */
export async function serveRenewedKeys(
  host: string,
  bindAddress: string,
  getKeys: () => Promise<unknown>,
): Promise<RenewalServer> {
  const password = randomBytes(PASSWORD_SIZE);
  const server = createServer((_, response) => {
    getKeys().then(
      (keys) => response.end(encrypt(JSON.stringify(keys), password)),
      () => response.writeHead(500).end(),
    );
  });
  await once(server.listen(0, bindAddress).unref(), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    setting: `http://${isIPv6(host) ? `[${host}]` : host}:${port}/#${password.toString("hex")}`,
    close: () => server.close().closeAllConnections(),
  };
}

/** Returns `firstKeys` while they last, and after that asks the server that `setting` names. */
export async function fetchRenewedKeys(setting: string, firstKeys: S3Keys): Promise<S3Keys> {
  const timeLeft = (firstKeys.expiration?.getTime() ?? Infinity) - Date.now();
  if (timeLeft > MIN_TIME_LEFT_MS) return firstKeys;
  const url = new URL(setting);
  try {
    const reply = await sendRequest(url, { ignoresProxy: true });
    const body = await readWholeBody(reply);
    if (reply.status !== 200) throw new WarcsmithError("s3-no-credentials", "it has no keys either");
    const keys = JSON.parse(decrypt(body, Buffer.from(url.hash.slice(1), "hex"))) as S3Keys;
    return { ...keys, ...(keys.expiration && { expiration: new Date(keys.expiration) }) };
  } catch (cause) {
    if (timeLeft > 0) return firstKeys;
    const message = `the keys for S3 have expired, and ${url.origin} did not renew them: ${systemReason(cause)}`;
    throw new WarcsmithError("s3-no-credentials", message, { cause });
  }
}

function encrypt(text: string, password: Buffer): Buffer {
  const nonce = randomBytes(NONCE_SIZE);
  const cipher = createCipheriv(CIPHER, password, nonce);
  const ciphertext = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), ciphertext]);
}

function decrypt(bytes: Buffer, password: Buffer): string {
  const decipher = createDecipheriv(CIPHER, password, bytes.subarray(0, NONCE_SIZE), {
    authTagLength: TAG_SIZE,
  });
  decipher.setAuthTag(bytes.subarray(NONCE_SIZE, NONCE_SIZE + TAG_SIZE));
  return Buffer.concat([decipher.update(bytes.subarray(NONCE_SIZE + TAG_SIZE)), decipher.final()]).toString();
}
