// Decides which file each input of deduplication is written to.
import { basename, dirname, join, resolve } from "node:path";
import { OptionError } from "../../message/error.js";
import { isHttpUrl, type WarcSource } from "../../storage/node/open.js";
import { checkOutput } from "../../storage/node/output-path.js";
import { isS3Url } from "../../storage/s3/address.js";
import type { WarcTarget } from "../../write/node/create-warc.js";

/** Some inputs, and the output that their records go to. */
export interface PlannedOutput {
  readonly inputs: readonly WarcSource[];
  /** It is `undefined` in a dry run. */
  readonly target: WarcTarget | undefined;
}

interface OutputChoices {
  readonly output?: WarcTarget | undefined;
  readonly overwrite?: boolean | undefined;
  readonly dryRun?: boolean | undefined;
}

const ARCHIVE_NAME =
  /^(?<stem>.*?)(?<format>\.(?:w?arc|wacz|wat|wet))?(?<compression>\.(?:gz|zst|lz4|xz))?(?:\.open)?$/is;

/** Pairs the inputs with their outputs. It checks every output now, so that none is refused after hours of work. */
export function planOutputs(
  inputs: readonly WarcSource[],
  { output, overwrite, dryRun }: OutputChoices,
): PlannedOutput[] {
  const groups = output ? [inputs] : inputs.map((input) => [input]);
  if (dryRun) return groups.map((group) => ({ inputs: group, target: undefined }));

  const plan = groups.map((group) => ({ inputs: group, target: output || defaultOutput(group[0]!) }));
  const paths = new Set<string>();
  for (const { target } of plan) {
    if (typeof target !== "string") continue;
    checkOutput(target, overwrite, inputs);
    const path = resolve(target);
    if (paths.has(path))
      throw new OptionError(`two inputs would both become ${path}`, {
        code: "outputs-collide",
      });
    paths.add(path);
  }
  return plan;
}

/** Returns `NAME-dedup.EXT` for `NAME.EXT`. An extension that cannot be written is replaced by `.warc` or `.gz`. */
function defaultOutput(source: WarcSource): string {
  if (typeof source !== "string" || isHttpUrl(source) || isS3Url(source))
    throw new OptionError("name an output, since an input is not a local file");
  const { stem, format = "", compression = "" } = ARCHIVE_NAME.exec(basename(source))!.groups!;
  const outputFormat = /wat|wet/i.test(format) ? format : ".warc";
  return join(dirname(source), `${stem}-dedup${outputFormat}${outputCompression(format, compression)}`);
}

function outputCompression(format: string, compression: string): string {
  if (/zst/i.test(compression)) return ".zst";
  return compression !== "" || /wacz/i.test(format) ? ".gz" : "";
}
