import { type Command, InvalidArgumentError } from "commander";
import type { IndexOptions } from "../store/ingest.js";
import { openStore, type Store, temporaryStore } from "../store/store.js";
import { DATE_FORMS, typedDate } from "../warc/date.js";
import { resolveInputs } from "./inputs.js";
import type { ReadingFlags, Session } from "./session.js";
import { inSession, UsageError } from "./usage.js";

export interface StoreFlags extends ReadingFlags {
  readonly store?: string;
}

/** The collection that files named on the command line are served as. */
export const FILES = "files";

export function withStoreOption(command: Command): Command {
  return command.option(
    "--store <folder>",
    "a folder or s3://BUCKET/PREFIX (default: WARCSMITH_STORE, or ~/.local/share/warcsmith)",
  );
}

export function dateDigits(text: string): string {
  const digits = typedDate(text);
  if (digits === undefined) throw new InvalidArgumentError(`Expected ${DATE_FORMS}.`);
  return digits;
}

export function storeReading(session: Session): IndexOptions {
  const { threads, spark, onWarning, onDamage, onError, onProgress } = session.reading;
  return {
    threads,
    spark,
    onWarning,
    onText: session.progress.enabled
      ? (): void => session.note("ready for replay; indexing the text")
      : undefined,
    onDamage,
    onError,
    onProgress,
    onWait: () => session.note("waiting for another warcsmith to finish with this collection"),
  };
}

/** Runs a command's work with its store open. */
export function inStore(
  flags: StoreFlags,
  work: (store: Store, session: Session) => Promise<void>,
): Promise<void> {
  return inSession(flags, async (session) => {
    const store = openStore(flags.store);
    await work(store, session).finally(() => store.close());
  });
}

/** The same, or if files are named, with a temporary store that has them as the collection `files`. */
export function inStoreOrFiles(
  files: readonly string[],
  flags: StoreFlags & { readonly name?: string },
  signal: AbortSignal,
  work: (store: Store, session: Session) => Promise<void>,
): Promise<void> {
  if (files.length === 0) return inStore(flags, work);
  if (flags.store !== undefined || flags.name !== undefined)
    throw new UsageError("name either files, or a collection of a store");
  return inSession(flags, async (session) => {
    const store = temporaryStore();
    try {
      const added = await store.ingest(FILES, await resolveInputs(files, session), {
        ...storeReading(session),
        inPlace: true,
        text: false,
        signal,
      });
      if (added.length > 0) await work(store, session);
    } catch (error) {
      if (!signal.aborted) throw error;
      process.exitCode = signal.reason as number;
    } finally {
      store.close();
    }
  });
}
