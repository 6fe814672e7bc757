// AWS's variables and files choose the same account and server as they do for AWS's CLI.
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { fakeS3, s3Error, serveTls, setVariables } from "../support/fake-s3.js";
import { failure, read } from "../support/read.js";
import { SAMPLE, SAMPLE_RECORD_COUNT } from "../support/s3-archives.js";
import { file, folder, serve, warcsmith } from "../support/system.js";

const URL_IN_S3 = "s3://b/a.warc.gz";
const HOUR_MS = 3_600_000;
const ROLE = "role_arn = arn:aws:iam::123456789012:role/reader";

const keys = (id) => `aws_access_key_id = ${id}\naws_secret_access_key = ${id}-secret\n`;
const inAnHour = () => new Date(Date.now() + HOUR_MS);
const printsKeys = (id) =>
  `credential_process = cat ${file(JSON.stringify({ Version: 1, AccessKeyId: id, SecretAccessKey: "s" }))}\n`;

/** Imitates STS, SSO and the metadata services. The ID of the keys that it gives says how they were obtained. */
async function answerAsAws(request, response) {
  const form = new URLSearchParams(Buffer.concat(await request.toArray()).toString());
  const action = form.get("Action");
  const Expiration = inAnHour().toISOString();
  const json = (value) => response.setHeader("Content-Type", "application/json").end(JSON.stringify(value));
  if (action) {
    const caller =
      form.get("WebIdentityToken") ?? /Credential=([^/]+)/.exec(request.headers.authorization)[1];
    const fields = `<AccessKeyId>role-of-${caller}</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>`;
    const credentials = `<Credentials>${fields}<Expiration>${Expiration}</Expiration></Credentials>`;
    return response.end(
      `<${action}Response><${action}Result>${credentials}</${action}Result></${action}Response>`,
    );
  }
  if (request.url === "/token") return json({ accessToken: "renewed", expiresIn: 3600 });
  if (request.url.startsWith("/federation/")) {
    const accessKeyId = `sso-${request.headers["x-amz-sso_bearer_token"]}`;
    return json({
      roleCredentials: {
        accessKeyId,
        secretAccessKey: "s",
        sessionToken: "t",
        expiration: inAnHour().getTime(),
      },
    });
  }
  if (/(?:token|security-credentials\/)$/.test(request.url)) return response.end("name");
  const AccessKeyId = request.url === "/container" ? "container" : "instance";
  return json({ AccessKeyId, SecretAccessKey: "s", Token: "t", Expiration });
}

/** Gives the user these files and variables, and no keys. Every service of AWS's is a server on loopback. */
async function setUp({ config = "", credentials = "", env = {} }, intercept) {
  const s3 = await fakeS3(intercept);
  s3.objects.set("a.warc.gz", SAMPLE);
  const awsRequests = [];
  const aws = await serve((request, response) => {
    awsRequests.push(request.url);
    return answerAsAws(request, response);
  });
  const fill = (text) => text?.replaceAll("{s3}", s3.origin).replaceAll("{aws}", aws);
  const home = folder({ config: fill(config), credentials: fill(credentials) });
  setVariables({
    HOME: home,
    AWS_CONFIG_FILE: "~/config",
    AWS_SHARED_CREDENTIALS_FILE: "$HOME/credentials",
    AWS_ACCESS_KEY_ID: undefined,
    AWS_SECRET_ACCESS_KEY: undefined,
    AWS_ENDPOINT_URL: aws,
    AWS_ENDPOINT_URL_S3: s3.origin,
    AWS_EC2_METADATA_SERVICE_ENDPOINT: aws,
    AWS_EC2_METADATA_DISABLED: "false",
    // A request that goes astray ends here too, and not at Amazon.
    https_proxy: aws,
    ...Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value)])),
  });
  return { ...s3, home, awsRequests };
}

const WORK = { AWS_PROFILE: "work" };
const TWO_PROFILES = `[default]\n${keys("personal")}[work]\n${keys("work")}`;
const KEY_VARIABLES = { AWS_ACCESS_KEY_ID: "variable", AWS_SECRET_ACCESS_KEY: "s" };
const NO_ENDPOINT_VARIABLES = { AWS_ENDPOINT_URL: undefined, AWS_ENDPOINT_URL_S3: undefined };

