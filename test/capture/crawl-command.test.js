// What the crawl command prints, and what it refuses.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, ROOT, warcsmith } from "../support/system.js";
import { captured, site } from "../support/web.js";
import { links } from "./capturing.js";

test("the report names what failed and was skipped, a lost seed exits 1, and the output is not replaced", async () => {
  const { origin } = await site({
    "/": links("/gone", "http://elsewhere.test/"),
    "/drop": (request) => request.socket.destroy(),
  });
  const cwd = folder();
  const seeds = [origin, "--url", `${origin}/drop`];
  const args = ["crawl", "--mirror", "--retries", 0, "--delay", 0, ...seeds, "-o", "site.wacz"];
  const { status, stderr } = await warcsmith(args, { cwd });
  expect(status).toBe(1);
  expect(stderr).toMatch(/another domain\n.*elsewhere\.test/);
  expect(stderr).toMatch(/answered 404\n.*\/gone/);
  expect(stderr).toMatch(/without answering\n.*\/drop/);
  expect((await captured(join(cwd, "site.wacz"))).paths).toEqual(["/", "/gone", "/robots.txt"]);

  const secondRun = await warcsmith(args, { cwd });
  expect(secondRun.stderr).toMatch(/site\.wacz.*exists/);
});

test("a depth without links to follow is refused, with the flags that would mend that", async () => {
  const { origin } = await site();
  const { status, stderr } = await warcsmith(["crawl", "--max-depth", 1, origin], { cwd: folder() });
  expect(status).toBe(2);
  expect(stderr).toContain("a depth needs links to follow; add --mirror or --domains");
});

test("an unfinished archive without its frontier is refused, with what can be done about it", async () => {
  const { origin } = await site();
  const { status, stderr } = await warcsmith(["crawl", origin], { cwd: folder({ "out.warc.gz.open": "" }) });
  expect(status).toBe(2);
  expect(stderr).toContain("warcsmith repair can salvage it, and --force replaces it");
});

test.for([
  { command: "crawl", inputOf: (origin) => origin, output: "s3://bucket/site.warc.gz" },
  { command: "unpack", inputOf: () => join(ROOT, "samples/sample.warc.gz"), output: "s3://bucket/site" },
])(
  "$command refuses an output in S3, before it fetches or writes anything",
  async ({ command, inputOf, output }) => {
    const { origin, log } = await site({ "*": "page" });
    const cwd = folder();
    const { status, stderr } = await warcsmith([command, inputOf(origin), "-o", output], { cwd });
    expect(stderr).toContain(`cannot write straight to ${output}; name a local output`);
    expect(status).toBe(2);
    expect(log).toEqual([]);
    expect(readdirSync(cwd)).toEqual([]);
  },
);
