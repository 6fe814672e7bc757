// Runs every `js` and `console` example in the manual, with the sample archive as crawl.warc.gz.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { BIN, folder, ROOT, run } from "./support/system.js";

const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(ROOT, page), "utf8");

function workplace() {
  const cwd = folder({ "crawl.warc.gz": readFileSync(join(ROOT, "samples/sample.warc.gz")) });
  mkdirSync(join(cwd, "node_modules/.bin"), { recursive: true });
  symlinkSync(ROOT, join(cwd, "node_modules/warcsmith"));
  writeFileSync(
    join(cwd, "node_modules/.bin/warcsmith"),
    `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`,
    { mode: 0o755 },
  );
  return { cwd, env: { ...process.env, PATH: `${join(cwd, "node_modules/.bin")}:${process.env.PATH}` } };
}

describe.each(pages)("%s", (page) => {
  const examples = [...textOf(page).matchAll(/^```(js|console)\n(.*?)^```/gms)].map(([, kind, code], i) => ({
    kind,
    code,
    n: i + 1,
  }));

  test.for(examples)("example $n runs", async ({ kind, code }) => {
    const place = workplace();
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
