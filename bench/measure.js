import { spawnSync } from "node:child_process";
import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { WORK } from "./input.js";

/** Reads a file through, so that every contender finds it in the page cache. */
export function warm(path) {
  const descriptor = openSync(path, "r");
  const buffer = Buffer.alloc(1 << 20);
  while (readSync(descriptor, buffer) > 0);
  closeSync(descriptor);
}

/** Runs one whole process under GNU time. */
export function runOnce({ name, command, env, statuses = [0] }) {
  const output = join(WORK, "stdout");
  const usage = join(WORK, "usage");
  const descriptor = openSync(output, "w");
  // Loading extra certificates takes Node longer than starting does, and none of this uses TLS.
  const { NODE_EXTRA_CA_CERTS: _, ...inherited } = process.env;
  const start = performance.now();
  const result = spawnSync("time", ["-q", "-f", "%M", "-o", usage, ...command], {
    env: { ...inherited, ...env },
    stdio: ["ignore", descriptor, "pipe"],
  });
  const seconds = (performance.now() - start) / 1000;
  closeSync(descriptor);
  if (!statuses.includes(result.status)) throw new Error(`${name} failed: ${result.error ?? result.stderr}`);
  return {
    status: result.status,
    seconds,
    megabytes: (Number(readFileSync(usage, "utf8")) * 1024) / 1e6,
    stdout: readFileSync(output, "utf8"),
  };
}

/**
 * Times some contenders in turn, round after round, so that a slow spell of the machine hits all alike. Throws
 * unless all give the same answer. Returns each one's median time and greatest memory.
 */
export function race({ title, input, contenders, answer = (stdout) => stdout }, rounds) {
  console.error(`timing: ${title}`);
  const runs = contenders.map(() => []);
  let agreed;
  for (let round = 0; round < rounds; round++) {
    for (const [i, contender] of contenders.entries()) {
      if (input) warm(input);
      const run = runOnce(contender);
      runs[i].push({ ...run, stdout: undefined });
      if (contender.silent || round > 0) continue;
      const given = (contender.answer ?? answer)(run.stdout, run.status);
      if (given !== (agreed ??= given))
        throw new Error(`${contender.name} answers ${given.slice(0, 200)}, not ${agreed.slice(0, 200)}`);
    }
  }
  const rows = contenders.map(({ name, note }, i) => ({
    name,
    note: note?.(),
    seconds: runs[i].map((run) => run.seconds).sort((a, b) => a - b)[rounds >> 1],
    megabytes: Math.max(...runs[i].map((run) => run.megabytes)),
  }));
  return { title, rows };
}

/** A Markdown table. Ratios are against the first row. */
export function table({ title, rows }) {
  const line = ({ name, note, seconds, megabytes }) =>
    `| ${name}${note ? ` (${note})` : ""} | ${seconds.toFixed(seconds < 0.2 ? 3 : 2)} | ${(seconds / rows[0].seconds).toFixed(2)} | ${megabytes.toFixed(0)} |`;
  return [
    `### ${title}`,
    "",
    "| Program | Seconds | Ratio | Peak MB |",
    "| --- | --: | --: | --: |",
    ...rows.map(line),
    "",
  ].join("\n");
}

/** A bar chart that is legible on light and dark pages. */
export function chart({ title, rows }) {
  const sorted = rows.toSorted((a, b) => a.seconds - b.seconds);
  const bars = sorted.map(({ name, seconds }, i) => {
    const y = 44 + 30 * i;
    const width = Math.round((420 * seconds) / sorted.at(-1).seconds);
    return (
      `<text x="250" y="${y + 15}" text-anchor="end">${name}</text>` +
      `<rect x="260" y="${y}" width="${width}" height="21" rx="2" fill="${name.startsWith("warcsmith") ? "#1f6feb" : "#afb8c1"}"/>` +
      `<text x="${268 + width}" y="${y + 15}">${seconds.toFixed(1)} s</text>`
    );
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 750 ${56 + 30 * rows.length}" font-family="sans-serif" font-size="14" fill="#1f2328">`,
    `<rect width="100%" height="100%" rx="6" fill="#fff"/><text x="16" y="26" font-weight="bold">${title} (shorter is better)</text>`,
    ...bars,
    "</svg>\n",
  ].join("\n");
}

export const markdown = (title, rows) =>
  [
    `### ${title}`,
    "",
    ...[rows[0], rows[0].map(() => "---"), ...rows.slice(1)].map((row) => `| ${row.join(" | ")} |`),
    "",
  ].join("\n");
