import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { warcsmith } from "../support/system.js";

const namesIn = (program) => program.commands.map((command) => command.name());

test.each([
  { mistake: "an unknown command", args: ["nonsense"] },
  { mistake: "an unknown flag", args: ["ls", "--nonsense"] },
  { mistake: "a number that is out of range", args: ["ls", "-j", "0"] },
  { mistake: "an unknown format", args: ["cdx", "-f", "CDX99", "x"] },
  { mistake: "a missing argument", args: ["extract", "x"] },
  { mistake: "a word in place of a number", args: ["extract", "x", "ten"] },
  { mistake: "a missing command", args: [] },
])("$mistake gives a message without a stack trace, and exit status 2", async ({ args }) => {
  const { status, stdout, stderr } = await warcsmith(args);
  expect(status).toBe(2);
  expect(stdout).toBe("");
  expect(stderr).not.toBe("");
  expect(stderr).not.toMatch(/^ +at /m);
});

test("the program has every command that the help lists", async () => {
  const commandList = (await warcsmith(["--help"])).stdout.split("Commands:")[1].split("Example:")[0];
  const listed = [...commandList.matchAll(/^ {2}(\w+) /gm)].map(([, name]) => name);
  expect(listed).toContain("extract");
  // The command `version` is hidden, and commander adds `help` by itself.
  const visible = namesIn(await createProgram()).filter((name) => name !== "version");
  expect(listed).toEqual([...visible, "help"]);
});

test("a program that is built for one command loads no other", async () => {
  expect(namesIn(await createProgram("ls"))).toEqual(["version", "ls"]);
});

test("every command's help ends with an example of that command", async () => {
  const names = namesIn(await createProgram()).filter((name) => name !== "version");
  for (const name of names) {
    const { lines } = await warcsmith([name, "--help"]);
    expect(lines.at(-1)).toMatch(new RegExp(`^  warcsmith ${name}( |$)`));
  }
});
