// Writes samples/sample.warc.gz: a made-up site, captured on two days. The output is the same on every run.
import { join } from "node:path";
import { createWarc } from "warcsmith";

const STYLE = `body { max-width: 40em; margin: 2em auto; font-family: Georgia, serif; line-height: 1.5; color: #123; }
h1 { font-weight: normal; border-bottom: 2px solid #9bc; }
a { color: #157; }
table { border-collapse: collapse; }
th, td { padding: 0.2em 1em; text-align: left; border-bottom: 1px solid #cde; }
`;
const html = (title, body) =>
  `<!doctype html>\n<title>${title}</title>\n<link rel="stylesheet" href="/style.css">\n<h1>${title}</h1>\n${body}\n`;
const homePage = (highWater) =>
  html("Tide tables", `<p>High water today is at ${highWater}. <a href="/about">About these tables</a></p>`);

const ABOUT_PAGE = html("About", "<p>These times are made up. Do not sail by them.</p>");

const CAPTURES = [
  { date: "2024-03-01T09:00:00Z", path: "/", type: "text/html", body: homePage("11:42") },
  { date: "2024-03-01T09:00:01Z", path: "/style.css", type: "text/css", body: STYLE },
  { date: "2024-03-01T09:00:02Z", path: "/about", type: "text/html", body: ABOUT_PAGE },
  {
    date: "2024-03-01T09:00:03Z",
    path: "/favicon.ico",
    status: 404,
    type: "text/plain",
    body: "Not found\n",
  },
  { date: "2024-09-01T09:00:00Z", path: "/", type: "text/html", body: homePage("06:15") },
  { date: "2024-09-01T09:00:01Z", path: "/style.css", type: "text/css", body: STYLE },
];

let recordCount = 0;

/** Record ids are counted, not random, so that the output is reproducible. */
function nextRecordId() {
  recordCount++;
  return `urn:uuid:5a3b1e00-0000-4000-8000-${String(recordCount).padStart(12, "0")}`;
}

const writer = createWarc(join(import.meta.dirname, "../samples/sample.warc.gz"), { overwrite: true });
await writer.write({
  type: "warcinfo",
  id: nextRecordId(),
  date: CAPTURES[0].date,
  fields: { software: "warcsmith", description: "A made-up site" },
});
for (const { date, path, status = 200, type, body } of CAPTURES) {
  const headers = { "Content-Type": `${type}; charset=utf-8`, "Content-Length": body.length };
  await writer.writeExchange({
    url: `https://example.org${path}`,
    date,
    response: { id: nextRecordId(), http: { status, headers }, body },
    request: { id: nextRecordId(), http: {} },
  });
}
await writer.close();
