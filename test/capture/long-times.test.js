// Node's timers take a delay of more than 24 days for 1 ms. No time that a user gives may end that way.
import { expect, onTestFinished, test, vi } from "vitest";
import { startTimer } from "../../src/runtime/timers.ts";
import { folder, serve, warcsmith } from "../support/system.js";

const DAY_MS = 86_400_000;

test("a timer of 60 days fires after exactly 60 days, unless it is cancelled", () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const onTime = vi.fn();
  startTimer(onTime, 60 * DAY_MS);
  const cancelled = startTimer(onTime, 60 * DAY_MS);
  vi.advanceTimersByTime(60 * DAY_MS - 1);
  expect(onTime).not.toHaveBeenCalled();
  cancelled.cancel();
  vi.advanceTimersByTime(1);
  expect(onTime).toHaveBeenCalledOnce();
});

test("a crawl with a delay of 30 days makes only its first request", async () => {
  const paths = [];
  const origin = await serve((request, response) => {
    paths.push(request.url);
    response.end("page");
  });
  const flags = ["--ignore-robots", "--delay", "30d", "--max-duration", "2s", "-o", "out.warc"];
  const { stderr } = await warcsmith(["crawl", `${origin}/a`, `${origin}/b`, ...flags], { cwd: folder() });
  expect(stderr).not.toContain("TimeoutOverflowWarning");
  expect(paths).toEqual(["/a"]);
});

test.each([
  ["fetch", "--max-time"],
  ["fetch", "--read-timeout"],
  ["crawl", "--max-time"],
  ["crawl", "--max-duration"],
])("%s %s of 30 days does not cut a response short", async (command, flag) => {
  const origin = await serve((_, response) => setTimeout(() => response.end("page"), 50));
  const { status, stderr } = await warcsmith([command, origin, flag, "30d", "-o", "out.warc"], {
    cwd: folder(),
  });
  expect(stderr).not.toMatch(/TimeoutOverflowWarning|truncated/);
  expect(status, stderr).toBe(0);
});
