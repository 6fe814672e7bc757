// Where the keys for S3 come from, and what happens without them.
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { WarcsmithError } from "warcsmith";
import { failure } from "../support/read.js";
import { SAMPLE, SAMPLE_RECORD_COUNT } from "../support/s3-archives.js";
import { meddling, newBucket } from "../support/services.js";
import { folder, warcsmith } from "../support/system.js";

/** A dot in a profile's name is easily mistaken for nesting. */
const PROFILE = "a.b";

/** Uploads a private and a public archive, and makes a home folder whose only keys are in `PROFILE`. */
async function setUp(context) {
  const bucket = await newBucket(context);
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_ENDPOINT_URL } = process.env;
  const home = folder({
    config: `[profile ${PROFILE}]\r\nendpoint_url = ${AWS_ENDPOINT_URL}\r\n`,
    credentials: `[${PROFILE}]\r\naws_access_key_id = ${AWS_ACCESS_KEY_ID}\r\naws_secret_access_key = ${AWS_SECRET_ACCESS_KEY}\r\n`,
  });
  const homeEnv = {
    PATH: process.env.PATH,
    HOME: home,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: join(home, "config"),
    AWS_SHARED_CREDENTIALS_FILE: join(home, "credentials"),
  };
  return {
    privateUrl: await bucket.put("private.warc.gz", SAMPLE),
    publicUrl: await bucket.put("public.warc.gz", SAMPLE, { "x-amz-acl": "public-read" }),
    profileEnv: { ...homeEnv, AWS_PROFILE: PROFILE },
    keylessEnv: { ...homeEnv, AWS_ENDPOINT_URL },
  };
}

test("the keys and the endpoint can come from a profile", async (context) => {
  const { privateUrl, profileEnv } = await setUp(context);
  const { lines, stderr } = await warcsmith(["ls", privateUrl], { env: profileEnv });
  expect(stderr).toBe("");
  expect(lines).toHaveLength(SAMPLE_RECORD_COUNT);
});

test("a profile that does not exist is reported", async (context) => {
  const { publicUrl, keylessEnv } = await setUp(context);
  const { stderr } = await warcsmith(["ls", publicUrl], { env: { ...keylessEnv, AWS_PROFILE: "c" } });
  expect(stderr).toContain("no such profile");
});

test("--no-sign-request reads a public object without keys", async (context) => {
  const { publicUrl, keylessEnv } = await setUp(context);
  const { lines, stderr } = await warcsmith(["ls", "--no-sign-request", publicUrl], { env: keylessEnv });
  expect(stderr).toBe("");
  expect(lines).toHaveLength(SAMPLE_RECORD_COUNT);
});

test("--no-sign-request is denied a private object", async (context) => {
  const { privateUrl, keylessEnv } = await setUp(context);
  const { stderr } = await warcsmith(["ls", "--no-sign-request", privateUrl], { env: keylessEnv });
  expect(stderr).toContain("403 AccessDenied");
});

test.for([
  { args: ["ls"] },
  { args: ["cdx"] },
  { args: ["stats"] },
  { args: ["validate"] },
  { args: ["export", "links"] },
])("without keys, the command $args.0 says so and suggests --no-sign-request", async ({ args }, context) => {
  const { publicUrl, keylessEnv } = await setUp(context);
  const { stdout, stderr } = await warcsmith([...args, publicUrl], { env: keylessEnv });
  expect(stdout + stderr).toContain("there are no keys");
  expect(stdout + stderr).toContain("add --no-sign-request");
});

test("without keys, the library's error has a cause with a code, and names no flag", async (context) => {
  const { publicUrl, keylessEnv } = await setUp(context);
  vi.stubEnv("AWS_CONFIG_FILE", keylessEnv.AWS_CONFIG_FILE);
  vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", keylessEnv.AWS_SHARED_CREDENTIALS_FILE);
  vi.stubEnv("AWS_ACCESS_KEY_ID", undefined);
  const error = await failure(publicUrl);
  expect(error.code).toBe("unreadable");
  expect(error.message).not.toContain("--no-sign-request");
  expect(error.cause).toBeInstanceOf(WarcsmithError);
  expect(error.cause.code).toBe("s3-no-credentials");
});

test("a session token is sent, and no secret is printed when the keys are wrong", async (context) => {
  const { privateUrl } = await setUp(context);
  const requests = await meddling();
  vi.stubEnv("AWS_SESSION_TOKEN", "a-token");
  vi.stubEnv("AWS_SECRET_ACCESS_KEY", "a-wrong-secret");
  const { status, stderr } = await warcsmith(["ls", privateUrl]);
  expect(status).toBe(1);
  expect(requests[0].headers["x-amz-security-token"]).toBe("a-token");
  expect(stderr).not.toContain("a-token");
  expect(stderr).not.toContain("a-wrong");
});
