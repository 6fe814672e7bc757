// Reading and writing with the rules and faults of different S3 servers.
import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { Upload } from "../../src/storage/s3/upload.ts";
import { fakeS3, s3Error } from "../support/fake-s3.js";
import { read } from "../support/read.js";
import { SAMPLE, SAMPLE_RECORD_COUNT } from "../support/s3-archives.js";
import { warcsmith } from "../support/system.js";

const MIB = 1 << 20;

const publishes = ({ method, query }) =>
  method === "PUT" ? !query.has("partNumber") : method === "POST" && query.has("uploadId");

async function upload(bytes) {
  const output = new Upload("s3://b/out", {});
  await output.write(bytes);
  await output.close();
}

test("requests that are in flight when a bucket's region is learnt all succeed", async () => {
  const misdirected = [];
  const { objects } = await fakeS3(({ headers }, response) => {
    if (headers.authorization.includes("/eu-west-1/")) return false;
    misdirected.push(response);
    if (misdirected.length < 4) return true;
    for (const waiting of misdirected)
      s3Error(waiting, 301, "PermanentRedirect", { "x-amz-bucket-region": "eu-west-1" });
    return true;
  });
  objects.set("a", SAMPLE);
  const results = await Promise.all(Array.from({ length: 4 }, () => read("s3://b/a")));
  for (const { records } of results) expect(records).toHaveLength(SAMPLE_RECORD_COUNT);
});

describe.for([
  { kind: "in one request", bytes: Buffer.alloc(100, "small") },
  { kind: "in parts", bytes: Buffer.alloc(9 * MIB, "large") },
])("an upload $kind", ({ bytes }) => {
  test("has the checksums that Object Lock needs", async () => {
    const { objects } = await fakeS3(({ method, headers, body }, response) => {
      const hasChecksum = headers["content-md5"] === createHash("md5").update(body).digest("base64");
      return method === "PUT" && !hasChecksum && s3Error(response, 400, "InvalidRequest");
    });
    await upload(bytes);
    expect(objects.get("out").equals(bytes)).toBe(true);
  });

  test.for([501, 400])("works on a server that answers a condition with %i", async (status) => {
    const { objects } = await fakeS3(
      ({ headers }, response) => headers["if-none-match"] && s3Error(response, status, "NotImplemented"),
    );
    await upload(bytes);
    expect(objects.get("out").equals(bytes)).toBe(true);
  });

  test("is refused if neither a condition nor a look can protect an existing object", async () => {
    const { objects } = await fakeS3(({ method, headers }, response) => {
      if (method === "HEAD") return s3Error(response, 403, "AccessDenied");
      return headers["if-none-match"] && s3Error(response, 501, "NotImplemented");
    });
    await expect(upload(bytes)).rejects.toMatchObject({ code: "output-exists" });
    expect(objects.size).toBe(0);
  });

  test("spares an object that appeared meanwhile on a server that ignores conditions", async () => {
    const { objects } = await fakeS3(({ headers }) => void delete headers["if-none-match"]);
    const output = new Upload("s3://b/out", {});
    await output.write(bytes);
    objects.set("out", "theirs");
    await expect(output.close()).rejects.toMatchObject({ code: "output-refused" });
    expect(objects.get("out")).toBe("theirs");
  });

  test.for(["at once", "after a lost response"])(
    "fails if an object of the same size wins %s",
    async (when) => {
      const { objects } = await fakeS3((request, response) => {
        if (!publishes(request) || objects.has("out")) return false;
        objects.set("out", Buffer.alloc(bytes.length));
        return when !== "at once" && response.destroy();
      });
      await expect(upload(bytes)).rejects.toMatchObject({ code: "output-refused" });
    },
  );

  test.for(["<Error><Code>AccessDenied</Code></Error>", "<html>Log in</html>"])(
    "fails if the server answers 200 with %s",
    async (body) => {
      await fakeS3(({ method }, response) => method === "PUT" && response.end(body));
      await expect(upload(bytes)).rejects.toMatchObject({ code: "unwritable" });
    },
  );

  test("cannot be completed after it was aborted", async () => {
    const { objects } = await fakeS3();
    const output = new Upload("s3://b/out", {});
    await output.write(bytes);
    await output.abort();
    await expect(output.close()).rejects.toThrow("discarded");
    expect(objects.size).toBe(0);
  });
});

test("all parts of a large upload but the last have the same size", async () => {
  const { objects, parts } = await fakeS3();
  const bytes = Buffer.alloc(200 * MIB, "0123456789a");
  await upload(bytes);
  expect(parts.map(({ length }) => length / MIB)).toEqual([64, 64, 64, 8]);
  expect(objects.get("out").equals(bytes)).toBe(true);
});

test("a listing that the server cuts short and cannot continue is an error", async () => {
  const firstPage =
    "<Result><IsTruncated>true</IsTruncated><Contents><Key>p/a.warc.gz</Key></Contents></Result>";
  const { objects } = await fakeS3(
    ({ query }, response) => query.has("list-type") && response.end(firstPage),
  );
  objects.set("p/a.warc.gz", SAMPLE);
  const { status, stderr } = await warcsmith(["ls", "s3://b/p/"]);
  expect(status).toBe(1);
  expect(stderr).toContain("only part of the listing");
});