test.for([
  [
    "AWS_DEFAULT_PROFILE",
    "work",
    () => ({ credentials: TWO_PROFILES, env: { AWS_DEFAULT_PROFILE: "work" } }),
  ],
  [
    "both profile variables",
    "work",
    () => ({ credentials: TWO_PROFILES, env: { ...WORK, AWS_DEFAULT_PROFILE: "default" } }),
  ],
  [
    "keys in variables beside a profile",
    "variable",
    () => ({ credentials: TWO_PROFILES, env: { ...WORK, ...KEY_VARIABLES } }),
  ],
  ["[profile default]", "a", () => ({ config: `[profile default]\n${keys("a")}` })],
  [
    "keys in both files",
    "personal",
    () => ({ config: `[default]\n${keys("a")}`, credentials: TWO_PROFILES }),
  ],
  [
    "capitals, colons and a byte order mark",
    "a",
    () => ({ credentials: "\uFEFF[default]\r\nAWS_ACCESS_KEY_ID: a\r\nAWS_SECRET_ACCESS_KEY = #;s\r\n" }),
  ],
  [
    "a name with a space",
    "a",
    () => ({ config: `[profile "my wörk"]\n${printsKeys("a")}`, env: { AWS_PROFILE: "my wörk" } }),
  ],
  [
    "a process beside keys in the config file",
    "process",
    () => ({ config: `[default]\n${keys("a")}${printsKeys("process")}` }),
  ],
  [
    "a role",
    "role-of-work",
    () => ({ config: `[default]\n${ROLE}\nsource_profile = work`, credentials: TWO_PROFILES }),
  ],
  [
    "a role that is its own source",
    "role-of-a",
    () => ({ config: `[default]\n${ROLE}\nsource_profile = default\n${keys("a")}` }),
  ],
  [
    "a chain of roles",
    "role-of-role-of-p",
    () => ({
      config: `[default]\n${ROLE}\nsource_profile = b\n[profile b]\n${ROLE}\nsource_profile = c\n[profile c]\n${printsKeys("p")}`,
    }),
  ],
  [
    "a role of the instance",
    "role-of-instance",
    () => ({ config: `[default]\n${ROLE}\ncredential_source = Ec2InstanceMetadata` }),
  ],
  [
    "a web identity in a profile",
    "role-of-jwt",
    () => ({ config: `[default]\n${ROLE}\nweb_identity_token_file = ${file("jwt")}\n${keys("a")}` }),
  ],
  [
    "a web identity in variables",
    "role-of-jwt",
    () => ({
      credentials: TWO_PROFILES,
      env: { AWS_ROLE_ARN: "arn", AWS_WEB_IDENTITY_TOKEN_FILE: file("jwt") },
    }),
  ],
  ["a container", "container", () => ({ env: { AWS_CONTAINER_CREDENTIALS_FULL_URI: "{aws}/container" } })],
  ["an instance", "instance", () => ({})],
  [
    "a profile's endpoint",
    "work",
    () => ({
      config: "[profile work]\n  region =\n  Endpoint_URL = {s3}",
      credentials: TWO_PROFILES,
      env: { ...WORK, ...NO_ENDPOINT_VARIABLES },
    }),
  ],
  [
    "a services section",
    "role-of-personal",
    () => ({
      config: `[profile r]\n${ROLE}\nsource_profile = default\nservices = minio\nendpoint_url = {aws}/unused\n[services minio]\ns3 =\n  endpoint_url = {s3}\nsts =\n  endpoint_url = {aws}`,
      credentials: TWO_PROFILES,
      env: { AWS_DEFAULT_PROFILE: "r", ...NO_ENDPOINT_VARIABLES },
    }),
  ],
])("with %s, the keys %s sign", async ([, keyId, makeSettings]) => {
  const { requests } = await setUp(makeSettings());
  await read(URL_IN_S3);
  expect(requests.map((request) => request.keyId)).toEqual([keyId]);
});

