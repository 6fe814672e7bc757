// Where S3 is and who asks, from the variables and files that AWS's own tools read. No metadata service is asked.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse } from "ini";

export interface S3Settings {
  readonly endpoint: string | undefined;
  readonly region: string;
  /** Absent for unsigned requests. */
  readonly keys: { accessKeyId: string; secretAccessKey: string; sessionToken?: string } | undefined;
}

type Section = Record<string, string | undefined>;

/** Files are read again after this long, since another program may renew the keys in them. */
const FRESH_MS = 30_000;
const files = new Map<string, { due: number; sections: Record<string, unknown> }>();

function sectionOf(path: string, name: string): Section | undefined {
  if ((files.get(path)?.due ?? 0) <= Date.now())
    files.set(path, {
      due: Date.now() + FRESH_MS,
      sections: existsSync(path) ? parse(readFileSync(path, "utf8")) : {},
    });
  // The library takes a dot in a section's name for nesting.
  return name
    .split(".")
    .reduce<unknown>((at, part) => (at as Section | undefined)?.[part], files.get(path)!.sections) as
    Section | undefined;
}

function keysOf(
  id: string | undefined,
  secret: string | undefined,
  token: string | undefined,
): S3Settings["keys"] {
  return id && secret
    ? { accessKeyId: id.trim(), secretAccessKey: secret.trim(), ...(token && { sessionToken: token.trim() }) }
    : undefined;
}

export function s3Settings(): S3Settings {
  const { env } = process;
  const name = env.AWS_PROFILE || "default";
  const sections = [
    sectionOf(
      env.AWS_CONFIG_FILE || join(homedir(), ".aws", "config"),
      name === "default" ? name : `profile ${name}`,
    ),
    sectionOf(env.AWS_SHARED_CREDENTIALS_FILE || join(homedir(), ".aws", "credentials"), name),
  ];
  if (env.AWS_PROFILE && !sections.some(Boolean))
    throw new Error(`AWS_PROFILE names ${name}, and there is no such profile`);
  const profile: Section = { ...sections[0], ...sections[1] };
  const isUnsigned = /^(?:1|yes|true)$/i.test(env.AWS_NO_SIGN_REQUEST ?? "");
  const keys =
    keysOf(env.AWS_ACCESS_KEY_ID, env.AWS_SECRET_ACCESS_KEY, env.AWS_SESSION_TOKEN) ??
    (profile.role_arn
      ? undefined
      : keysOf(profile.aws_access_key_id, profile.aws_secret_access_key, profile.aws_session_token));
  if (!keys && !isUnsigned)
    throw new Error(
      "there are no keys for S3; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (for a role or SSO, aws configure " +
        "export-credentials --format env prints them), or add --no-sign-request for a public bucket",
    );
  const endpoint = env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || profile.endpoint_url;
  if (endpoint && !(/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint)))
    throw new Error("the endpoint of S3 must be a URL that starts with http:// or https://");
  return {
    endpoint: endpoint?.replace(/\/+$/, ""),
    region: env.AWS_REGION || env.AWS_DEFAULT_REGION || profile.region || "us-east-1",
    keys: isUnsigned ? undefined : keys,
  };
}

/** The variables that give another process the same settings. */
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
