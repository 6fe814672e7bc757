// Runs every `js` and `console` example in the manual, with the sample archive as crawl.warc.gz.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Authority } from "../src/net/authority.js";
import { ProxyServer } from "../src/net/proxy-server.js";
import { read } from "./support/read.js";
import { BIN, file, folder, need, onPath, ROOT, run } from "./support/system.js";

const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(ROOT, page), "utf8");

/** The variables that send all requests to a proxy on loopback, which answers from the sample archive. */
async function exampleWeb() {
  const { records } = await read(join(ROOT, "samples/sample.warc.gz"), { types: ["response"] });
  const authority = await Authority.temporary();
  const server = new ProxyServer(authority, async ({ url, wire }) => {
    const block = records.find((record) => record.url === url.href)?.block;
    await wire.write(Buffer.from(block ?? "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", "latin1"));
    return true;
  });
  const proxy = `http://127.0.0.1:${await server.listen(0)}`;
  onTestFinished(() => server.close());
  return { http_proxy: proxy, https_proxy: proxy, NODE_EXTRA_CA_CERTS: file(authority.certificate) };
}

async function workplace() {
  const cwd = folder({
    "crawl.warc.gz": readFileSync(join(ROOT, "samples/sample.warc.gz")),
    "harbour.warc.gz": readFileSync(join(ROOT, "samples/harbour.warc.gz")),
  });
  mkdirSync(join(cwd, "node_modules/.bin"), { recursive: true });
  symlinkSync(ROOT, join(cwd, "node_modules/warcsmith"));
  symlinkSync(join(ROOT, "node_modules/@crawlee"), join(cwd, "node_modules/@crawlee"));
  writeFileSync(
    join(cwd, "node_modules/.bin/warcsmith"),
    `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`,
    { mode: 0o755 },
  );
  return {
    cwd,
    env: {
      ...process.env,
      ...(await exampleWeb()),
      WARCSMITH_STORE: join(cwd, "default-store"),
      PATH: `${join(cwd, "node_modules/.bin")}:${process.env.PATH}`,
    },
  };
}

describe.each(pages)("%s", (page) => {
  const examples = [...textOf(page).matchAll(/^```(js|console)\n(.*?)^```/gms)].map(([, kind, code], i) => ({
    kind,
    code,
    n: i + 1,
  }));

  test.for(examples)("example $n runs", async ({ kind, code }, context) => {
    if (code.includes(" curl ")) need(context, onPath("curl"), "curl");
    const place = await workplace();
    if (kind === "js") {
      const { status, stderr } = await run(process.execPath, ["--input-type=module", "-e", code], place);
      expect(status, stderr).toBe(0);
      return;
    }
    for (const step of code.split(/^\$ /m).slice(1)) {
      const [command, ...expected] = step.split("\n");
      expect((await run("sh", ["-c", `exec 2>&1; ${command}`], place)).stdout, command).toBe(
        expected.join("\n"),
      );
    }
  });

  test("links lead somewhere", () => {
    const headings = (path) =>
      [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    const broken = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(
      ([, target, anchor]) => {
        const path = join(ROOT, target ? join(dirname(page), target) : page);
        return !existsSync(path) || (anchor && !headings(path).includes(anchor));
      },
    );
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

test("every problem code is explained", () => {
  const manual = pages.map(textOf).join("\n");
  const codes = [...textOf("src/message/problem.ts").matchAll(/\| "([a-z-]+)"/g)].map(([, code]) => code);
  expect(codes.length).toBeGreaterThan(30);
  expect(codes.filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
});
