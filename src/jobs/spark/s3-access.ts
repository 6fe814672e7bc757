// Gives Spark's executors the driver's settings and keys for S3, whatever their own machines have.
import { hostname } from "node:os";
import { systemReason, WarcsmithError } from "../../message/error.js";
import { RENEWAL_VARIABLE, type RenewalServer, serveRenewedKeys } from "../../storage/s3/key-renewal.js";
import { currentKeys } from "../../storage/s3/keys.js";
import { PROFILE_VARIABLE } from "../../storage/s3/profiles.js";
import { type S3Settings, s3Settings } from "../../storage/s3/settings.js";
import { CA_BUNDLE_ENTRY } from "./bundle.js";
import type { SparkProperties } from "./session.js";

export interface ExecutorS3Access {
  /** The executors' environment variables. Some are secrets. */
  readonly variables: SparkProperties;
  /** The certificates that the executors' bundle has to include. */
  readonly ca: string | undefined;
  /** Stops renewing the executors' keys. */
  close(): void;
}

/** Prepares the executors' access to S3. `conf` is the user's Spark properties. */
export async function shareS3Access(master: string, conf: SparkProperties): Promise<ExecutorS3Access> {
  const settings = await s3Settings();
  const keys = await currentKeys(settings);
  // Keys in this process's own variables never change, so there would be no new ones to give.
  const isRenewable = keys?.expiration !== undefined && !process.env.AWS_ACCESS_KEY_ID?.trim();
  const renewal = isRenewable ? await startRenewal(master, conf, settings) : undefined;
  // An empty value hides any that an executor's machine has.
  const variables = {
    [PROFILE_VARIABLE]: JSON.stringify(settings.portableProfile()),
    [RENEWAL_VARIABLE]: renewal?.setting ?? "",
    AWS_ENDPOINT_URL_S3: settings.endpoint ?? "",
    AWS_ENDPOINT_URL: "",
    AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: "false",
    AWS_REGION: settings.region,
    AWS_CA_BUNDLE: settings.ca === undefined ? "" : `warcsmith/${CA_BUNDLE_ENTRY}`,
    AWS_NO_SIGN_REQUEST: keys ? "" : "yes",
    AWS_ACCESS_KEY_ID: keys?.accessKeyId ?? "",
    AWS_SECRET_ACCESS_KEY: keys?.secretAccessKey ?? "",
    AWS_SESSION_TOKEN: keys?.sessionToken ?? "",
    AWS_SECURITY_TOKEN: "",
    AWS_CREDENTIAL_EXPIRATION: keys?.expiration?.toISOString() ?? "",
  };
  return { variables, ca: settings.ca, close: () => renewal?.close() };
}

/** The name under which executors reach this machine, found as Spark finds it. */
function driverHost(master: string, conf: SparkProperties): string {
  if (master.startsWith("local")) return "127.0.0.1";
  const { env } = process;
  return conf["spark.driver.host"] || env.SPARK_LOCAL_HOSTNAME || env.SPARK_LOCAL_IP || hostname();
}

async function startRenewal(
  master: string,
  conf: SparkProperties,
  settings: S3Settings,
): Promise<RenewalServer> {
  const host = driverHost(master, conf);
  const bindAddress = (!master.startsWith("local") && conf["spark.driver.bindAddress"]) || host;
  try {
    return await serveRenewedKeys(host, bindAddress, () => currentKeys(settings));
  } catch (cause) {
    const message = `cannot listen on ${bindAddress} to renew the executors' keys for S3: ${systemReason(cause)}`;
    throw new WarcsmithError("cannot-listen", message, { cause });
  }
}
