// What the tools leave when they fail, are stopped, or are run again.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { gzip, join, noise, page } from "../support/archives.js";
import { read } from "../support/read.js";
import { BIN, folder, warcsmith } from "../support/system.js";

const ARCHIVE = join(["a", "b", "c"].map((name, seed) => page(name, noise(3000, seed))));
const SPLIT = ["-o", "part.warc", "--max-size", "4kB"];
const partsIn = (cwd) => readdirSync(cwd).filter((name) => name.startsWith("part-"));

describe.each([
  { command: ["convert"] },
  { command: ["filter", 'warc-type != "x"'] },
  { command: ["dedupe"] },
])("$command", ({ command }) => {
  test.for(["missing", "empty-folder"])("makes no file if it lacks the input %s", async (input) => {
    const cwd = folder({ "in.warc": ARCHIVE });
    mkdirSync(`${cwd}/empty-folder`);
    const { status } = await warcsmith([...command, "in.warc", input, "-o", "out.warc"], { cwd });
    expect(status).toBe(1);
    expect(readdirSync(cwd)).toEqual(["empty-folder", "in.warc"]);
  });

  test("does not replace a file if damage leaves nothing", async () => {
    const cwd = folder({ "cut.warc.gz": gzip(ARCHIVE).subarray(0, 30), "out.warc": "good" });
    const { status } = await warcsmith([...command, "cut.warc.gz", "-o", "out.warc", "--force"], { cwd });
    expect(status).toBe(1);
    expect(readFileSync(`${cwd}/out.warc`, "utf8")).toBe("good");
  });

  test("gives an output if damage was skipped", async () => {
    const cwd = folder({ "cut.warc": ARCHIVE.subarray(0, -100), "out.warc": "old" });
    await warcsmith([...command, "cut.warc", "-o", "out.warc", "--force"], { cwd });
    expect((await read(`${cwd}/out.warc`)).records).toHaveLength(2);
  });
});

describe("convert --max-size", () => {
  /** Starts a run that writes three parts, and then waits for more input. */
  async function runningSplit(cwd) {
    const child = spawn(process.execPath, [BIN, "convert", "in.warc", "-", ...SPLIT], { cwd });
    onTestFinished(() => child.kill("SIGKILL"));
    await vi.waitUntil(() => partsIn(cwd).length === 3, { timeout: 30_000 });
    return child;
  }

  test.for([
    { signal: "SIGINT", leftovers: 0 },
    { signal: "SIGKILL", leftovers: 3 },
  ])(
    "leaves no finished part after $signal, and its rerun gives each part once",
    async ({ signal, leftovers }) => {
      const cwd = folder({ "in.warc": ARCHIVE });
      const child = await runningSplit(cwd);
      child.kill(signal);
      await once(child, "close");
      expect(partsIn(cwd)).toEqual(Array(leftovers).fill(expect.stringMatching(/\.open$/)));
      expect(await warcsmith(["convert", "in.warc", ...SPLIT], { cwd })).toMatchObject({ status: 0 });
      expect(partsIn(cwd)).toEqual(Array(3).fill(expect.stringMatching(/\.warc$/)));
    },
  );

  test("leaves the parts of a running one alone", async () => {
    const cwd = folder({ "in.warc": ARCHIVE });
    const child = await runningSplit(cwd);
    const { stderr } = await warcsmith(["convert", "in.warc", ...SPLIT, "--force"], { cwd });
    child.stdin.end(page("d"));
    const [status] = await once(child, "close");
    expect(stderr).toContain("a running program is still writing it");
    expect(status).toBe(0);
  });

  describe("over the parts of a finished run", () => {
    async function rerun(args) {
      const cwd = folder({ "in.warc": ARCHIVE, "small.warc": page("z") });
      await warcsmith(["convert", "in.warc", ...SPLIT], { cwd });
      const before = partsIn(cwd);
      const result = await warcsmith(["convert", ...args, ...SPLIT], { cwd });
      return { ...result, cwd, before, after: partsIn(cwd) };
    }

    test.for([
      { args: ["in.warc"], message: "add --force to replace it" },
      { args: ["in.warc", "missing", "--force"], message: "part.warc was not written" },
      { args: [".", "--force"], message: "is also an input" },
    ])("changes nothing with $args", async ({ args, message }) => {
      const { stderr, before, after } = await rerun(args);
      expect(stderr).toContain(message);
      expect(after).toEqual(before);
    });

    test("replaces them all with --force", async () => {
      const { cwd, after } = await rerun(["small.warc", "--force"]);
      expect(after).toHaveLength(1);
      expect((await read(`${cwd}/${after[0]}`)).records[1].url).toBe("http://example.com/z");
    });
  });
});

test.for([
  { name: "OUT.WARC.GZ", magic: "1f8b" },
  { name: "notes.Gz", magic: "1f8b" },
  { name: ".gz", magic: "1f8b" },
  { name: "out.wet.ZST", magic: "28b5" },
])("$name is compressed as its name says, whole and in parts", async ({ name, magic }) => {
  const cwd = folder({ in: ARCHIVE });
  await warcsmith(["convert", "in", "-o", name], { cwd });
  await warcsmith(["convert", "in", "-o", name, "--max-size", "1MB"], { cwd });
  const outputs = readdirSync(cwd).filter((found) => found !== "in");
  expect(outputs.map((output) => readFileSync(`${cwd}/${output}`).toString("hex", 0, 2))).toEqual([
    magic,
    magic,
  ]);
});
