// The certificate authority with which the recording and replay proxies answer for HTTPS hosts.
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
import { WarcsmithError } from "../message/error.js";

const SIGNING_ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 24 * 60 * 60 * 1000;
const AUTHORITY_VALID_DAYS = 3650;
const HOST_VALID_DAYS = 300;
const MAX_CACHED_CONTEXTS = 1000;

/** The subject or the issuer of a certificate: a distinguished name and its private key. */
interface NamedKey {
  readonly name: string;
  readonly key: KeyObject;
}

function generateKey(): KeyObject {
  return generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
}

function privateKeyPem(key: KeyObject): string {
  return key.export({ type: "pkcs8", format: "pem" }).toString();
}

function publicKeyDer(key: KeyObject): Uint8Array<ArrayBuffer> {
  return new Uint8Array(createPublicKey(key).export({ type: "spki", format: "der" }));
}

/** Returns a certificate in PEM form. It is valid from a day ago, in case a client's clock is behind. */
async function issueCertificate(
  subject: NamedKey,
  issuer: NamedKey,
  validDays: number,
  extensions: x509.Extension[],
): Promise<string> {
  const issuerKeyDer = issuer.key.export({ type: "pkcs8", format: "der" });
  const certificate = await x509.X509CertificateGenerator.create({
    // The first byte keeps the random number positive and of full length.
    serialNumber: `01${randomBytes(15).toString("hex")}`,
    subject: subject.name,
    issuer: issuer.name,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + validDays * DAY_MS),
    publicKey: publicKeyDer(subject.key),
    signingAlgorithm: SIGNING_ALGORITHM,
    signingKey: await webcrypto.subtle.importKey("pkcs8", issuerKeyDer, SIGNING_ALGORITHM, false, ["sign"]),
    extensions: [
      ...extensions,
      await x509.SubjectKeyIdentifierExtension.create(publicKeyDer(subject.key)),
      await x509.AuthorityKeyIdentifierExtension.create(publicKeyDer(issuer.key)),
    ],
  });
  return `${certificate.toString("pem")}\n`;
}

/** Generates an authority's key and self-signed certificate, as one PEM text. */
async function generateAuthorityPem(): Promise<string> {
  const authority = { name: `CN=warcsmith ${randomBytes(4).toString("hex")}`, key: generateKey() };
  // It may sign certificates for hosts, but not for other authorities. Both extensions are marked as critical.
  const extensions = [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
  ];
  const certificate = await issueCertificate(authority, authority, AUTHORITY_VALID_DAYS, extensions);
  return privateKeyPem(authority.key) + certificate;
}

/** Returns the folder that holds this user's warcsmith settings. */
function configFolder(): string {
  const { WARCSMITH_HOME, XDG_CONFIG_HOME, APPDATA } = process.env;
  return WARCSMITH_HOME || join(XDG_CONFIG_HOME || APPDATA || join(homedir(), ".config"), "warcsmith");
}

/** Creates a private file in one atomic step. If another process creates it first, that process's file is kept. */
function createPrivateFile(path: string, text: string): void {
  const temporaryPath = `${path}.${process.pid}`;
  writeFileSync(temporaryPath, text, { mode: 0o600 });
  try {
    linkSync(temporaryPath, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(temporaryPath);
  }
}

/**
 * A certificate authority that issues a certificate for any host, so that a proxy can decrypt HTTPS. It is never
 * added to the system's trust store.
 */
export class Authority {
  /** The certificate that a client has to trust, in PEM form. */
  readonly certificate: string;
  readonly #issuer: NamedKey;
  /** All hosts share one key, so that a browser can be told to trust just that key. */
  readonly #leafKey = generateKey();
  readonly #contextsByHost = new Map<string, Promise<SecureContext>>();

  private constructor(pem: string) {
    this.certificate = pem.slice(pem.indexOf("-----BEGIN CERTIFICATE"));
    this.#issuer = { key: createPrivateKey(pem), name: new x509.X509Certificate(this.certificate).subject };
  }

  /** Makes an authority that exists only in this process. */
  static async temporary(): Promise<Authority> {
    return new Authority(await generateAuthorityPem());
  }

  /** Loads this user's authority, and creates it on first use. Only the user can read its key. */
  static async ofUser(): Promise<Authority> {
    const path = join(configFolder(), "ca.pem");
    if (!existsSync(path)) {
      mkdirSync(configFolder(), { recursive: true, mode: 0o700 });
      createPrivateFile(path, await generateAuthorityPem());
    }
    chmodSync(path, 0o600);
    try {
      return new Authority(readFileSync(path, "utf8"));
    } catch (cause) {
      const message = `${path} is not a key and certificate; remove it to have a new one made`;
      throw new WarcsmithError("bad-certificate", message, { cause });
    }
  }

  /** The hash of the hosts' public key, in the form that Chromium's `--ignore-certificate-errors-spki-list` takes. */
  get leafKeyHash(): string {
    return createHash("sha256").update(publicKeyDer(this.#leafKey)).digest("base64");
  }

  /** Issues the key and certificate, in PEM form, with which a server can answer for a host. */
  async credentialsFor(host: string): Promise<{ key: string; cert: string }> {
    const subject = { name: "CN=warcsmith proxy", key: this.#leafKey };
    const extensions = [
      new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? "ip" : "dns", value: host }]),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    ];
    return {
      key: privateKeyPem(this.#leafKey),
      cert: await issueCertificate(subject, this.#issuer, HOST_VALID_DAYS, extensions),
    };
  }

  /** Returns the TLS context with which a server can answer for a host. Contexts are cached. */
  contextFor(host: string): Promise<SecureContext> {
    if (this.#contextsByHost.size >= MAX_CACHED_CONTEXTS) this.#contextsByHost.clear();
    const context = this.#contextsByHost.get(host) ?? this.credentialsFor(host).then(createSecureContext);
    this.#contextsByHost.set(host, context);
    return context;
  }
}
