// warcsmith serve: the web UI, replay, and the CDX and Memento APIs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import { builtFile } from "../../runtime/require.js";
import type { ErrorHints } from "../../server/options.js";
import { serve } from "../../server/serve.js";
import type { Store } from "../../store/store.js";
import { withRemedy } from "../remedies.js";
import {
  dateDigits,
  FILES_COLLECTION,
  inStoreOrFiles,
  type StoreFlags,
  withStoreOption,
} from "../store-options.js";
import { withExample, withWorkOptions } from "../usage.js";
import { abortOnInterrupt } from "../signals.js";
import { commaList, defaultPort, wholeNumber } from "../option-values.js";

interface ServeFlags extends StoreFlags {
  readonly port?: number;
  readonly host?: string;
  readonly contentPort?: number;
  readonly allowHost?: string[];
  readonly name?: string;
  readonly text: boolean;
  readonly date?: string;
  readonly saveCaCertificate?: string;
}

const MAX_PORT = 65_535;

/** The server's clients see these after the library's messages, which name no flag. */
const HINTS: ErrorHints = {
  unknownHost: "serve --allow-host adds one",
  noProxyCollection: "serve --name sets a default",
};

/** Builds the text index in a child process, so that replay never waits for it. Returns a function that stops it. */
function startTextIndexing(store: Store): () => Promise<void> {
  const args = ["reindex", "--quiet", "--text-only", "--store", store.location, FILES_COLLECTION];
  const child = spawn(process.execPath, [builtFile("warcsmith.cjs"), ...args], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  const closed = once(child, "close").catch(() => undefined);
  return async () => {
    child.kill();
    await closed;
  };
}

function runServe(files: string[], flags: ServeFlags): Promise<void> {
  const signal = abortOnInterrupt();
  const port = flags.port ?? defaultPort();
  return inStoreOrFiles(files, flags, signal, async (store, session) => {
    // A mistyped name is reported now, and not at the proxy's first request.
    if (flags.name !== undefined) await store.collection(flags.name);
    const server = await serve(store, {
      port,
      host: flags.host,
      contentPort: flags.contentPort,
      allowedHosts: flags.allowHost,
      proxy: { collection: flags.name, timestamp: flags.date },
      hints: HINTS,
      onError: (error) => session.say(`error: ${withRemedy(error)}`),
    });
    const stopTextIndexing = files.length > 0 && flags.text ? startTextIndexing(store) : undefined;
    try {
      if (flags.saveCaCertificate !== undefined)
        writeFileSync(flags.saveCaCertificate, await server.certificate());
      session.progress.clear();
      console.log(`${server.url}/`);
      session.note("serving; press Ctrl-C to stop");
      if (!signal.aborted) await once(signal, "abort");
    } finally {
      await Promise.all([server.close(), stopTextIndexing?.()]);
    }
  });
}

export function register(program: Command): void {
  const command = program
    .command("serve")
    .description("start a web server to browse, search and replay collections or files")
    .argument("[files...]", 'archives to serve instead of the store, as a collection named "files"')
    .option("-p, --port <port>", "the port to listen on (default: PORT or 8080)", wholeNumber(0, MAX_PORT))
    .option(
      "--host <address>",
      "the address to listen on (default: loopback); anyone who can reach it can read the store",
    )
    .option("--allow-host <names>", "further host names that clients may use for this server", commaList)
    .option(
      "--content-port <port>",
      "the port for archived pages in browsers that cannot use subdomains (default: any free port)",
      wholeNumber(0, MAX_PORT),
    )
    .option("-n, --name <name>", "the collection that the proxy serves, if the store has several")
    .option("--date <date>", "the time that the proxy replays (default: the latest)", dateDigits)
    .option("--no-text", "do not index the text of the named files for search")
    .option("--save-ca-certificate <file>", "write the CA certificate that the proxy's clients have to trust")
    .action(runServe);
  withExample(withWorkOptions(withStoreOption(command)), "serve", "serve crawl.warc.gz --port 9000");
}
