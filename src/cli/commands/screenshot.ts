// warcsmith screenshot: saves a screenshot of each archived HTML page.
import { hash } from "node:crypto";
import type { Command } from "commander";
import { WarcsmithError } from "../../message/error.js";
import { escapeField } from "../../message/escape.js";
import { WarcError } from "../../message/problem.js";
import { screenshots } from "../../server/screenshots.js";
import type { Capture } from "../../store/capture.js";
import type { Store } from "../../store/store.js";
import { OutputFolder } from "../../tools/output/folder.js";
import { timestampToMillis } from "../../warc/date.js";
import { createWarcProtectingInputs } from "../../write/node/create-warc.js";
import type { WarcWriter } from "../../write/writer.js";
import { archiveTarget } from "../archive-output.js";
import { plural } from "../terminal.js";
import type { OutputFlags } from "../output.js";
import { withRemedy } from "../remedies.js";
import type { CommandSession } from "../session.js";
import { FILES_COLLECTION, inStoreOrFiles, type StoreFlags, withStoreOption } from "../store-options.js";
import { withExample, withOutputOptions, withWorkOptions } from "../usage.js";
import { abortOnInterrupt } from "../signals.js";
import { UsageError } from "../exit-status.js";

interface ScreenshotFlags extends StoreFlags, OutputFlags {
  readonly name?: string;
  readonly png?: string;
}

const MAX_SLUG_LENGTH = 100;

/** The time and a readable form of the URL, with a short hash that makes the name unique. */
function pngFileName({ timestamp, url, file, offset }: Capture): string {
  const slug = url
    .replace(/^https?:\/\//i, "")
    .replace(/[^a-z\d.]+/gi, "-")
    .slice(0, MAX_SLUG_LENGTH)
    .replace(/-$/, "");
  return `${timestamp}-${slug}-${hash("sha1", `${url} ${file} ${offset}`).slice(0, 8)}.png`;
}

function writePngFile(folder: OutputFolder, capture: Capture, png: Uint8Array): Promise<void> {
  return folder.withFiles([pngFileName(capture)], async ([sink]) => sink!.write(png));
}

async function writePngRecord(writer: WarcWriter, capture: Capture, png: Uint8Array): Promise<void> {
  await writer.write({
    type: "resource",
    url: `urn:screenshot:${escapeField(capture.url)}`,
    date: new Date(timestampToMillis(capture.timestamp)),
    contentType: "image/png",
    body: png,
  });
}

/** Calls `save` with the screenshot of each page, and returns how many there were. It throws if an input is lost. */
async function takeScreenshots(
  store: Store,
  name: string,
  session: CommandSession,
  signal: AbortSignal,
  save: (capture: Capture, png: Uint8Array) => Promise<void>,
): Promise<number> {
  const onError = (error: unknown): void => {
    if (error instanceof WarcError) session.recordFailed(error);
    else session.fail(withRemedy(error));
  };
  let count = 0;
  for await (const { capture, png } of screenshots(store, name, { onError })) {
    signal.throwIfAborted();
    if (!png) {
      session.fail(`${capture.url} did not load`);
      continue;
    }
    await save(capture, png);
    count++;
    session.progress.show(plural(count, "picture"));
  }
  session.lostInputs.throwIfAny();
  if (count === 0 && session.failed)
    throw new WarcsmithError("inputs-unreadable", "nothing was written, since no page could be loaded");
  return count;
}

function runScreenshot(files: string[], flags: ScreenshotFlags): Promise<void> {
  const { output, png: folder, force: overwrite } = flags;
  if (files.length === 0 && flags.name === undefined)
    throw new UsageError("name some files, or a collection with --name");
  if (output === undefined && folder === undefined)
    throw new UsageError("name an archive to write with -o, or a folder with --png");
  const signal = abortOnInterrupt();
  return inStoreOrFiles(files, flags, signal, async (store, session) => {
    const name = flags.name ?? FILES_COLLECTION;
    const collection = await store.collection(name);
    const inputs = [...files, ...(await collection.filePaths(session.reading))];
    session.lostInputs.throwIfAny();
    const writer =
      output === undefined
        ? undefined
        : createWarcProtectingInputs(archiveTarget(flags, session), { overwrite, warcinfo: {} }, inputs);
    const saveAll = (pngFolder?: OutputFolder): Promise<number> =>
      takeScreenshots(store, name, session, signal, async (capture, png) => {
        if (writer) await writePngRecord(writer, capture, png);
        if (pngFolder) await writePngFile(pngFolder, capture, png);
      });
    let count: number;
    try {
      count = await (folder === undefined ? saveAll() : OutputFolder.write(folder, { overwrite }, saveAll));
    } catch (error) {
      await writer?.abort({ discard: true });
      throw error;
    }
    await writer?.close();
    session.note(`took ${plural(count, "picture")}`);
  });
}

export function register(program: Command): void {
  const command = program
    .command("screenshot")
    .description("replay each HTML page in headless Chromium, and save a screenshot of it")
    .argument("[files...]", "archives to read instead of a collection")
    .option("-n, --name <name>", "the collection to read")
    .option("--png <folder>", "write the screenshots as PNG files in this folder")
    .action(runScreenshot);
  withOutputOptions(
    command,
    "write the screenshots to this archive, as resource records at urn:screenshot:URL",
  );
  withExample(withWorkOptions(withStoreOption(command)), "screenshot crawl.warc.gz -o pictures.warc.gz");
}
