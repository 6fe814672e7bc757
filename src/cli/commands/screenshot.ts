import { hash } from "node:crypto";
import type { Command } from "commander";
import type { Capture } from "../../store/capture.js";
import { inside, makeFolder } from "../../storage/node/files.js";
import { openOutput } from "../../write/node/outputs.js";
import { escapeField } from "../../message/escape.js";
import { messageOf } from "../../message/error.js";
import { timeOf } from "../../warc/date.js";
import { screenshots } from "../../server/screenshots.js";
import { createGuarded } from "../../write/node/create-warc.js";
import { archiveTarget, plural } from "../archive-output.js";
import type { OutputFlags } from "../output.js";
import { FILES, inStoreOrFiles, type StoreFlags, withStoreOption } from "../store-options.js";
import { interruption, UsageError, withExample, withOutputOptions, withWorkOptions } from "../usage.js";

interface Flags extends StoreFlags, OutputFlags {
  readonly name?: string;
  readonly png?: string;
}

function fileNameOf({ timestamp, url, file, offset }: Capture): string {
  const words = url
    .replace(/^https?:\/\//i, "")
    .replace(/[^a-z\d.]+/gi, "-")
    .slice(0, 100)
    .replace(/-$/, "");
  return `${timestamp}-${words}-${hash("sha1", `${url} ${file} ${offset}`).slice(0, 8)}.png`;
}

export function register(program: Command): void {
  const command = program
    .command("screenshot")
    .description("replay each HTML page in headless Chromium, and keep its picture")
    .argument("[files...]", "archives, in place of a collection")
    .option("-n, --name <name>", "a collection of the store")
    .option("--png <folder>", "write the pictures as plain files")
    .action((files: string[], flags: Flags) => {
      const { output, png: folder, force: overwrite } = flags;
      if (files.length === 0 && flags.name === undefined)
        throw new UsageError("name some files, or a collection with --name");
      if (output === undefined && folder === undefined)
        throw new UsageError("name an archive to write with -o, or a folder with --png");
      const signal = interruption();
      return inStoreOrFiles(files, flags, signal, async (store, session) => {
        const writer =
          output === undefined
            ? undefined
            : createGuarded(archiveTarget(flags, session), { overwrite, warcinfo: {} }, files);
        const onError = (error: unknown): void => session.fail(messageOf(error));
        let count = 0;
        try {
          if (folder !== undefined) makeFolder(folder);
          for await (const { capture, png } of screenshots(store, flags.name ?? FILES, { onError })) {
            signal.throwIfAborted();
            if (!png) {
              session.fail(`${capture.url} did not load`);
              continue;
            }
            const date = new Date(timeOf(capture.timestamp));
            await writer?.write({
              type: "resource",
              url: `urn:screenshot:${escapeField(capture.url)}`,
              date,
              contentType: "image/png",
              body: png,
            });
            const file =
              folder === undefined
                ? undefined
                : openOutput(inside(folder, fileNameOf(capture)), { overwrite });
            await file?.write(png);
            await file?.close();
            session.progress.show(plural(++count, "picture"));
          }
        } catch (error) {
          await writer?.abort({ discard: true });
          throw error;
        }
        await writer?.close();
        session.note(`took ${plural(count, "picture")}`);
      });
    });
  withOutputOptions(command, "an archive of resource records, each at urn:screenshot:URL");
  withExample(withWorkOptions(withStoreOption(command)), "screenshot crawl.warc.gz -o pictures.warc.gz");
}
