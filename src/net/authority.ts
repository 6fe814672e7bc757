import "reflect-metadata";
import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  webcrypto,
} from "node:crypto";
import { chmodSync, existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { createSecureContext, type SecureContext } from "node:tls";
import * as x509 from "@peculiar/x509";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;
const MAX_CONTEXTS = 1000;

const newKey = (): KeyObject => generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
const pemOf = (key: KeyObject): string => key.export({ type: "pkcs8", format: "pem" }).toString();
const spkiOf = (key: KeyObject): Uint8Array<ArrayBuffer> =>
  new Uint8Array(createPublicKey(key).export({ type: "spki", format: "der" }));

async function issue(
  subject: string,
  key: KeyObject,
  days: number,
  extensions: x509.Extension[],
  issuer?: { name: string; key: KeyObject },
): Promise<string> {
  const signer = issuer?.key ?? key;
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `01${randomBytes(15).toString("hex")}`,
    subject,
    issuer: issuer?.name ?? subject,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + days * DAY_MS),
    publicKey: spkiOf(key),
    signingAlgorithm: ALGORITHM,
    signingKey: await webcrypto.subtle.importKey(
      "pkcs8",
      signer.export({ type: "pkcs8", format: "der" }),
      ALGORITHM,
      false,
      ["sign"],
    ),
    extensions: [
      ...extensions,
      await x509.SubjectKeyIdentifierExtension.create(spkiOf(key)),
      await x509.AuthorityKeyIdentifierExtension.create(spkiOf(signer)),
    ],
  });
  return `${certificate.toString("pem")}\n`;
}

/** A new authority's key and certificate, as one PEM text. */
async function newAuthority(): Promise<string> {
  const key = newKey();
  const usage = new x509.KeyUsagesExtension(
    x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign,
    true,
  );
  const name = `CN=warcsmith ${randomBytes(4).toString("hex")}`;
  return (
    pemOf(key) + (await issue(name, key, 3650, [new x509.BasicConstraintsExtension(true, 0, true), usage]))
  );
}

/** Where this user's settings are. */
export function configFolder(): string {
  const { WARCSMITH_HOME, XDG_CONFIG_HOME, APPDATA } = process.env;
  return WARCSMITH_HOME || join(XDG_CONFIG_HOME || APPDATA || join(homedir(), ".config"), "warcsmith");
}

/** Makes a certificate for any host, so that a proxy can see inside HTTPS. It is never put in a system's store. */
export class Authority {
  /** What a client has to trust, in PEM form. */
  readonly certificate: string;
  readonly #issuer: { name: string; key: KeyObject };
  /** One key serves all hosts, so that a browser can be told to trust just that key. */
  readonly #leafKey = newKey();
  readonly #contexts = new Map<string, Promise<SecureContext>>();

  private constructor(pem: string) {
    this.certificate = pem.slice(pem.indexOf("-----BEGIN CERTIFICATE"));
    this.#issuer = { key: createPrivateKey(pem), name: new x509.X509Certificate(this.certificate).subject };
  }

  /** One that exists only in this process. */
  static async temporary(): Promise<Authority> {
    return new Authority(await newAuthority());
  }

  /** This user's own, made on first use. Only they can read its key. */
  static async ofUser(): Promise<Authority> {
    const path = join(configFolder(), "ca.pem");
    if (!existsSync(path)) {
      mkdirSync(configFolder(), { recursive: true, mode: 0o700 });
      const draft = `${path}.${process.pid}`;
      writeFileSync(draft, await newAuthority(), { mode: 0o600 });
      try {
        linkSync(draft, path);
      } catch (error) {
        if (!existsSync(path)) throw error; // Otherwise another process was first, and its authority stands.
      } finally {
        rmSync(draft);
      }
    }
    chmodSync(path, 0o600);
    try {
      return new Authority(readFileSync(path, "utf8"));
    } catch (cause) {
      throw new Error(`${path} is not a key and certificate; remove it to have a new one made`, { cause });
    }
  }

  /** For Chromium's `--ignore-certificate-errors-spki-list`. */
  get leafKeyHash(): string {
    return createHash("sha256").update(spkiOf(this.#leafKey)).digest("base64");
  }

  /** A server's key and certificate for a host. */
  async credentialsFor(host: string): Promise<{ key: string; cert: string }> {
    const names = new x509.SubjectAlternativeNameExtension([
      { type: isIP(host) ? "ip" : "dns", value: host },
    ]);
    const usage = new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]);
    return {
      key: pemOf(this.#leafKey),
      cert: await issue("CN=warcsmith proxy", this.#leafKey, 300, [names, usage], this.#issuer),
    };
  }

  contextFor(host: string): Promise<SecureContext> {
    if (this.#contexts.size >= MAX_CONTEXTS) this.#contexts.clear();
    const context = this.#contexts.get(host) ?? this.credentialsFor(host).then(createSecureContext);
    this.#contexts.set(host, context);
    return context;
  }
}
