// A reader such as `head` may stop reading at any time. That is no failure of the command.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { join, page, record } from "../support/archives.js";
import { BIN, file, folder, run } from "../support/system.js";
import { ARCHIVE } from "./sample.js";

const QUIET_SUCCESS = { status: 0, stderr: "" };

/** Runs the command with a standard output whose reader has already gone, so that the very first write fails. */
async function intoClosedPipe(args, cwd) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, stdio: ["ignore", "pipe", "pipe"] });
  child.stdout.destroy();
  const closed = once(child, "close");
  const stderr = await text(child.stderr);
  const [status] = await closed;
  return { status, stderr };
}

/** Runs the command in a shell, followed by a pipe or a redirection. The status is the command's own. */
const inShell = (args, rest) =>
  run("bash", ["-c", `set -o pipefail; "$@" ${rest}`, "-", process.execPath, BIN, ...args]);

test("--help piped into head prints its first line and ends quietly", async () => {
  expect(await inShell(["--help"], "| head -1")).toMatchObject({
    ...QUIET_SUCCESS,
    lines: ["Usage: warcsmith [options] [command]"],
  });
});

test("every command's help ends quietly in a closed pipe", async () => {
  const { commands } = await createProgram();
  for (const name of commands.map((command) => command.name()))
    expect(await intoClosedPipe([name, "--help"]), name).toEqual(QUIET_SUCCESS);
});

test.each([
  [["--help"]],
  [["--version"]],
  [["version"]],
  [["help", "ls"]],
  [["graph", "hosts", "--help"]],
  [["ls", "a.warc.gz"]],
  [["cdx", "a.warc.gz"]],
  [["extract", "a.warc.gz", "0"]],
  [["stats", "a.warc.gz"]],
  [["filter", ":status==200", "a.warc.gz"]],
  [["validate", "--verbose", "a.warc.gz"]],
  [["convert", "a.warc.gz", "-o", "-"]],
  [["dedupe", "a.warc.gz", "-o", "-"]],
  [["export", "captures", "a.warc.gz"]],
  [["sql", "FROM captures", "a.warc.gz"]],
  [["run", "job.mjs", "a.warc.gz"]],
])("the command %j ends quietly in a closed pipe", async (args) => {
  const cwd = folder({ "a.warc.gz": ARCHIVE, "job.mjs": "export default ({ type }) => ({ type });" });
  expect(await intoClosedPipe(args, cwd)).toEqual(QUIET_SUCCESS);
});

test("a long listing ends quietly when its reader stops in the middle", async () => {
  const path = file(join(Array(20_000).fill(page("a"))));
  expect(await inShell(["ls", path], "| head -1")).toMatchObject({
    ...QUIET_SUCCESS,
    lines: [expect.stringContaining("resource")],
  });
});

test("a long archive ends quietly when its reader stops in the middle", async () => {
  const path = file(join(Array(60_000).fill(page("a"))));
  expect(await inShell(["filter", "a==0", path], "| head -c 4")).toMatchObject({
    ...QUIET_SUCCESS,
    stdout: "WARC",
  });
});

test("warnings into a closed pipe do not stop the command", async () => {
  const path = file(record({ url: "<http://example.com/>" }));
  const child = spawn(process.execPath, [BIN, "ls", path], { stdio: ["ignore", "pipe", "pipe"] });
  child.stderr.destroy();
  const closed = once(child, "close");
  expect(await text(child.stdout)).toContain("http://example.com/");
  const [status] = await closed;
  expect(status).toBe(0);
});

test.runIf(existsSync("/dev/full"))("help that cannot be written to a full disk is an error", async () => {
  expect(await inShell(["--help"], "> /dev/full")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: cannot write the output: .*no space left.*\n$/),
  });
});
