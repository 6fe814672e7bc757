import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import type { Store } from "../../store/store.js";
import { builtFile } from "../../runtime/require.js";
import { messageOf } from "../../message/error.js";
import { serve } from "../../server/serve.js";
import { dateDigits, FILES, inStoreOrFiles, type StoreFlags, withStoreOption } from "../store-options.js";
import { commaList, defaultPort, interruption, wholeNumber, withExample, withWorkOptions } from "../usage.js";

interface Flags extends StoreFlags {
  readonly port?: number;
  readonly host?: string;
  readonly contentPort?: number;
  readonly allowHost?: string[];
  readonly name?: string;
  readonly text: boolean;
  readonly date?: string;
  readonly saveCaCertificate?: string;
}

/** In a process of its own, so that replay never waits for it. Returns a function that stops it. */
function indexTextBehind(store: Store): () => Promise<unknown> {
  const args = [
    builtFile("warcsmith.cjs"),
    "reindex",
    "--quiet",
    "--text-only",
    "--store",
    store.location,
    FILES,
  ];
  const child = spawn(process.execPath, args, { stdio: ["ignore", "ignore", "inherit"] });
  const ended = once(child, "close").catch(() => undefined);
  return () => (child.kill(), ended);
}

export function register(program: Command): void {
  const command = program
    .command("serve")
    .description("browse, search and replay the store's collections, or some files")
    .argument("[files...]", "archives to serve as the collection files, in place of the store")
    .option("-p, --port <port>", "default: PORT or 8080", wholeNumber(0, 65_535))
    .option(
      "--host <address>",
      "listen here, and not only on loopback; anyone who reaches it can read the store",
    )
    .option("--allow-host <names>", "more host names that this server is called by", commaList)
    .option(
      "--content-port <port>",
      "where pages run if subdomains do not resolve (default: any free one)",
      wholeNumber(0, 65_535),
    )
    .option("-n, --name <name>", "the proxy's collection, if the store has several")
    .option("--date <date>", "the proxy's time (default: the latest)", dateDigits)
    .option("--no-text", "with files, build no index for text search")
    .option("--save-ca-certificate <file>", "write the certificate that the proxy's clients have to trust")
    .action((files: string[], flags: Flags) => {
      const signal = interruption();
      const port = flags.port ?? defaultPort();
      return inStoreOrFiles(files, flags, signal, async (store, session) => {
        const { host, contentPort, allowHost: allowedHosts, name, date } = flags;
        if (name !== undefined) await store.collection(name);
        const onError = (error: unknown): void => session.say(`error: ${messageOf(error)}`);
        const server = await serve(store, {
          port,
          host,
          contentPort,
          allowedHosts,
          onError,
          proxy: { collection: name, timestamp: date },
        });
        const stopIndexing = files.length > 0 && flags.text ? indexTextBehind(store) : undefined;
        try {
          if (flags.saveCaCertificate !== undefined)
            writeFileSync(flags.saveCaCertificate, await server.certificate());
          session.progress.clear();
          console.log(`${server.url}/`);
          session.note("serving; press Ctrl-C to stop");
          if (!signal.aborted) await once(signal, "abort");
        } finally {
          await Promise.all([server.close(), stopIndexing?.()]);
        }
      });
    });
  withExample(withWorkOptions(withStoreOption(command)), "serve", "serve crawl.warc.gz --port 9000");
}
