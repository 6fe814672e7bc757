// What the tests of WACZ packages share.
import { createHash, randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { expect } from "vitest";
import { ZipFile } from "yazl";
import {
  arcHeader,
  arcRecord,
  gzip,
  httpBlock,
  join,
  noise,
  page,
  request,
  response,
  revisit,
} from "../support/archives.js";
import { folder, warcsmith } from "../support/system.js";

/** A compressed page in windows-1252, with a false title in a comment before the real one. */
function htmlResponse(name, title) {
  const body = gzip(join(`<!-- <title>no</title> --><title>${title}</title>`));
  const headers = ["Content-Type: text/html; charset=windows-1252", "Content-Encoding: gzip"];
  return response(httpBlock(body, headers), { url: `http://example.com/${name}` });
}

/** The first archive of the sample package. It has one gzip member for each record. */
export const SEEKABLE_GZIP = join(
  gzip(htmlResponse("a", "Caf\xe9 &amp;\n bar")),
  gzip(page("b", noise(400_000))),
);

/** Packs four archives in different forms with the command, and returns the path of the package. */
export async function samplePackage() {
  const archives = {
    "My Crawl.warc.gz": SEEKABLE_GZIP,
    "plain.warc": page("c"),
    "plain.warc.gz": gzip(join(page("d"), htmlResponse("e", ""))),
    "old.arc": join(arcHeader(), arcRecord("http://example.com/f", httpBlock())),
  };
  const cwd = folder(archives);
  const flags = ["-o", "out.wacz", "--title", "T", "--main-page", "http://example.com/a"];
  expect(await warcsmith(["wacz", ...Object.keys(archives), ...flags], { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("6 captures and 3 pages"),
  });
  return `${cwd}/out.wacz`;
}

/** Returns a ZIP file of some files, which are given by their paths. */
export function zipOf(files, { compress }) {
  const zip = new ZipFile();
  for (const [path, bytes] of Object.entries(files)) zip.addBuffer(bytes, path, { compress });
  zip.end();
  return buffer(zip.outputStream);
}

const sha1Of = (payload) => `sha1:${createHash("sha1").update(payload).digest("hex")}`;

/** A response and its request. `type` and `body` are the request's. */
export function exchange(url, payload, options = {}) {
  const {
    method = "GET",
    type,
    body = "",
    answerType = "application/json",
    date = "2024-01-01T00:00:00Z",
  } = options;
  const id = `<urn:uuid:${randomUUID()}>`;
  const answer = httpBlock(Buffer.from(payload), [`Content-Type: ${answerType}`]);
  const bodyBytes = Buffer.from(body);
  const headers = type ? [`Content-Type: ${type}`, `Content-Length: ${bodyBytes.length}`] : [];
  const question = httpBlock(bodyBytes, headers, `${method} ${new URL(url).pathname} HTTP/1.1`);
  return join(
    response(answer, {
      url,
      fields: { "WARC-Record-ID": id, "WARC-Date": date, "WARC-Payload-Digest": sha1Of(payload) },
    }),
    request(question, { url, fields: { "WARC-Concurrent-To": id, "WARC-Date": date } }),
  );
}

/** A revisit that names its original by URL, date and digest. */
export function revisitOf(original, { url = original.url, date = "2024-06-01T00:00:00Z", fields } = {}) {
  return revisit(httpBlock("", ["Content-Type: application/json"]), {
    url,
    fields: {
      "WARC-Date": date,
      "WARC-Profile": "http://netpreserve.org/warc/1.1/revisits/identical-payload-digest",
      "WARC-Payload-Digest": sha1Of(original.payload),
      "WARC-Refers-To-Target-URI": original.url,
      "WARC-Refers-To-Date": original.date,
      ...fields,
    },
  });
}
