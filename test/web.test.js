// The entry point warcsmith/web, in a real browser.
import { chromium } from "playwright-core";
import { rolldown } from "rolldown";
import { expect, onTestFinished, test } from "vitest";
import { validateWarc } from "warcsmith";
import { chunked, flipped, gzip, httpBlock, join, offsetsOf, page, response } from "./support/archives.js";
import { collect, read } from "./support/read.js";
import { file, need, onPath, ranges, ROOT, serve } from "./support/system.js";

const parts = [
  response(
    httpBlock(chunked(gzip(join("\x80 5"))), [
      "Content-Type: text/plain; charset=windows-1252",
      "Transfer-Encoding: chunked",
      "Content-Encoding: gzip",
    ]),
  ),
  page("b"),
  page("c", "large ".repeat(1_000_000)),
].map((part) => gzip(part));
const bytes = join(parts);

/** Opens a page that has the bundled entry point as `window.warcsmith`, and can fetch the archive from any other path. */
async function openPage(context) {
  const executablePath = process.env.BROWSER || onPath("chromium") || onPath("google-chrome");
  need(context, executablePath, "Chromium");
  const noNode = {
    name: "no-node",
    resolveId(id) {
      expect(id).not.toMatch(/^node:/);
      return null;
    },
  };
  const bundle = await rolldown({ input: `${ROOT}/dist/web.js`, platform: "browser", plugins: [noNode] });
  const { output } = await bundle.generate({ codeSplitting: false });
  expect(output[0].imports).toEqual([]);

  const origin = await serve((request, reply) => {
    if (request.url === "/web.js")
      return reply.writeHead(200, { "Content-Type": "text/javascript" }).end(output[0].code);
    if (request.url !== "/")
      return ranges(request.url === "/damaged" ? flipped(bytes, 50) : bytes)(request, reply);
    return reply
      .writeHead(200, { "Content-Type": "text/html" })
      .end('<input type=file><script type=module>window.warcsmith = await import("/web.js")</script>');
  });
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const tab = await browser.newPage();
  await tab.goto(origin);
  await tab.waitForFunction("window.warcsmith");
  return tab;
}

test("a browser reads a chosen file, a Blob, a response and a URL", async (context) => {
  const tab = await openPage(context);
  await tab.setInputFiles("input", file(bytes));
  const result = await tab.evaluate(async (offset) => {
    const { readWarc, readRecord } = globalThis.warcsmith;
    const list = async (source, options) => {
      const found = [];
      for await (const record of readWarc(source, options))
        found.push({ offset: record.offset, start: (await record.content.text()).slice(0, 8) });
      return found;
    };
    const sources = [
      globalThis.document.querySelector("input").files[0],
      await (await fetch("/a")).blob(),
      await fetch("/a"),
      "/a",
    ];
    const damageEnds = [];
    return {
      listings: await Promise.all(sources.map((source) => list(source))),
      singleUrl: (await readRecord("/a", { offset })).url,
      salvaged: await list("/damaged", { onDamage: ({ end }) => damageEnds.push(end) }),
      damageEnds,
    };
  }, parts[0].length);
  const starts = ["€ 5", "the page", "large la"];
  const listing = offsetsOf(parts).map((offset, i) => ({ offset, start: starts[i] }));
  expect(result.listings).toEqual(Array(4).fill(listing));
  expect(result.singleUrl).toBe("http://example.com/b");
  expect(result.salvaged).toEqual(listing.slice(1));
  expect(result.damageEnds).toEqual([parts[0].length]);
});

test.for(["none", "gzip"])(
  "a browser filters and writes with the compression %s",
  async (compression, context) => {
    const tab = await openPage(context);
    const encoded = await tab.evaluate(async (kind) => {
      const { readWarc, createWarc } = globalThis.warcsmith;
      const { readable, writable } = new TransformStream();
      const result = new Response(readable).bytes();
      const writer = createWarc(writable, { compression: kind, warcinfo: { operator: "tests" } });
      await writer.writeAll(readWarc("/a", { filter: 'warc-target-uri =~ ".*/c?"' }));
      await writer.write({ type: "resource", url: "http://example.com/new", body: new Blob(["é"]) });
      await writer.close();
      return (await result).toBase64();
    }, compression);
    const written = Buffer.from(encoded, "base64");
    const { names, records } = await read(written);
    expect(names).toEqual([undefined, "", "c", "new"]);
    expect(records[2].block).toHaveLength(6_000_000);
    expect(written.toString("latin1", 0, 2)).toBe(compression === "gzip" ? "\x1f\x8b" : "WA");
    expect(await collect(validateWarc(written))).toEqual([]);
  },
);
