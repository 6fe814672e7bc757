// The thread pool, with the real worker program.
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { crawlTasks } from "../src/crawl/tasks.js";
import { ThreadPool } from "../src/threads/pool.js";
import { packError, unpackError } from "../src/threads/task.js";
import { OptionError, WarcsmithError } from "../src/message/error.js";
import { WarcError } from "../src/message/problem.js";
import { takeThreadDeaths } from "./support/thread-deaths.js";

const PAGE = {
  bytes: Buffer.from("<a href=/next></a>"),
  language: "html",
  contentType: "text/html",
  url: "http://site.test/",
};

/** A real task. A thread finds it by name, so only a call on this thread would reach `run`, and that fails. */
const onlyInThread = {
  ...crawlTasks.findReferences,
  run() {
    throw new Error("the task ran on the calling thread");
  },
};

/** A pool, and the threads that it starts. `onThread` gets each one. */
function watchedPool(options, onThread = () => undefined) {
  const threads = [];
  const watch = (thread) => {
    threads.push(thread);
    onThread(thread, threads.length);
  };
  process.on("worker", watch);
  const pool = new ThreadPool(options);
  onTestFinished(async () => {
    process.off("worker", watch);
    await pool.close();
  });
  return { pool, threads };
}

const killFirst = (thread, number) => number === 1 && thread.terminate();

test("tasks run in threads, and no more threads start than the size allows", async () => {
  const { pool, threads } = watchedPool({ size: 2 });
  const results = await Promise.all(Array.from({ length: 10 }, () => pool.run(onlyInThread, PAGE)));
  for (const result of results) expect(result).toEqual(await crawlTasks.findReferences.run(PAGE));
  expect(threads).toHaveLength(2);
});

test("a task that throws fails alone, and its thread lives on", async () => {
  const { pool, threads } = watchedPool({ size: 1 });
  await expect(pool.run(onlyInThread, undefined)).rejects.toMatchObject({ code: "internal" });
  await pool.run(onlyInThread, PAGE);
  expect(threads).toHaveLength(1);
});

test("a thread that dies is reported, its task fails, and the next task gets a new thread", async () => {
  const { pool, threads } = watchedPool({ size: 1 }, killFirst);
  const reported = once(process, "warning");
  await expect(pool.run(onlyInThread, PAGE)).rejects.toMatchObject({ code: "thread-died" });
  await reported;
  expect(takeThreadDeaths()).toEqual([expect.stringContaining("a worker thread exited")]);
  await pool.run(onlyInThread, PAGE);
  expect(threads).toHaveLength(2);
});

test("runOrRedo does the task of a dead thread on the calling thread", async () => {
  const { pool } = watchedPool({ size: 1 }, killFirst);
  const reported = once(process, "warning");
  expect(await pool.runOrRedo({ ...onlyInThread, run: () => "redone here" }, PAGE)).toBe("redone here");
  await reported;
  expect(takeThreadDeaths()).toHaveLength(1);
});

test("a full queue refuses further tasks", async () => {
  const { pool } = watchedPool({ size: 1, maxQueued: 2 });
  const accepted = [pool.run(onlyInThread, PAGE), pool.run(onlyInThread, PAGE)];
  await expect(pool.run(onlyInThread, PAGE)).rejects.toMatchObject({ code: "busy" });
  await Promise.all(accepted);
});

test.for([
  new OptionError("no such field"),
  new WarcsmithError("index-unusable", "the index is damaged"),
  new WarcError({ code: "truncated", file: "a.warc", offset: 7, detail: "the file ends early" }),
])("$code keeps its class, code and message between threads", (error) => {
  const arrived = unpackError(structuredClone(packError(error)));
  expect(arrived.constructor).toBe(error.constructor);
  expect(arrived.code).toBe(error.code);
  expect(arrived.message).toBe(error.message);
});