test.for([
  [
    "a process that fails",
    "failed: locked",
    { config: "[default]\ncredential_process = echo locked >&2; false hunter2" },
  ],
  ["a role with no source", "needs either", { config: `[default]\n${ROLE}\n${keys("a")}` }],
  [
    "a role whose source has no keys",
    "has no keys",
    { config: `[default]\n${ROLE}\nsource_profile = b\n[profile b]` },
  ],
  ["a cycle of roles", "its own source", { config: `[default]\n${ROLE}\nsource_profile = default` }],
  [
    "a role that needs MFA",
    "MFA",
    { config: `[default]\n${ROLE}\nsource_profile = default\nmfa_serial = 1\n${keys("a")}` },
  ],
  ["half of a key", "no secret access key", { credentials: TWO_PROFILES, env: { AWS_ACCESS_KEY_ID: "a" } }],
  [
    "expired keys",
    "expired",
    { env: { ...KEY_VARIABLES, AWS_CREDENTIAL_EXPIRATION: "2020-01-01T00:00:00Z" } },
  ],
  [
    "a missing profile",
    "no such profile",
    { credentials: TWO_PROFILES, env: { AWS_DEFAULT_PROFILE: "wrok" } },
  ],
  [
    "a missing services section",
    "there is none",
    { config: "[default]\nservices = x", env: NO_ENDPOINT_VARIABLES },
  ],
  ["an unreadable file", "cannot read", { credentials: TWO_PROFILES, env: { AWS_CONFIG_FILE: "~" } }],
  ["a broken header", "line 4 of", { credentials: TWO_PROFILES.replace("[work]", "[work") }],
  ["a missing CA bundle", "CA bundle", { credentials: TWO_PROFILES, env: { AWS_CA_BUNDLE: "~/absent.pem" } }],
])("with %s, nothing is sent and the error says why", async ([, reason, settings]) => {
  const { requests, awsRequests } = await setUp(settings);
  const { message } = await failure(URL_IN_S3);
  expect(message).toContain(reason);
  expect(message).not.toContain("hunter2");
  expect(requests).toEqual([]);
  expect(awsRequests).toEqual([]);
});

test.for([
  ["a valid token", HOUR_MS, "role-of-sso-cached"],
  ["an expired token that can be renewed", -HOUR_MS, "role-of-sso-renewed"],
])(
  "SSO with %s gives the keys for a role, and the command prints no warning",
  async ([, lifetime, keyId]) => {
    const session = "[sso-session org]\nsso_region = eu-west-1\nsso_start_url = https://org.test/start";
    const sso = "[profile sso]\nsso_session = org\nsso_account_id = 123456789012\nsso_role_name = reader";
    const { home, requests } = await setUp({
      config: `${session}\n${sso}\n[default]\n${ROLE}\nsource_profile = sso`,
    });
    const expiresAt = new Date(Date.now() + lifetime);
    const token = { accessToken: "cached", expiresAt, clientId: "c", clientSecret: "s", refreshToken: "r" };
    const cache = join(home, ".aws/sso/cache");
    mkdirSync(cache, { recursive: true });
    writeFileSync(
      join(cache, `${createHash("sha1").update("org").digest("hex")}.json`),
      JSON.stringify(token),
    );
    const { stderr } = await warcsmith(["ls", URL_IN_S3]);
    expect(stderr).toBe("");
    expect(requests[0].keyId).toBe(keyId);
  },
);

const ROLE_PROFILE = { config: `[default]\n${ROLE}\nsource_profile = work`, credentials: TWO_PROFILES };

test("a role's keys are fetched once, and again shortly before they expire", async () => {
  const { awsRequests } = await setUp(ROLE_PROFILE);
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  await Promise.all([read(URL_IN_S3), read(URL_IN_S3)]);
  vi.setSystemTime(Date.now() + 50 * 60_000);
  await read(URL_IN_S3);
  expect(awsRequests).toHaveLength(1);
  vi.setSystemTime(Date.now() + 6 * 60_000);
  await read(URL_IN_S3);
  expect(awsRequests).toHaveLength(2);
});

