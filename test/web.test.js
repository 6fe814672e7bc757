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

async function open(context) {
  const executablePath = process.env.BROWSER || onPath("chromium") || onPath("google-chrome");
  need(context, executablePath, "Chromium");
  const noNode = { name: "no-node", resolveId: (id) => expect(id).not.toMatch(/^node:/) && null };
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
      .end('<input type=file><script type=module>window.w = await import("/web.js")</script>');
  });
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const tab = await browser.newPage();
  await tab.goto(origin);
  await tab.waitForFunction("window.w");
  return tab;
}

test("a browser reads a chosen file, a Blob, a response and a URL", async (context) => {
  const tab = await open(context);
  await tab.setInputFiles("input", file(bytes));
  const result = await tab.evaluate(async (offset) => {
    const { readWarc, readRecord } = globalThis.w;
    const list = async (source, options) => {
      const found = [];
      for await (const record of readWarc(source, options))
        found.push([record.offset, (await record.content.text()).slice(0, 8)]);
      return found;
    };
    const sources = [
      globalThis.document.querySelector("input").files[0],
      await (await fetch("/a")).blob(),
      await fetch("/a"),
      "/a",
    ];
    const damage = [];
    return {
      lists: await Promise.all(sources.map((source) => list(source))),
      one: (await readRecord("/a", { offset })).url,
      salvaged: [(await list("/damaged", { onDamage: (d) => damage.push(d.end) })).length, damage],
    };
  }, parts[0].length);
  const listing = offsetsOf(parts).map((offset, i) => [offset, ["€ 5", "the page", "large la"][i]]);
  expect(result).toEqual({
    lists: Array(4).fill(listing),
    one: "http://example.com/b",
    salvaged: [2, [parts[0].length]],
  });
});

test.for(["none", "gzip"])(
  "a browser filters and writes with the compression %s",
  async (compression, context) => {
    const encoded = await (
      await open(context)
    ).evaluate(async (kind) => {
      const { readWarc, createWarc } = globalThis.w;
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
    expect(records[2].block.length).toBe(6_000_000);
    expect(written[0] === 0x1f).toEqual(compression === "gzip");
    expect(await collect(validateWarc(written))).toEqual([]);
  },
);
