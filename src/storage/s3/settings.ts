// Finds S3's endpoint, region and keys in the variables and files that AWS's own tools read.
// It never contacts an instance metadata service.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse } from "ini";
import { WarcsmithError } from "../../message/error.js";

interface S3Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

export interface S3Settings {
  /** The URL of a server other than Amazon's, without a trailing slash. */
  readonly endpoint: string | undefined;
  readonly region: string;
  /** This is `undefined` if requests are not to be signed. */
  readonly keys: S3Keys | undefined;
}

type IniSection = Record<string, string | undefined>;

/** A file is read again after this long, because another program may renew the keys in it. */
const FILE_CACHE_MS = 30_000;
const fileCache = new Map<string, { expiresAt: number; contents: unknown }>();

/** Reads the current settings. Environment variables take precedence over the profile. */
export function s3Settings(): S3Settings {
  const { env } = process;
  const profile = readProfile();
  const isUnsigned = /^(?:1|yes|true)$/i.test(env.AWS_NO_SIGN_REQUEST ?? "");
  const keys = isUnsigned ? undefined : findKeys(profile);
  return {
    endpoint: findEndpoint(profile),
    region: env.AWS_REGION || env.AWS_DEFAULT_REGION || profile.region || "us-east-1",
    keys,
  };
}

/** Returns the environment variables that give another process the same settings. */
export function s3Variables(): Record<string, string | undefined> {
  const { endpoint, region, keys } = s3Settings();
  return {
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_REGION: region,
    AWS_NO_SIGN_REQUEST: keys ? undefined : "yes",
    AWS_ACCESS_KEY_ID: keys?.accessKeyId,
    AWS_SECRET_ACCESS_KEY: keys?.secretAccessKey,
    AWS_SESSION_TOKEN: keys?.sessionToken,
  };
}

function findKeys(profile: IniSection): S3Keys {
  const { env } = process;
  const environmentKeys = toKeys(env.AWS_ACCESS_KEY_ID, env.AWS_SECRET_ACCESS_KEY, env.AWS_SESSION_TOKEN);
  if (environmentKeys) return environmentKeys;
  // Roles are not supported, and the keys in a profile with a role are meant only for assuming that role.
  const profileKeys = toKeys(
    profile.aws_access_key_id,
    profile.aws_secret_access_key,
    profile.aws_session_token,
  );
  if (profileKeys && !profile.role_arn) return profileKeys;
  throw new WarcsmithError(
    "s3-no-credentials",
    "there are no keys for S3; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (for a role or SSO, aws configure " +
      "export-credentials --format env prints them), or set AWS_NO_SIGN_REQUEST=yes to send no keys",
  );
}

function toKeys(
  id: string | undefined,
  secret: string | undefined,
  token: string | undefined,
): S3Keys | undefined {
  if (!id || !secret) return undefined;
  const keys = { accessKeyId: id.trim(), secretAccessKey: secret.trim() };
  return token ? { ...keys, sessionToken: token.trim() } : keys;
}

function findEndpoint(profile: IniSection): string | undefined {
  const endpoint = process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL || profile.endpoint_url;
  if (!endpoint) return undefined;
  if (!/^https?:\/\//i.test(endpoint) || !URL.canParse(endpoint)) {
    throw new WarcsmithError(
      "invalid-option",
      "the endpoint of S3 must be a URL that starts with http:// or https://",
    );
  }
  return endpoint.replace(/\/+$/, "");
}

/** Merges the chosen profile's sections of the config file and the credentials file. */
function readProfile(): IniSection {
  const { env } = process;
  const name = env.AWS_PROFILE || "default";
  const configPath = env.AWS_CONFIG_FILE || join(homedir(), ".aws", "config");
  const credentialsPath = env.AWS_SHARED_CREDENTIALS_FILE || join(homedir(), ".aws", "credentials");
  const config = readSection(configPath, name === "default" ? name : `profile ${name}`);
  const credentials = readSection(credentialsPath, name);
  if (env.AWS_PROFILE && !config && !credentials) {
    throw new WarcsmithError("invalid-option", `AWS_PROFILE names ${name}, and there is no such profile`);
  }
  return { ...config, ...credentials };
}

function readSection(path: string, name: string): IniSection | undefined {
  let section = readIniFile(path);
  // The parser treats each dot in a section's name as a level of nesting.
  for (const part of name.split(".")) section = (section as Record<string, unknown> | undefined)?.[part];
  return section as IniSection | undefined;
}

function readIniFile(path: string): unknown {
  const cached = fileCache.get(path);
  if (cached && Date.now() < cached.expiresAt) return cached.contents;
  const contents = existsSync(path) ? parse(readFileSync(path, "utf8")) : {};
  fileCache.set(path, { expiresAt: Date.now() + FILE_CACHE_MS, contents });
  return contents;
}
