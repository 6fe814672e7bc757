// BROWSER names any program that opens URLs. Only a Chromium obeys the switches that keep a page from the live web.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findBrowser } from "../../src/browser/chromium.js";
import { folder } from "../support/system.js";

afterEach(() => vi.unstubAllEnvs());

/** Makes the PATH one folder of stand-ins, each of which prints the given version. Returns that folder. */
function install(versions) {
  const bin = folder();
  for (const [name, version] of Object.entries(versions))
    writeFileSync(join(bin, name), `#!/bin/sh\necho "${version}"\n`, { mode: 0o755 });
  vi.stubEnv("PATH", bin);
  return bin;
}

test.for([
  { setting: "firefox", expected: "chromium" },
  { setting: "firefox --new-tab %s", expected: "chromium" },
  { setting: "x-www-browser", expected: "chromium" },
  { setting: "none", expected: "chromium" },
  { setting: "wslview", expected: "chromium" },
  { setting: "my-browser", expected: "my-browser" },
  { setting: "firefox:my-browser %s", expected: "my-browser" },
])("with BROWSER=$setting, $expected is used", ({ setting, expected }) => {
  const bin = install({
    chromium: "Chromium 130.0",
    firefox: "Mozilla Firefox 130.0",
    "x-www-browser": "Mozilla Firefox 130.0",
    "my-browser": "Google Chrome 130.0",
  });
  vi.stubEnv("BROWSER", setting);
  expect(findBrowser()).toBe(join(bin, expected));
});

test("with no Chromium, the error says why BROWSER was not used", () => {
  install({ firefox: "Mozilla Firefox 130.0" });
  vi.stubEnv("BROWSER", "firefox");
  expect(findBrowser).toThrow("no Chromium or Chrome was found (BROWSER is firefox, which is not one)");
});
