// The library's messages name no flag. The command adds the flag that helps, however the error reaches the user.
import { expect, test } from "vitest";
import { file, folder, script, serve, warcsmith } from "../support/system.js";
import { ARCHIVE } from "./sample.js";

test.each([
  { reporter: "a command that goes on to its next input", args: ["ls", "s3://bucket/a.warc.gz"] },
  { reporter: "a command that lists a prefix", args: ["ls", "s3://bucket/crawl/"] },
  { reporter: "a job", args: ["stats", "s3://bucket/a.warc.gz"] },
  { reporter: "an index", args: ["cdx", "s3://bucket/a.warc.gz"] },
  { reporter: "a finding of validate", args: ["validate", "s3://bucket/a.warc.gz"] },
  { reporter: "a command that stops", args: ["wacz", "s3://bucket/a.warc.gz", "-o", "a.wacz"] },
])("an S3 input without keys mentions --no-sign-request once in $reporter", async ({ args }) => {
  const home = folder();
  const env = { HOME: home, AWS_ENDPOINT_URL: await serve((_, reply) => reply.writeHead(403).end()) };
  const { status, stdout, stderr } = await warcsmith(args, { cwd: home, env });
  expect(status).toBe(1);
  expect((stdout + stderr).match(/--no-sign-request/g)).toHaveLength(1);
});

test("a test that gives a program its own environment still disables the metadata service", async () => {
  const { stdout } = await script("console.log(process.env.AWS_EC2_METADATA_DISABLED)", {}, { env: {} });
  expect(stdout).toBe("true\n");
});

test("a sort that runs out of memory mentions --memory", async () => {
  const args = ["graph", "hosts", file(ARCHIVE), "-o", `${folder()}/hosts`, "--memory", "100kB"];
  expect(await warcsmith(args)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: sorting failed: .*; allow more with --memory\n$/),
  });
});

test("an output folder that is not empty mentions --force", async () => {
  const output = folder({ "mine.txt": "" });
  expect(await warcsmith(["unpack", file(ARCHIVE), "-o", output])).toMatchObject({
    status: 2,
    stderr: `error: ${output} is not empty; add --force to add to it\n`,
  });
});
