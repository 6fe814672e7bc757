// What failed and repeated runs leave in S3.
import { expect, test } from "vitest";
import { join, noise, page } from "../support/archives.js";
import { read } from "../support/read.js";
import { newBucket } from "../support/services.js";
import { folder, serve, warcsmith } from "../support/system.js";

test("the parts of a split count as one output", async (context) => {
  const bucket = await newBucket(context);
  const cwd = folder({ "in.warc": join(page("a", noise(3000)), page("b", noise(3000))) });
  const split = (...args) =>
    warcsmith(["convert", "in.warc", ...args, "-o", `${bucket.url}/part.warc`, "--max-size", "4kB"], { cwd });

  await split("missing");
  expect(await bucket.keys()).toEqual([]);
  await split();
  expect((await split()).stderr).toContain("already exists, as 2 parts");
  expect((await split("--force")).status).toBe(0);
  expect(await bucket.keys()).toHaveLength(2);
});

test("a fetch that fails keeps what it got beside the object that it would replace", async (context) => {
  const bucket = await newBucket(context);
  const url = await bucket.put("out.warc", "good");
  const origin = await serve((request, reply) => (request.url === "/" ? reply.end("hi") : reply.destroy()));
  const { stderr } = await warcsmith(["fetch", origin, `${origin}/drop`, "-o", url, "--force"]);
  expect(stderr).toContain(`recorded 1 response in ${bucket.url}/out.partial.warc`);
  expect(String(await bucket.get("out.warc"))).toBe("good");
  expect((await read(await bucket.get("out.partial.warc"))).records[1].url).toBe(`${origin}/`);
});
