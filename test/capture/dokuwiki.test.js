// A log-in to Debian's DokuWiki through the recorder.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { ask, replaying } from "../support/replay.js";
import { folder, need, onPath, warcsmith } from "../support/system.js";
import { captured, expectValid } from "../support/web.js";

const DOKUWIKI = "/usr/share/dokuwiki";
const DATA_FOLDERS = [
  "pages",
  "attic",
  "media",
  "media_attic",
  "media_meta",
  "meta",
  "cache",
  "index",
  "locks",
  "tmp",
  "log",
];
const PASSWORD = "Tr0ub4dor&3 horse";

/** Serves a new wiki with the user `ann` on loopback, and returns its origin. */
async function startWiki() {
  const passwordHash = createHash("sha1").update(PASSWORD).digest("hex");
  const home = folder({
    "prepend.php": "<?php define('DOKU_CONF', __DIR__ . '/');",
    "local.php": "<?php $conf['useacl'] = 1; $conf['savedir'] = __DIR__;",
    "acl.auth.php": "* @ALL 1\n",
    "users.auth.php": `ann:${passwordHash}:Ann Archivist:ann@example.org:user\n`,
  });
  for (const name of DATA_FOLDERS) mkdirSync(join(home, name));
  const settings = ["-d", `auto_prepend_file=${home}/prepend.php`, "-d", `session.save_path=${home}/tmp`];
  const php = spawn(onPath("php"), [...settings, "-q", "-S", "127.0.0.1:0", "-t", DOKUWIKI]);
  onTestFinished(() => php.kill());
  for await (const line of createInterface({ input: php.stderr })) {
    const [origin] = /http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? [];
    if (origin) return origin;
  }
  throw new Error("PHP did not start");
}

test("a log-in to DokuWiki leaves its password in neither archive nor index, and replays", async (context) => {
  need(context, onPath("php") && existsSync(DOKUWIKI), "DokuWiki");
  need(context, onPath("curl"), "curl");
  const origin = await startWiki();
  const cwd = folder();
  const page = `${origin}/doku.php?id=start`;
  const form = new URLSearchParams({
    sectok: "",
    id: "start",
    do: "login",
    u: "ann",
    p: PASSWORD,
  }).toString();
  const common = ["--silent", "--compressed", "--location", "--cookie", ""];
  const curl = [
    "curl",
    ...common,
    `${page}&do=login`,
    "--next",
    ...common,
    "--data",
    form,
    page,
    "--next",
    ...common,
    `${page}&p=2`,
  ];
  const env = { ...process.env, WARCSMITH_HOME: join(cwd, "home") };
  const { stdout } = await warcsmith(["recorder", "-o", "wiki.warc.gz", ...curl], { cwd, env });
  expect(stdout).toContain("Ann Archivist");

  const { text, path, urls } = await captured(join(cwd, "wiki.warc.gz"));
  expect(text).not.toContain("Tr0ub4dor");
  expect(text).toContain("do=login&u=ann&p=masked");
  expect(urls).toContain(`${page}&p=2`);
  await expectValid(context, path);

  const { url, get } = await replaying([path]);
  const index = await get(`/c/cdx?url=${origin}/*`);
  expect(index.text).toContain("p=masked");
  expect(index.text).not.toMatch(/tr0ub4dor/i);
  const headers = { "Content-Type": "application/x-www-form-urlencoded" };
  expect((await ask(url, page, { method: "POST", body: form, headers })).status).toBe(302);
});
