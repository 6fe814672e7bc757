// What the commands that use a store share: the --store flag, and opening and closing the store.
import { type Command, InvalidArgumentError } from "commander";
import { type ErrorCode, WarcsmithError } from "../message/error.js";
import type { IndexOptions } from "../store/options.js";
import { openStore, type Store, temporaryStore } from "../store/store.js";
import { DATE_FORMS, parseTypedDate } from "../warc/date.js";
import { resolveInputs } from "./inputs.js";
import type { ReadingFlags, CommandSession } from "./session.js";
import { inSession } from "./session.js";
import { UsageError } from "./exit-status.js";

export interface StoreFlags extends ReadingFlags {
  readonly store?: string;
}

type StoreAction = (store: Store, session: CommandSession) => Promise<void>;

/** The name of the temporary collection that holds the files named on the command line. */
export const FILES_COLLECTION = "files";

export function withStoreOption(command: Command): Command {
  return command.option(
    "--store <folder>",
    "the store: a folder or s3://BUCKET/PREFIX (default: WARCSMITH_STORE, or ~/.local/share/warcsmith)",
  );
}

/** Parses a flag's date into the first digits of a timestamp. */
export function dateDigits(text: string): string {
  const digits = parseTypedDate(text);
  if (digits === undefined) throw new InvalidArgumentError(`Expected ${DATE_FORMS}.`);
  return digits;
}

/** The options with which a store's methods report their progress and problems to a session. */
export function storeOptionsOf(session: CommandSession): IndexOptions {
  const { threads, spark, onWarning, onDamage, onError, onProgress } = session.reading;
  const onText = (): void => {
    if (session.progress.enabled) session.note("ready for replay; indexing the text");
  };
  const onWait = (): void => session.note("waiting for another warcsmith to finish with this collection");
  return { threads, spark, onWarning, onDamage, onError, onProgress, onText, onWait };
}

/** Adds what to type to an error with a certain code, where that depends on the command. Any other error is unchanged. */
export function withAdvice(error: unknown, code: ErrorCode, advice: string): unknown {
  if (!(error instanceof WarcsmithError) || error.code !== code) return error;
  return new WarcsmithError(code, `${error.message}; ${advice}`);
}

/** Runs a command's action with its store open. */
export function inStore(flags: StoreFlags, action: StoreAction): Promise<void> {
  return inSession(flags, async (session) => {
    const store = openStore(flags.store);
    await action(store, session).finally(() => store.close());
  });
}

/** Like `inStore`, but if files are named, the action gets a temporary store that has them as the collection `files`. */
export function inStoreOrFiles(
  files: readonly string[],
  flags: StoreFlags & { readonly name?: string },
  signal: AbortSignal,
  action: StoreAction,
): Promise<void> {
  if (files.length === 0) return inStore(flags, action);
  if (flags.store !== undefined || flags.name !== undefined)
    throw new UsageError("name either files, or a collection of a store");
  return inSession(flags, async (session) => {
    const store = temporaryStore();
    try {
      const sources = await resolveInputs(files, session);
      const options = { ...storeOptionsOf(session), inPlace: "if-possible" as const, text: false, signal };
      const added = await store.ingest(FILES_COLLECTION, sources, options);
      if (added.length > 0) await action(store, session);
    } catch (error) {
      if (!signal.aborted) throw error;
      // The user interrupted the command, and the signal's reason is the exit status for that.
      process.exitCode = signal.reason as number;
    } finally {
      store.close();
    }
  });
}
