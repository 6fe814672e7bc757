// Chooses where the keys for S3 come from, in the order of AWS's CLI, and has AWS's packages fetch them.
//
// AWS's default chain for JavaScript is not used for the choice. Its order differs, and when one source fails it goes
// on to the next, whose keys may be another account's. Here the first source that is configured is the only one.
import { messageOf, WarcsmithError } from "../../message/error.js";
import { awsClientConfig, ssoClientConfig } from "./aws-client.js";
import { fetchRenewedKeys, RENEWAL_VARIABLE } from "./key-renewal.js";
import { expandPath, type Profile, type Section } from "./profiles.js";
import type { S3Settings } from "./settings.js";

export interface S3Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

const NO_KEYS =
  "there are no keys for S3; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
  "or set AWS_NO_SIGN_REQUEST=yes to send no keys";

const ignore = (): void => undefined;
const SILENT_LOGGER = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Fetches keys from the first source that is configured. Throws `s3-no-credentials` if that fails. */
export async function findKeys(settings: S3Settings): Promise<S3Keys> {
  try {
    const keys = await keysFromFirstSource(settings);
    const hasExpired = keys.expiration !== undefined && keys.expiration.getTime() <= Date.now();
    if (hasExpired) throw noKeys(`the keys for S3 expired at ${keys.expiration.toISOString()}`);
    return keys;
  } catch (cause) {
    if (cause instanceof WarcsmithError) throw cause;
    // The command of a `credential_process` may hold a secret, so neither it nor the original error is passed on.
    const reason = messageOf(cause).replace(/^Command failed:.*/, "its credential_process failed:");
    throw noKeys(
      `cannot get the keys of the profile ${settings.profile.name}: ${reason.replace(/\s+/g, " ").trim()}`,
    );
  }
}

async function keysFromFirstSource(settings: S3Settings): Promise<S3Keys> {
  const { env } = process;
  const { profile } = settings;
  const fromEnvironment = environmentKeys();
  const renewal = env[RENEWAL_VARIABLE];
  if (fromEnvironment) return renewal ? fetchRenewedKeys(renewal, fromEnvironment) : fromEnvironment;
  if (assumesRole(profile)) return assumeRole(settings, profile, []);
  const identity = {
    web_identity_token_file: env.AWS_WEB_IDENTITY_TOKEN_FILE || profile.settings.web_identity_token_file,
    role_arn: env.AWS_ROLE_ARN || profile.settings.role_arn,
    role_session_name: env.AWS_ROLE_SESSION_NAME || profile.settings.role_session_name,
  };
  return (await profileKeys(settings, profile, identity)) ?? machineKeys();
}

function environmentKeys(): S3Keys | undefined {
  const { env } = process;
  const variables = {
    aws_access_key_id: env.AWS_ACCESS_KEY_ID,
    aws_secret_access_key: env.AWS_SECRET_ACCESS_KEY,
    aws_security_token: env.AWS_SECURITY_TOKEN,
    aws_session_token: env.AWS_SESSION_TOKEN,
  };
  const keys = keysIn(variables, "the environment");
  const expiration = Date.parse(env.AWS_CREDENTIAL_EXPIRATION ?? "");
  return keys && !Number.isNaN(expiration) ? { ...keys, expiration: new Date(expiration) } : keys;
}

/** Returns the keys that are written in one place. The parts of a key are never taken from different places. */
function keysIn(section: Section, place: string): S3Keys | undefined {
  const accessKeyId = section.aws_access_key_id?.trim();
  const secretAccessKey = section.aws_secret_access_key?.trim();
  const sessionToken = (section.aws_security_token || section.aws_session_token)?.trim();
  if (!accessKeyId) return undefined;
  if (!secretAccessKey) throw noKeys(`${place} has an access key ID but no secret access key`);
  return { accessKeyId, secretAccessKey, ...(sessionToken && { sessionToken }) };
}

