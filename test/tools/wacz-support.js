// What the tests of WACZ packages share.
import { buffer } from "node:stream/consumers";
import { expect } from "vitest";
import { ZipFile } from "yazl";
import { arcHeader, arcRecord, gzip, httpBlock, join, noise, page, response } from "../support/archives.js";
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
