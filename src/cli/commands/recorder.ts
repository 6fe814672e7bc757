// `warcsmith recorder`: runs a recording proxy, alone or for one program.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { constants, homedir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { type Recorder, startRecorder } from "../../capture/recorder.js";
import { systemReason, WarcsmithError } from "../../message/error.js";
import {
  type CaptureFlags,
  captureOutputOf,
  fetchOptionsOf,
  withCaptureOptions,
} from "../capture-options.js";
import { defaultPort, wholeNumber } from "../option-values.js";
import { withRecording } from "../recording.js";
import { inSession, type CommandSession } from "../session.js";
import { abortOnInterrupt } from "../signals.js";
import { isTerminal } from "../terminal.js";
import { withExample } from "../usage.js";
import { makeTemporaryFolder } from "../../storage/node/temporary-folder.js";

interface RecorderFlags extends CaptureFlags {
  readonly port?: number;
  readonly saveCaCertificate?: string;
}

const PROXY_VARIABLES = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"];
/** The variables from which curl, OpenSSL, Python's requests, Node, git and pip take a file of CA certificates. */
const CA_FILE_VARIABLES = [
  "CURL_CA_BUNDLE",
  "SSL_CERT_FILE",
  "REQUESTS_CA_BUNDLE",
  "NODE_EXTRA_CA_CERTS",
  "GIT_SSL_CAINFO",
  "PIP_CERT",
];
/** As in a shell, the exit status of a program that a signal killed is this plus the signal's number. */
const SIGNAL_STATUS_BASE = 128;

export function register(program: Command): void {
  const command = program
    .enablePositionalOptions()
    .command("recorder")
    .description("run a proxy that records HTTP and HTTPS traffic, alone or for one command")
    .argument("[command...]", "a program to run through the proxy, with its arguments")
    .passThroughOptions()
    .option(
      "-p, --port <port>",
      "the port to listen on (default: any free port with a command, and otherwise PORT or 8080)",
      wholeNumber(0, 65_535),
    )
    .option(
      "--save-ca-certificate <file>",
      "write the CA certificate that clients have to trust to this file",
    )
    .action((commandLine: string[], flags: RecorderFlags) =>
      inSession(flags, (session) => runRecorder(commandLine, flags, session)),
    );
  withCaptureOptions(command, {
    outputHelp:
      "the archive to write (default: out.warc.gz, or standard output if that is piped and no command is given)",
    makesRequests: false,
  });
  withExample(command, "recorder -o session.warc.gz curl https://example.org/");
}

async function runRecorder(
  commandLine: string[],
  flags: RecorderFlags,
  session: CommandSession,
): Promise<void> {
  const [program, ...args] = commandLine;
  const port = flags.port ?? (program === undefined ? defaultPort() : 0);
  const canWriteToStdout = program === undefined && !isTerminal(1);
  const output = captureOutputOf(flags) ?? (canWriteToStdout ? undefined : "out.warc.gz");
  const interruption = abortOnInterrupt();

  await withRecording(output, flags, session, async ({ writer, onCapture, onError }) => {
    const recorder = await startRecorder(writer, { ...fetchOptionsOf(flags), onCapture, onError, port });
    const writerFailure = new AbortController();
    void writer.failed.then((error) => writerFailure.abort(error));
    const signal = AbortSignal.any([interruption, writerFailure.signal]);
    try {
      if (flags.saveCaCertificate !== undefined) writeFileSync(flags.saveCaCertificate, recorder.certificate);
      if (program === undefined) {
        session.note(`recording proxy on ${recorder.url}; press Ctrl-C to finish`);
        if (!signal.aborted) await once(signal, "abort");
      } else {
        process.exitCode = await runThroughProxy(recorder, program, args, signal);
      }
    } finally {
      await recorder.close();
    }
    if (writerFailure.signal.aborted) {
      // A closed standard output ends other commands quietly, but here it has lost traffic.
      session.fail("the recorder stopped, because it cannot write its archive");
      throw writerFailure.signal.reason;
    }
  });
}

/** Runs a program so that it uses the proxy, and returns its exit status. */
async function runThroughProxy(
  recorder: Recorder,
  program: string,
  args: string[],
  signal: AbortSignal,
): Promise<number> {
  const folder = makeTemporaryFolder();
  try {
    return await runProgram(program, args, proxyEnvironment(recorder, folder), signal);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The environment that makes curl, wget, Python, Node and git use the proxy. The files that it names go in `folder`. */
function proxyEnvironment({ url, certificate }: Recorder, folder: string): NodeJS.ProcessEnv {
  const caPath = join(folder, "ca.pem");
  writeFileSync(caPath, certificate);

  // wget reads no variable for certificates, so it gets a copy of the user's settings with one more line.
  const userWgetrcPath = process.env.WGETRC ?? join(homedir(), ".wgetrc");
  const userWgetrc = existsSync(userWgetrcPath) ? readFileSync(userWgetrcPath, "utf8") : "";
  const wgetrcPath = join(folder, "wgetrc");
  writeFileSync(wgetrcPath, `${userWgetrc}\nca_certificate = ${caPath}\n`);

  const env: NodeJS.ProcessEnv = {
    ...process.env,
    WGETRC: wgetrcPath,
    NODE_USE_ENV_PROXY: "1",
    no_proxy: undefined,
    NO_PROXY: undefined,
  };
  for (const name of PROXY_VARIABLES) env[name] = url;
  for (const name of CA_FILE_VARIABLES) env[name] = caPath;
  return env;
}

/** Runs a program, and returns its exit status. When the signal aborts, the program is sent SIGINT or SIGTERM. */
async function runProgram(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<number> {
  try {
    const child = spawn(program, args, { env, stdio: "inherit" });
    signal.addEventListener("abort", () => {
      const wasCtrlC = signal.reason === SIGNAL_STATUS_BASE + constants.signals.SIGINT;
      child.kill(wasCtrlC ? "SIGINT" : "SIGTERM");
    });
    const [status, signalName] = (await once(child, "exit")) as [
      number | null,
      keyof typeof constants.signals,
    ];
    return status ?? SIGNAL_STATUS_BASE + constants.signals[signalName];
  } catch (cause) {
    const isMissing = (cause as NodeJS.ErrnoException).code === "ENOENT";
    const reason = isMissing ? "no such program" : systemReason(cause);
    throw new WarcsmithError(
      isMissing ? "missing-dependency" : "io-failed",
      `cannot run ${program}: ${reason}`,
      { cause },
    );
  }
}
