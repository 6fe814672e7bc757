// Times whole processes, and compares programs that do the same job.
import { spawnSync } from "node:child_process";
import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { WORK_FOLDER } from "./input.js";

/**
 * One program in a comparison.
 * @typedef {object} Contender
 * @property {string} name
 * @property {string[]} command The program and its arguments.
 * @property {object} [env] Extra environment variables.
 * @property {number[]} [exitCodes] The exit codes that count as success. By default only 0 does.
 * @property {(stdout: string, exitCode: number) => string} [answer] Replaces the comparison's `answer`.
 * @property {boolean} [hasNoAnswer] Whether its output cannot be compared with the others'.
 * @property {() => string} [note] Returns a remark for its row of the table, after the last round.
 */

/**
 * Some programs that do the same job.
 * @typedef {object} Comparison
 * @property {string} title
 * @property {Contender[]} contenders
 * @property {string} [input] A file to load into the page cache before each run.
 * @property {(stdout: string, exitCode: number) => string} [answer] Reduces a run to the text that all must agree on.
 * @property {number} [rounds] A fixed number of rounds, for a slow job.
 * @property {number} [roundsFactor] Multiplies the number of rounds, for a quick job.
 */

const MAX_QUOTED_LENGTH = 200;

/** Reads a whole file, so that every contender finds it in the page cache. */
export function loadIntoPageCache(path) {
  const descriptor = openSync(path, "r");
  const buffer = Buffer.alloc(1024 * 1024);
  let bytesRead;
  do bytesRead = readSync(descriptor, buffer);
  while (bytesRead > 0);
  closeSync(descriptor);
}

/** Runs a contender once under GNU time. Returns its exit code, seconds, peak memory and standard output. */
export function runOnce({ name, command, env, exitCodes = [0] }) {
  const stdoutPath = join(WORK_FOLDER, "stdout");
  const memoryPath = join(WORK_FOLDER, "usage");
  const descriptor = openSync(stdoutPath, "w");
  // Loading extra certificates takes Node longer than starting does, and no benchmark uses TLS.
  const { NODE_EXTRA_CA_CERTS: _, ...inheritedEnv } = process.env;
  const start = performance.now();
  const result = spawnSync("time", ["-q", "-f", "%M", "-o", memoryPath, ...command], {
    env: { ...inheritedEnv, ...env },
    stdio: ["ignore", descriptor, "pipe"],
  });
  const seconds = (performance.now() - start) / 1000;
  closeSync(descriptor);
  if (!exitCodes.includes(result.status)) throw new Error(`${name} failed: ${result.error ?? result.stderr}`);
  const kibibytes = Number(readFileSync(memoryPath, "utf8"));
  return {
    exitCode: result.status,
    seconds,
    megabytes: (kibibytes * 1024) / 1e6,
    stdout: readFileSync(stdoutPath, "utf8"),
  };
}

function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

function checkAnswer(name, answer, expected) {
  if (answer === expected) return;
  throw new Error(
    `${name} answers ${answer.slice(0, MAX_QUOTED_LENGTH)}, not ${expected.slice(0, MAX_QUOTED_LENGTH)}`,
  );
}

/**
 * Runs a comparison's contenders in turn, round after round, so that a slow spell of the machine affects all alike.
 * It throws unless all give the same answer in the first round. It returns each one's median time and peak memory.
 * @param {Comparison} comparison
 */
export function compare({ title, input, contenders, answer = (stdout) => stdout }, rounds) {
  console.error(`timing: ${title}`);
  const runs = new Map(contenders.map((contender) => [contender, []]));
  let firstAnswer;
  for (let round = 0; round < rounds; round++) {
    for (const contender of contenders) {
      if (input) loadIntoPageCache(input);
      const { exitCode, seconds, megabytes, stdout } = runOnce(contender);
      runs.get(contender).push({ seconds, megabytes });
      if (contender.hasNoAnswer || round > 0) continue;
      const answerOf = contender.answer ?? answer;
      const contenderAnswer = answerOf(stdout, exitCode);
      firstAnswer ??= contenderAnswer;
      checkAnswer(contender.name, contenderAnswer, firstAnswer);
    }
  }
  const rows = contenders.map((contender) => ({
    name: contender.name,
    note: contender.note?.(),
    seconds: median(runs.get(contender).map((run) => run.seconds)),
    megabytes: Math.max(...runs.get(contender).map((run) => run.megabytes)),
  }));
  return { title, rows };
}
