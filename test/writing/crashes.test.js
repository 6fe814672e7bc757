// What is left when the process is killed or the disk fills.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { read } from "../support/read.js";
import { folder, ROOT, run } from "../support/system.js";

describe("every record whose write had resolved survives", () => {
  // Writes records until one fails, and prints the id of each as soon as its write has resolved.
  const PROGRAM = `
    import { randomBytes } from "node:crypto";
    import { writeSync } from "node:fs";
    import { createWarc } from "warcsmith";
    process.on("SIGXFSZ", () => {});
    const writer = createWarc(process.env.FILE);
    let failure;
    for (let i = 0; i < 50000 && !failure; i++) {
      writer.write({ type: "resource", url: "urn:x:" + i, body: randomBytes(3000) }).then(({ id }) => writeSync(1, id + "\\n"), (error) => (failure = error));
      await (i % 50 ? writer.ready : writer.idle);
    }
    await writer.close().catch((error) => console.error(JSON.stringify({ code: error.code, cause: error.cause.code, sameAsWrite: error === failure })));`;
  const idsIn = async (path) => (await read(path)).records.map(({ record }) => record.id);

  test("when the process is killed", async () => {
    const path = `${folder()}/a.warc.gz`;
    const child = spawn(process.execPath, ["--input-type=module", "-e", PROGRAM], {
      cwd: ROOT,
      env: { ...process.env, FILE: path },
    });
    let output = "";
    child.stdout.on("data", (chunk) => {
      output += chunk;
      if (output.length > 20_000) child.kill("SIGKILL");
    });
    await once(child, "close");
    const resolved = output.split("\n").slice(0, -1);
    expect(existsSync(path)).toBe(false);
    expect((await idsIn(`${path}.open`)).slice(0, resolved.length)).toEqual(resolved);
  });

  test("when the disk is full", async () => {
    const path = `${folder()}/a.warc.gz`;
    const limited = [
      'ulimit -f 1000; exec "$@"',
      "-",
      process.execPath,
      "--input-type=module",
      "-e",
      PROGRAM,
    ];
    const { lines, stderr } = await run("sh", ["-c", ...limited], {
      cwd: ROOT,
      env: { ...process.env, FILE: path },
    });
    expect(lines.length).toBeGreaterThan(50);
    expect(JSON.parse(stderr)).toEqual({ code: "unwritable", cause: "EFBIG", sameAsWrite: true });
    expect(await idsIn(`${path}.open`)).toEqual(lines);
    expect((await read(`${path}.open`)).damage).toEqual([]);
  });
});
