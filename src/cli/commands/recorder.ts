import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { constants, homedir, tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { type Recorder, startRecorder } from "../../capture/recorder.js";
import { systemReason } from "../../message/error.js";
import { type CaptureFlags, captureOptions, outputOf, withCaptureOptions } from "../capture-options.js";
import { withRecording } from "../recording.js";
import type { Session } from "../session.js";
import { isTerminal } from "../terminal.js";
import { interruption, inSession, defaultPort, wholeNumber, withExample } from "../usage.js";

interface Flags extends CaptureFlags {
  readonly port?: number;
  readonly saveCaCertificate?: string;
}

export function register(program: Command): void {
  const command = program
    .enablePositionalOptions()
    .command("recorder")
    .description("run a proxy that records HTTP and HTTPS, alone or around a command")
    .argument("[command...]", "a program to run through the proxy, with its arguments")
    .passThroughOptions()
    .option(
      "-p, --port <port>",
      "default: PORT or 8080, and with a command any free one",
      wholeNumber(0, 65_535),
    )
    .option("--save-ca-certificate <file>", "write the certificate that clients have to trust")
    .action((words: string[], flags: Flags) => inSession(flags, (session) => run(words, flags, session)));
  withCaptureOptions(
    command,
    "the archive (default: out.warc.gz, or without a command a piped standard output)",
    false,
  );
  withExample(command, "recorder -o session.warc.gz curl https://example.org/");
}

async function run(words: string[], flags: Flags, session: Session): Promise<void> {
  const port = flags.port ?? (words.length > 0 ? 0 : defaultPort());
  const output = outputOf(flags) ?? (words.length > 0 || isTerminal(1) ? "out.warc.gz" : undefined);
  const signal = interruption();

  await withRecording(output, flags, session, async ({ writer, ...listeners }) => {
    const recorder = await startRecorder(writer, { ...captureOptions(flags), ...listeners, port });
    try {
      if (flags.saveCaCertificate !== undefined) writeFileSync(flags.saveCaCertificate, recorder.certificate);
      if (words.length > 0) process.exitCode = await runThrough(recorder, words, signal);
      else {
        session.note(`recording proxy on ${recorder.url}; press Ctrl-C to finish`);
        if (!signal.aborted) await once(signal, "abort");
      }
    } finally {
      await recorder.close();
    }
  });
}

/** Runs a program with the variables that make curl, wget, Python, Node and git use the proxy. Returns its status. */
async function runThrough(
  { url, certificate }: Recorder,
  [program, ...args]: string[],
  signal: AbortSignal,
): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "warcsmith-"));
  const ca = join(folder, "ca.pem");
  const wgetrc = join(folder, "wgetrc");
  const ownWgetrc = process.env.WGETRC ?? join(homedir(), ".wgetrc");
  writeFileSync(ca, certificate);
  // wget reads no variable for certificates.
  writeFileSync(
    wgetrc,
    `${existsSync(ownWgetrc) ? readFileSync(ownWgetrc, "utf8") : ""}\nca_certificate = ${ca}\n`,
  );
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    WGETRC: wgetrc,
    NODE_USE_ENV_PROXY: "1",
    no_proxy: undefined,
    NO_PROXY: undefined,
  };
  for (const name of ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"]) env[name] = url;
  for (const name of [
    "CURL_CA_BUNDLE",
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
  ])
    env[name] = ca;
  try {
    const child = spawn(program!, args, { env, stdio: "inherit" });
    signal.addEventListener("abort", () => child.kill(signal.reason === 130 ? "SIGINT" : "SIGTERM"));
    const [status, killer] = (await once(child, "exit")) as [number | null, keyof typeof constants.signals];
    return status ?? 128 + constants.signals[killer];
  } catch (cause) {
    throw new Error(
      `cannot run ${program}: ${(cause as { code?: string }).code === "ENOENT" ? "no such program" : systemReason(cause)}`,
      { cause },
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
