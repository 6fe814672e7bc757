// Applies the examples of docs/extending.md to a copy of the source, builds that, and uses what they add.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { output, withServer } from "./support/released.js";
import { capture } from "./support/replay.js";
import { folder, ROOT, run } from "./support/system.js";

/** Inserts each added line of a diff after the line of context before it. */
function applyDiff(text, lines) {
  let context;
  for (const line of lines) {
    if (!line.startsWith("+")) {
      context = line.trim();
      expect(text).toContain(context);
    } else text = text.replace(context, () => `${context}\n${line.slice(1)}`);
  }
  return text;
}

test("the manual's job, command and route compile and work", async () => {
  const cwd = folder();
  for (const name of ["src", "scripts", "package.json", "tsconfig.json"])
    cpSync(join(ROOT, name), join(cwd, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  const page = readFileSync(join(ROOT, "docs/extending.md"), "utf8");
  for (const [, kind, name, code] of page.matchAll(/^```(ts|diff)\n *\/\/ (\S+)\n(.*?)\n```/gms)) {
    const path = join(cwd, name);
    writeFileSync(path, kind === "ts" ? code : applyDiff(readFileSync(path, "utf8"), code.split("\n")));
  }
  expect((await run(join(ROOT, "node_modules/.bin/tsc"), ["--noEmit"], { cwd })).stdout).toBe("");
  expect(await run(process.execPath, ["scripts/build.js"], { cwd })).toMatchObject({ status: 0 });

  const program = join(cwd, "dist/warcsmith.cjs");
  const archive = join(cwd, "a.warc");
  const whole = capture("http://a.test/", "whole", { date: "2020" });
  const cut = capture("http://a.test/", "cut", { date: "2021", fields: { "WARC-Truncated": "length" } });
  writeFileSync(archive, Buffer.concat([whole, cut]));
  expect(await output(program, ["truncated", archive])).toBe(`${whole.length} length\n`);

  const store = join(cwd, "store");
  await output(program, ["ingest", "--store", store, "--name", "c", archive]);
  await withServer(program, store, async (origin) => {
    const answer = await fetch(`${origin}/_/api/c/truncated?url=http://a.test/`);
    expect(await answer.json()).toEqual({ timestamps: ["20210101000000"] });
  });
});
