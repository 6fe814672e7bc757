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
const home = (time) =>
  html("Tide tables", `<p>High water today is at ${time}. <a href="/about">About these tables</a></p>`);

const CAPTURES = [
  ["2024-03-01T09:00:00Z", "/", 200, "text/html", home("11:42")],
  ["2024-03-01T09:00:01Z", "/style.css", 200, "text/css", STYLE],
  [
    "2024-03-01T09:00:02Z",
    "/about",
    200,
    "text/html",
    html("About", "<p>These times are made up. Do not sail by them.</p>"),
  ],
  ["2024-03-01T09:00:03Z", "/favicon.ico", 404, "text/plain", "Not found\n"],
  ["2024-09-01T09:00:00Z", "/", 200, "text/html", home("06:15")],
  ["2024-09-01T09:00:01Z", "/style.css", 200, "text/css", STYLE],
];

let serial = 0;
const id = () => `urn:uuid:5a3b1e00-0000-4000-8000-${String(++serial).padStart(12, "0")}`;

const writer = createWarc(join(import.meta.dirname, "../samples/sample.warc.gz"), { overwrite: true });
await writer.write({
  type: "warcinfo",
  id: id(),
  date: CAPTURES[0][0],
  fields: { software: "warcsmith", description: "A made-up site" },
});
for (const [date, path, status, type, body] of CAPTURES) {
  const headers = { "Content-Type": `${type}; charset=utf-8`, "Content-Length": body.length };
  await writer.writeExchange({
    url: `https://example.org${path}`,
    date,
    response: { id: id(), http: { status, headers }, body },
    request: { id: id(), http: {} },
  });
}
await writer.close();
