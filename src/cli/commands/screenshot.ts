// warcsmith screenshot: saves a screenshot of each archived HTML page.
import { hash } from "node:crypto";
import type { Command } from "commander";
import { escapeField } from "../../message/escape.js";
import { screenshots } from "../../server/screenshots.js";
import { joinLocation, makeFolder } from "../../storage/node/files.js";
import type { Capture } from "../../store/capture.js";
import { timestampToMillis } from "../../warc/date.js";
import { createWarcProtectingInputs } from "../../write/node/create-warc.js";
import { openOutput } from "../../write/node/outputs.js";
import type { WarcWriter } from "../../write/writer.js";
import { archiveTarget } from "../archive-output.js";
import { plural } from "../terminal.js";
import type { OutputFlags } from "../output.js";
import { withRemedy } from "../remedies.js";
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

async function writePngFile(path: string, png: Uint8Array, overwrite: boolean | undefined): Promise<void> {
  const file = openOutput(path, { overwrite });
  await file.write(png);
  await file.close();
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

function runScreenshot(files: string[], flags: ScreenshotFlags): Promise<void> {
  const { output, png: folder, force: overwrite } = flags;
  if (files.length === 0 && flags.name === undefined)
    throw new UsageError("name some files, or a collection with --name");
  if (output === undefined && folder === undefined)
    throw new UsageError("name an archive to write with -o, or a folder with --png");
  const signal = abortOnInterrupt();
  return inStoreOrFiles(files, flags, signal, async (store, session) => {
    const writer =
      output === undefined
        ? undefined
        : createWarcProtectingInputs(archiveTarget(flags, session), { overwrite, warcinfo: {} }, files);
    const onError = (error: unknown): void => session.fail(withRemedy(error));
    let count = 0;
    try {
      if (folder !== undefined) makeFolder(folder);
      for await (const { capture, png } of screenshots(store, flags.name ?? FILES_COLLECTION, { onError })) {
        signal.throwIfAborted();
        if (!png) {
          session.fail(`${capture.url} did not load`);
          continue;
        }
        if (writer) await writePngRecord(writer, capture, png);
        if (folder !== undefined)
          await writePngFile(joinLocation(folder, pngFileName(capture)), png, overwrite);
        count++;
        session.progress.show(plural(count, "picture"));
      }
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
