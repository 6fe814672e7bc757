// Exporting captures from the server as WARC and WACZ files.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readWarc } from "warcsmith";
import { flipped, httpBlock, noise, request, response, revisit } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { capture, replaying, servingApi } from "../support/replay.js";
import { file } from "../support/system.js";

test.for(["warc", "wacz"])("an export as %s has every record that is needed to replay it", async (format) => {
  const digest = { "WARC-Payload-Digest": `sha1:${"B".repeat(32)}` };
  const revisitAt = (url) =>
    revisit(httpBlock(), { url, fields: { ...digest, "WARC-Refers-To-Target-URI": "http://a.org/" } });
  const { call } = await servingApi([
    [capture("http://a.org/", "the tide", { fields: digest }), capture("http://a.org/other", "other")],
    [
      revisitAt("http://b.org/1"),
      revisitAt("http://b.org/2"),
      request("POST /ask HTTP/1.1\r\nContent-Type: text/plain\r\nContent-Length: 1\r\n\r\nq", {
        url: "http://b.org/ask",
        fields: { "WARC-Record-ID": "<urn:q>" },
      }),
      response(httpBlock("a tide answer"), {
        url: "http://b.org/ask",
        fields: { "WARC-Concurrent-To": "<urn:q>" },
      }),
    ],
  ]);
  for (const selection of [{ url: "b.org/*" }, { q: "tide", host: "b.org" }]) {
    const download = await call("export", { ...selection, format });
    const path = file(download.bytes, `out.${format}`);
    const types = (await read(path)).records.map(({ type }) => type);
    expect(types.sort()).toEqual(["request", "response", "response", "revisit", "revisit", "warcinfo"]);

    const { get } = await replaying([path]);
    expect((await get("/c/2024id_/http://b.org/2")).text).toBe("the tide");
    const post = { method: "POST", headers: { "Content-Type": "text/plain" }, body: "q" };
    expect((await get("/c/2024id_/http://b.org/ask", post)).text).toBe("a tide answer");
  }
});

test("an export of a 304 response includes the capture that it confirms", async () => {
  const { call } = await servingApi([
    [
      capture("https://a.org/", "two", { date: "2023" }),
      capture("https://a.org/", "", { date: "2024", status: 304 }),
    ],
  ]);
  const download = await call("export", { from: "2024" });
  const { get } = await replaying([file(download.bytes)]);
  expect((await get("/c/2024id_/https://a.org/")).text).toBe("two");
});

test("an export that meets a damaged record does not look complete", async () => {
  const records = [1, 2].map((n) => capture(`http://a.org/${n}`, noise(300_000, n), { type: "image/gif" }));
  const { call, store, errors } = await servingApi([records]);
  expect(await collect(readWarc((await call("export")).bytes))).toHaveLength(3);

  const storedPath = join(store.location, "c/files/a.warc.gz");
  const offsetInSecondRecord = 400_000;
  writeFileSync(storedPath, flipped(readFileSync(storedPath), offsetInSecondRecord));
  const statusOrErrorCode = await call("export").then(
    ({ status }) => status,
    ({ code }) => code,
  );
  expect(statusOrErrorCode).toBeOneOf([502, "ECONNRESET"]);
  expect(errors).toHaveLength(1);
});