/** Returns a profile's keys without assuming its role. `identity` has the settings for a web identity. */
async function profileKeys(
  settings: S3Settings,
  profile: Profile,
  identity: Section,
): Promise<S3Keys | undefined> {
  const place = `the profile ${profile.name}`;
  if (identity.web_identity_token_file) return webIdentityKeys(settings, identity);
  if (profile.settings.sso_account_id || profile.settings.sso_role_name) {
    const { fromSSO } = await import("@aws-sdk/credential-provider-sso");
    return fromSSO({ ...profile.location, clientConfig: ssoClientConfig(settings) })();
  }
  const fromCredentialsFile = keysIn(profile.inCredentialsFile, place);
  if (fromCredentialsFile) return fromCredentialsFile;
  if (profile.settings.login_session) {
    const { fromLoginCredentials } = await import("@aws-sdk/credential-provider-login");
    return fromLoginCredentials({ ...profile.location, clientConfig: awsClientConfig(settings, "signin") })();
  }
  if (profile.settings.credential_process) {
    const { fromProcess } = await import("@aws-sdk/credential-provider-process");
    return fromProcess(profile.location)();
  }
  return keysIn(profile.inConfigFile, place);
}

async function webIdentityKeys(settings: S3Settings, identity: Section): Promise<S3Keys> {
  if (!identity.role_arn) throw noKeys("a web identity token file is set, but no role to assume with it");
  const { fromTokenFile } = await import("@aws-sdk/credential-provider-web-identity");
  return fromTokenFile({
    webIdentityTokenFile: expandPath(identity.web_identity_token_file!),
    roleArn: identity.role_arn,
    roleSessionName: identity.role_session_name ?? newSessionName(),
    clientConfig: awsClientConfig(settings, "sts"),
  })();
}

function assumesRole({ settings }: Profile): boolean {
  return Boolean(settings.role_arn) && !settings.web_identity_token_file;
}

/** `dependents` are the names of the profiles whose roles are waiting for this one. */
async function assumeRole(
  settings: S3Settings,
  profile: Profile,
  dependents: readonly string[],
): Promise<S3Keys> {
  const role = profile.settings;
  if (dependents.includes(profile.name))
    throw noKeys(`the profile ${profile.name} is its own source_profile`);
  if (role.mfa_serial) {
    throw noKeys(
      `the profile ${profile.name} needs an MFA code; aws configure export-credentials asks for one`,
    );
  }
  const sourceKeys = await roleSourceKeys(settings, profile, [...dependents, profile.name]);
  if (!sourceKeys) throw noKeys(`the source of the role in the profile ${profile.name} has no keys`);
  const { getDefaultRoleAssumer } = await import("@aws-sdk/nested-clients/sts");
  return getDefaultRoleAssumer(awsClientConfig(settings, "sts"))(sourceKeys, {
    RoleArn: role.role_arn!,
    RoleSessionName: role.role_session_name ?? newSessionName(),
    ExternalId: role.external_id,
    DurationSeconds: role.duration_seconds ? Number(role.duration_seconds) : undefined,
  });
}

/** Returns the keys with which a profile's role is assumed. */
async function roleSourceKeys(
  settings: S3Settings,
  profile: Profile,
  dependents: readonly string[],
): Promise<S3Keys | undefined> {
  const { source_profile: sourceName, credential_source: sourceKind = "" } = profile.settings;
  if (sourceName && !sourceKind) {
    const source = settings.profiles.named(sourceName, "source_profile");
    if (assumesRole(source) && !source.settings.aws_access_key_id)
      return assumeRole(settings, source, dependents);
    return profileKeys(settings, source, source.settings);
  }
  if (!sourceName && /^Environment$/i.test(sourceKind)) return environmentKeys();
  if (!sourceName && /^(?:Ec2InstanceMetadata|EcsContainer)$/i.test(sourceKind)) return machineKeys();
  throw noKeys(
    `the role in the profile ${profile.name} needs either a source_profile or a valid credential_source`,
  );
}

/** Asks for the keys of a container's or an EC2 instance's role. These are the last links of AWS's default chain. */
async function machineKeys(): Promise<S3Keys> {
  const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
  // No profile can have this name, so the chain skips the environment's keys and the files. The empty path makes it
  // skip a web identity, which could be another account's.
  return defaultProvider({ profile: "[none]", webIdentityTokenFile: "", logger: SILENT_LOGGER })().catch(
    (cause: unknown) => {
      const { env } = process;
      const isInContainer =
        env.AWS_CONTAINER_CREDENTIALS_FULL_URI || env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI;
      const message = isInContainer ? `cannot get the container's keys for S3: ${messageOf(cause)}` : NO_KEYS;
      throw new WarcsmithError("s3-no-credentials", message, { cause });
    },
  );
}

function newSessionName(): string {
  return `warcsmith-${Date.now()}`;
}

function noKeys(message: string): WarcsmithError {
  return new WarcsmithError("s3-no-credentials", message);
}