test("keys that S3 calls expired are fetched again", async () => {
  const { awsRequests } = await setUp(
    ROLE_PROFILE,
    (_, response) => awsRequests.length < 2 && s3Error(response, 400, "ExpiredToken"),
  );
  const { records } = await read(URL_IN_S3);
  expect(records).toHaveLength(SAMPLE_RECORD_COUNT);
});

test.for([
  ["virtual", "b.minio.test"],
  ["auto", "minio.test"],
])("the addressing style %s uses the host %s", async ([style, host]) => {
  const env = { ...KEY_VARIABLES, AWS_ENDPOINT_URL_S3: "http://minio.test", http_proxy: "{s3}" };
  const { requests } = await setUp({ config: `[default]\ns3 =\n  addressing_style = ${style}`, env });
  await read(URL_IN_S3);
  expect(requests[0].headers.host).toBe(host);
});

test("a private certificate is trusted only through AWS_CA_BUNDLE or ca_bundle", async (context) => {
  const { handler } = await setUp({ env: { ...KEY_VARIABLES, https_proxy: undefined } });
  const { port, certificatePath } = await serveTls(context, handler);
  setVariables({ AWS_ENDPOINT_URL_S3: `https://127.0.0.1:${port}` });
  expect((await failure(URL_IN_S3)).message).toContain("certificate");
  setVariables({ AWS_CA_BUNDLE: certificatePath });
  expect((await read(URL_IN_S3)).records).toHaveLength(SAMPLE_RECORD_COUNT);
  setVariables({
    AWS_CA_BUNDLE: undefined,
    AWS_CONFIG_FILE: file(`[default]\nca_bundle = ${certificatePath}`),
  });
  expect((await read(URL_IN_S3)).records).toHaveLength(SAMPLE_RECORD_COUNT);
});

test("Spark's executors get the driver's settings, and new keys when theirs expire", async () => {
  const { shareS3Access } = await import("../../src/jobs/spark/s3-access.ts");
  const { requests, awsRequests } = await setUp(ROLE_PROFILE);
  const access = await shareS3Access("local[2]", {});
  onTestFinished(() => access.close());
  const machine = {
    PATH: process.env.PATH,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_PROFILE: "of-the-machine",
  };
  const expired = { AWS_ACCESS_KEY_ID: "expired", AWS_CREDENTIAL_EXPIRATION: "2020-01-01T00:00:00Z" };
  await warcsmith(["ls", URL_IN_S3], { env: { ...machine, ...access.variables } });
  await warcsmith(["ls", URL_IN_S3], { env: { ...machine, ...access.variables, ...expired } });
  expect(requests.map(({ keyId }) => keyId)).toEqual(["role-of-work", "role-of-work"]);
  expect(awsRequests).toHaveLength(1);
  const eavesdropped = await fetch(access.variables.WARCSMITH_AWS_RENEWAL_SECRET);
  expect(await eavesdropped.text()).not.toContain("role-of-work");
});

test("the driver renews keys on its bind address, and tells executors its host name", async () => {
  const { shareS3Access } = await import("../../src/jobs/spark/s3-access.ts");
  await setUp(ROLE_PROFILE);
  const conf = { "spark.driver.host": "driver.test", "spark.driver.bindAddress": "127.0.0.1" };
  const access = await shareS3Access("spark://127.0.0.1:7077", conf);
  onTestFinished(() => access.close());
  const { hostname, port } = new URL(access.variables.WARCSMITH_AWS_RENEWAL_SECRET);
  expect(hostname).toBe("driver.test");
  expect((await fetch(`http://127.0.0.1:${port}/`)).status).toBe(200);
});

test("the driver opens no port for keys from variables, which it cannot renew", async () => {
  const { shareS3Access } = await import("../../src/jobs/spark/s3-access.ts");
  await setUp({ env: { ...KEY_VARIABLES, AWS_CREDENTIAL_EXPIRATION: inAnHour().toISOString() } });
  const access = await shareS3Access("local[2]", {});
  onTestFinished(() => access.close());
  expect(access.variables.AWS_ACCESS_KEY_ID).toBe("variable");
  expect(access.variables.WARCSMITH_AWS_RENEWAL_SECRET).toBe("");
});
