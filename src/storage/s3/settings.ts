// Finds S3's endpoint, region and other settings in the variables and files that AWS's CLI reads, with its precedence.
import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { MIB } from "../../message/bytes.js";
import { OptionError, systemReason } from "../../message/error.js";
import { expandPath, type Profile, Profiles, readProfileTexts, type Section } from "./profiles.js";

/** The files are read again after this long, because another program may renew the keys in them. */
const FILE_CACHE_MS = 30_000;
const DEFAULT_PART_SIZE = 64 * MIB;
/** S3 allows 5 GiB, but this is enough for its largest object, and Node can hash it in one call. */
const MAX_PART_SIZE = 1024 * MIB;
const SIZE_UNITS = "KMGT";

/** The settings that follow from one state of the environment and of AWS's files. */
export class S3Settings {
  readonly profiles: Profiles;
  readonly profile: Profile;
  readonly region: string;
  /** The URL of a server other than Amazon's, without a trailing slash. */
  readonly endpoint: string | undefined;
  /** Certificates in PEM form, to trust in place of Node's own. */
  readonly ca: string | undefined;
  /** Whether requests are sent without keys. */
  readonly isUnsigned: boolean;
  readonly #usesFips: boolean;
  readonly #usesDualStack: boolean;

  constructor(profiles: Profiles) {
    const { env } = process;
    this.profiles = profiles;
    this.profile = profiles.chosen();
    const { settings } = this.profile;
    this.region = env.AWS_REGION || env.AWS_DEFAULT_REGION || settings.region || "us-east-1";
    this.endpoint = this.endpointOf("s3");
    const caPath = env.AWS_CA_BUNDLE || settings.ca_bundle;
    this.ca = caPath ? readCertificates(expandPath(caPath)) : undefined;
    this.isUnsigned = isTrue(env.AWS_NO_SIGN_REQUEST);
    this.#usesFips = isTrue(env.AWS_USE_FIPS_ENDPOINT || settings.use_fips_endpoint);
    this.#usesDualStack = isTrue(
      env.AWS_USE_DUALSTACK_ENDPOINT ||
        settings["s3.use_dualstack_endpoint"] ||
        settings.use_dualstack_endpoint,
    );
  }

  /** Returns the configured endpoint of a service, which is named as in a `services` section. */
  endpointOf(service: string): string | undefined {
    const { env } = process;
    const { settings } = this.profile;
    if (isTrue(env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS || settings.ignore_configured_endpoint_urls))
      return undefined;
    const endpoint =
      env[`AWS_ENDPOINT_URL_${service.toUpperCase()}`] ||
      env.AWS_ENDPOINT_URL ||
      this.profiles.servicesOf(this.profile)[`${service}.endpoint_url`] ||
      settings.endpoint_url ||
      // The CLI needs a plug-in for this older form. Whoever wrote it does not mean Amazon.
      settings[`${service}.endpoint_url`];
    if (!endpoint) return undefined;
    if (/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint)) return endpoint.replace(/\/+$/, "");
    throw new OptionError(
      `the endpoint of ${service.toUpperCase()} must be a URL that starts with http:// or https://`,
    );
  }

  /** Returns the http(s) URL of a bucket. By default, its name is a subdomain at Amazon, and a folder elsewhere. */
  bucketUrl(bucket: string, region: string): string {
    const server = this.endpoint ?? this.#amazonEndpoint(region);
    const style = this.profile.settings["s3.addressing_style"];
    const wantsSubdomain = this.endpoint ? style === "virtual" : style !== "path";
    const isAddress = isIP(new URL(server).hostname) !== 0 || server.includes("[");
    if (!wantsSubdomain || isAddress || !/^[a-z\d-]+$/.test(bucket)) return `${server}/${bucket}`;
    return server.replace("://", `://${bucket}.`);
  }

  /** The size of the parts of a large upload. The profile's `multipart_chunksize` can only raise it. */
  get partSize(): number {
    const setting = this.profile.settings["s3.multipart_chunksize"] ?? "";
    const [, count = "0", unit] = /^(\d+)\s*(?:([KMGT])i?B)?$/i.exec(setting) ?? [];
    const exponent = unit ? SIZE_UNITS.indexOf(unit.toUpperCase()) + 1 : 0;
    return Math.min(MAX_PART_SIZE, Math.max(DEFAULT_PART_SIZE, Number(count) * 1024 ** exponent));
  }

  /** Returns the settings that another machine needs and that no variable of AWS's gives. They hold no secret. */
  portableProfile(): Section {
    const { settings } = this.profile;
    return {
      "s3.addressing_style": settings["s3.addressing_style"],
      "s3.multipart_chunksize": settings["s3.multipart_chunksize"],
      use_fips_endpoint: String(this.#usesFips),
      use_dualstack_endpoint: String(this.#usesDualStack),
    };
  }

  #amazonEndpoint(region: string): string {
    if (!/^[a-z\d-]+$/i.test(region)) throw new OptionError(`"${region}" is not the name of a region`);
    const service = `${this.#usesFips ? "s3-fips" : "s3"}${this.#usesDualStack ? ".dualstack" : ""}`;
    return `https://${service}.${region}.${region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com"}`;
  }
}

interface CachedSettings {
  readonly variables: string;
  readonly fileTexts: string;
  readonly settings: Promise<S3Settings>;
  readFilesAt: number;
}

let cached: CachedSettings | undefined;

/** Returns the current settings. It is the same object for as long as the variables and the files stay the same. */
export async function s3Settings(): Promise<S3Settings> {
  const variables = Object.keys(process.env)
    .filter((name) => name.includes("AWS_") || name === "HOME")
    .map((name) => `${name}=${process.env[name]}`)
    .join("\n");
  if (cached?.variables === variables && Date.now() < cached.readFilesAt) return cached.settings;
  const texts = readProfileTexts();
  const fileTexts = JSON.stringify(texts);
  if (cached?.variables !== variables || cached.fileTexts !== fileTexts) {
    const settings = Profiles.parse(texts).then((profiles) => new S3Settings(profiles));
    const entry = { variables, fileTexts, settings, readFilesAt: 0 };
    // A mistake, such as a missing file of certificates, may be mended while a server runs.
    settings.catch(() => {
      if (cached === entry) cached = undefined;
    });
    cached = entry;
  }
  cached.readFilesAt = Date.now() + FILE_CACHE_MS;
  return cached.settings;
}

function isTrue(value = ""): boolean {
  return /^(?:1|yes|true)$/i.test(value);
}

function readCertificates(path: string): string {
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (cause) {
    throw new OptionError(`cannot read the CA bundle ${path}: ${systemReason(cause)}`, { cause });
  }
  if (/BEGIN (?:TRUSTED )?CERTIFICATE/.test(text)) return text;
  throw new OptionError(`the CA bundle ${path} has no certificate in PEM form`);
}
