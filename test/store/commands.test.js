// The commands that make, list, check, repair and drop collections.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { openStore } from "warcsmith/archive";
import { flipped, gzip, join as bytes, noise, page } from "../support/archives.js";
import { collect } from "../support/read.js";
import { capture, newStore, replaying, warcFile } from "../support/replay.js";
import { BIN, file, folder, need, onPath, run, warcsmith } from "../support/system.js";

const HOME = "http://example.com/";

/** A function that runs a command on the store at a location. */
function commandsIn(location) {
  return (...args) => warcsmith([...args, "--store", location]);
}

const failure = (status, message) => ({ status, stderr: expect.stringContaining(message) });

/** A store with the collection "news", which has one capture. */
async function newsStore() {
  const store = newStore();
  const archive = warcFile([capture(HOME)]);
  await store.ingest("news", archive);
  return { store, archive, command: commandsIn(store.location) };
}

test("ingest --append needs a collection, and --create needs there to be none", async () => {
  const command = commandsIn(folder());
  const ingest = (flag) => command("ingest", "--name", "news", flag, warcFile([capture(HOME)]));
  expect(await ingest("--append")).toMatchObject(failure(1, "no collection"));
  expect(await ingest("--create")).toMatchObject({
    status: 0,
    stderr: "added 1 capture in 1 file to news\n",
  });
  expect(await ingest("--create")).toMatchObject(failure(1, "exists"));
});

test("ingest says that it had a file already", async () => {
  const { command, archive } = await newsStore();
  expect((await command("ingest", "--name", "news", archive)).stderr).toContain("it had 1 file already");
});

test.for(["../up", "_", "News"])("ingest refuses the name %s", async (name) => {
  const { command, archive } = await newsStore();
  expect((await command("ingest", "--name", name, archive)).status).toBe(2);
});

test("an ingest that adds nothing leaves no collection", async () => {
  const location = folder();
  expect((await commandsIn(location)("ingest", "--name", "junk", file("not an archive"))).status).toBe(1);
  expect(readdirSync(location)).toEqual([".work"]);
});

test("collections and verify describe a collection", async () => {
  const { command } = await newsStore();
  const { stdout } = await command("collections", "--json");
  expect(JSON.parse(stdout)).toMatchObject({ name: "news", captures: 1, first: "20240101000000" });
  expect((await command("verify", "news")).stdout).toMatch(/^intact: 1 file/);
});

test("drop needs --yes when there is no terminal", async () => {
  const { command, store } = await newsStore();
  expect(await command("drop", "news")).toMatchObject(failure(2, "--yes"));
  expect((await command("drop", "news", "--yes")).status).toBe(0);
  expect(readdirSync(store.location)).toEqual([".work"]);
});

test.for([
  { answer: "n", remaining: ["news"] },
  { answer: "y", remaining: [] },
])("drop asks on a terminal, and obeys the answer $answer", async ({ answer, remaining }, context) => {
  need(context, onPath("script"), "script");
  const { store } = await newsStore();
  const commandLine = `${process.execPath} ${BIN} drop news --store ${store.location}`;
  const { stdout } = await run("script", ["-qec", commandLine, "/dev/null"], { input: `${answer}\n` });
  expect(stdout).toContain("[y/N]");
  expect(await store.names()).toEqual(remaining);
});

test("verify finds a flipped bit, and ingest restores the file", async () => {
  const location = folder();
  const command = commandsIn(location);
  const archive = warcFile([capture(HOME)]);
  await command("ingest", "--name", "c", archive);
  writeFileSync(join(location, "c/files/a.warc.gz"), flipped(readFileSync(archive), 30, 1));
  expect(await command("verify", "c")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("does not match its checksum"),
  });
  await command("ingest", "--name", "c", archive);
  expect((await command("verify", "c")).status).toBe(0);
});

test.for([
  { fault: "missing", ruin: rmSync },
  { fault: "overwritten", ruin: (path) => writeFileSync(path, noise(9000)) },
])("reindex replaces an index that is $fault, under a running server", async ({ ruin }) => {
  const location = folder();
  const command = commandsIn(location);
  await command("ingest", "--name", "c", warcFile([capture(HOME)]));
  ruin(join(location, "c/index-1.sqlite"));
  expect(await command("collections")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("warcsmith reindex"),
  });
  const store = openStore(location);
  const { get } = await replaying(store);
  expect((await get(`/c/2024id_/${HOME}`)).status).toBe(500);
  expect((await command("reindex", "c")).stderr).toBe("indexed 1 capture in 1 file\n");
  expect((await get(`/c/2024id_/${HOME}`)).status).toBe(200);
  store.close();
});

test("a newer format is refused", async () => {
  const location = folder();
  const command = commandsIn(location);
  const archive = warcFile([capture(HOME)]);
  await command("ingest", "--name", "c", archive);
  writeFileSync(join(location, "c/collection.json"), '{ "format": 3 }');
  for (const args of [["collections"], ["ingest", "--name", "c", archive], ["reindex", "c"], ["verify", "c"]])
    expect(await command(...args)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("format version 3, which needs a newer"),
    });
});

/** Files that together are large enough for threads. */
function manyFiles(count, records) {
  const path = folder();
  for (let i = 0; i < count; i++)
    writeFileSync(
      join(path, `${i}.warc.gz`),
      bytes(
        Array.from({ length: records }, (_, j) => gzip(page(`${i}/${j}`, noise(4000, i * records + j)), 1)),
      ),
    );
  return path;
}

async function capturesIn(location) {
  const store = openStore(location);
  const collection = await store.collection("c");
  return collect(collection.captures()).finally(() => store.close());
}

test("after kill -9 the same command completes the work, whatever the number of threads", async () => {
  const files = manyFiles(30, 200);
  const whole = folder();
  const killed = folder();
  const args = ["ingest", "--create", "--name", "c", files];
  await commandsIn(whole)(...args, "-j", "1");
  for (const filesCopied of [1, 9, 20]) {
    const child = spawn(process.execPath, [BIN, ...args, "--store", killed, "-j", "2"]);
    await vi.waitFor(
      () => expect(readdirSync(join(killed, "c/files")).length).toBeGreaterThanOrEqual(filesCopied),
      { timeout: 60_000, interval: 1 },
    );
    child.kill("SIGKILL");
    await once(child, "exit");
    expect(child.signalCode).toBe("SIGKILL");
  }
  expect((await commandsIn(killed)(...args)).status).toBe(0);
  const expected = await capturesIn(whole);
  expect(expected).toHaveLength(6000);
  expect(await capturesIn(killed)).toEqual(expected);
  expect((await commandsIn(killed)("verify", "c")).stdout).toMatch(/^intact: 30 files/);
});
