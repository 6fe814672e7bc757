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
  ...readdirSync(join(ROOT, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(ROOT, page), "utf8");

function examplesOf(page) {
  const blocks = [...textOf(page).matchAll(/^```(js|console)\n(.*?)^```/gms)];
  return blocks.map(([, kind, code], i) => ({ kind, code, n: i + 1 }));
}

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
  test.for(examplesOf(page))("example $n runs", async ({ kind, code }, context) => {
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

test.for(["src/message/problem.ts", "src/message/error.ts"])("every code in %s is explained", (source) => {
  const manual = pages
    .filter((page) => !page.startsWith("docs/reference/"))
    .map(textOf)
    .join("\n");
  const codes = [...textOf(source).matchAll(/\| "([a-z3-]+)"/g)].map(([, code]) => code);
  expect(codes.length).toBeGreaterThan(30);
  expect(codes.filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
});

test("the manual's table of contents lists every page", () => {
  const contents = textOf("docs/README.md");
  const listed = (page) => contents.includes(`(${page.replace("docs/", "")})`);
  expect(pages.filter((page) => !page.endsWith("README.md") && !listed(page))).toEqual([]);
});

test("the library examples compile as strict TypeScript", async () => {
  const { cwd } = await workplace();
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  const names = [];
  for (const page of pages) {
    for (const { kind, code, n } of examplesOf(page)) {
      if (kind !== "js") continue;
      names.push(`${page.replaceAll("/", "-")}-${n}.ts`);
      writeFileSync(join(cwd, names.at(-1)), code);
    }
  }
  expect(names.length).toBeGreaterThan(15);
  const options = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"];
  const typeRoots = ["--typeRoots", join(ROOT, "node_modules/@types")];
  const { status, stdout } = await run(
    join(ROOT, "node_modules/.bin/tsc"),
    [...options, ...typeRoots, ...names],
    { cwd },
  );
  expect(stdout).toBe("");
  expect(status).toBe(0);
});
