import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, expect } from "vitest";
import { takeThreadDeaths } from "./thread-deaths.js";

fc.configureGlobal({ seed: Number(process.env.WARCSMITH_SEED ?? 28500), numRuns: 100 });

// Tests touch neither the user's CA nor their proxy.
process.env.WARCSMITH_HOME = mkdtempSync(join(tmpdir(), "warcsmith-home-"));
afterAll(() => rmSync(process.env.WARCSMITH_HOME, { recursive: true, force: true }));
for (const name of Object.keys(process.env))
  if (/^(?:https?|all|no)_proxy$/i.test(name)) delete process.env[name];

// Tests never see the user's AWS account, and never ask an instance's or a container's metadata service for one.
for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) delete process.env[name];
process.env.AWS_EC2_METADATA_DISABLED = "true";
process.env.AWS_CONFIG_FILE = join(process.env.WARCSMITH_HOME, "no-aws-config");
process.env.AWS_SHARED_CREDENTIALS_FILE = join(process.env.WARCSMITH_HOME, "no-aws-credentials");

// The work of a thread that dies is done again, so a test would pass without noticing. Here it fails instead.
afterEach(() => expect(takeThreadDeaths(), "worker threads that died").toEqual([]));
