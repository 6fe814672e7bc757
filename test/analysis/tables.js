// What the tests of tables share.
import { exportTable } from "warcsmith/analysis";
import { gzip } from "../support/archives.js";
import { capture, warcFile } from "../support/replay.js";

/** The rows of a table, as objects. */
export async function rowsOf(table, input, options) {
  const chunks = [];
  const collectChunk = (bytes) => {
    chunks.push(Buffer.from(bytes));
  };
  await exportTable(table, input, collectChunk, {
    format: "jsonl",
    ...options,
  });
  return Buffer.concat(chunks).toString().split("\n").slice(0, -1).map(JSON.parse);
}

export const GIF = Buffer.from("R0lGODlhAwACAIAAAAAAAP///yH5BAEAAAAALAAAAAADAAIAAAICjF8AOw==", "base64");
export const PROSE =
  "Die Flut kommt heute spät, und die Fischer warten am Hafen auf das Wasser, das ihre Boote hebt.";
export const PAGE_URL = "https://www.news.example.co.uk:8443/a/b.html?x=1";
/** A page with an image, a mislabelled and compressed GIF, and a redirect. */
export const mixedArchive = () =>
  warcFile([
    capture(
      PAGE_URL,
      Buffer.from(
        `<title> Ebbe &amp; Flut </title><style>p{}</style><p>${PROSE}<div>Zw<b>ei</b></div><img src=i.gif alt="Ein &lt;Boot">`,
      ),
      {
        type: "text/html; charset=utf-8",
        headers: ["Last-Modified: Tue, 02 Jan 2024 03:04:05 GMT"],
      },
    ),
    capture("http://a.example/my%20dot.GIF", gzip(GIF), {
      type: "text/plain",
      headers: ["Content-Encoding: gzip"],
    }),
    capture("http://a.example/old", "", { status: 301, headers: ["Location: /new"] }),
  ]);
