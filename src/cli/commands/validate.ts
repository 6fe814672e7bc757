// `warcsmith validate`: checks archives, and prints what is wrong with them.
import type { Command } from "commander";
import { escapeControls, toJson } from "../../message/escape.js";
import { describeProblem } from "../../message/problem.js";
import type { CheckedRecord, Finding } from "../../tools/validate/checks.js";
import { type ValidateOptions, validationEvents } from "../../tools/validate/validate.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import { namesFile, type OutputFlags, withOutput } from "../output.js";
import { detailWithRemedy, inSession, type ReadingFlags, type CommandSession } from "../session.js";
import { plural } from "../terminal.js";
import { withExample, withOutputOptions, withReadingOptions, withSparkOptions } from "../usage.js";

interface ValidateFlags extends ReadingFlags, OutputFlags {
  readonly json?: boolean;
  readonly verbose?: boolean;
  readonly headerValidation: boolean;
  readonly gzipValidation: boolean;
  readonly forbidExtensions?: boolean;
}

/** How many warnings with the same code the text report shows by default. Errors are always shown. */
const DEFAULT_MAX_WARNINGS = 10;

export function register(program: Command): void {
  const command = program
    .command("validate")
    .description("check framing, checksums, header rules, digests and HTTP lengths")
    .argument("[files...]", INPUTS_HELP)
    .option("--no-header-validation", "skip the standard's rules for header fields")
    .option("--no-gzip-validation", "accept records that share or span gzip members; CRCs are still checked")
    .option("--forbid-extensions", "report fields and values that the standard does not define as errors")
    .option("-v, --verbose", "list every record, and every warning")
    .option("--json", "print each finding as one line of JSON")
    .action((args: string[], flags: ValidateFlags) =>
      inSession(flags, (session) => validate(args, flags, session)),
    );
  withOutputOptions(command, "write the findings to a file");
  withReadingOptions(command);
  withSparkOptions(command);
  withExample(command, "validate crawl.warc.gz");
}

async function validate(args: string[], flags: ValidateFlags, session: CommandSession): Promise<void> {
  const sources = await resolveInputs(args, session);
  const counts = new FindingCounts(flags);
  const options: ValidateOptions = {
    ...session.reading,
    headerValidation: flags.headerValidation,
    gzipValidation: flags.gzipValidation,
    forbidExtensions: flags.forbidExtensions,
    onCount: (records) => counts.addRecords(records),
  };
  const listRecords = flags.verbose === true && !flags.json;

  await withOutput(flags, sources, session, async (output) => {
    for await (const event of validationEvents(sources, options, listRecords)) {
      if (event.kind === "record") {
        await output.line(recordLine(event.record));
        continue;
      }
      // A file that could not be read was not validated, so a report without it is not kept.
      if (event.error?.code === "unreadable" && namesFile(flags)) session.inputFailed(event.error);
      const severity = flags.strict ? "error" : event.finding.severity;
      const finding = { ...event.finding, severity, detail: detailWithRemedy(event.finding, event.error) };
      if (severity === "error") session.failed = true;
      counts.addFinding(finding);
      if (counts.isShown(finding)) await output.line(flags.json ? toJson(finding) : findingLine(finding));
    }
    for (const line of counts.omittedWarningLines()) await output.line(line);
  });
  session.note(`${session.failed ? "not valid" : "valid"}: ${counts.summary()}`);
}

function recordLine({ file, offset, type, url }: CheckedRecord): string {
  return escapeControls(`${file}: offset ${offset}: ${type} ${url ?? "-"}`);
}

function findingLine(finding: Finding): string {
  const { severity, offset, end = offset } = finding;
  const detail = end > offset ? `${finding.detail}; unreadable up to offset ${end}` : finding.detail;
  return escapeControls(`${severity}: ${describeProblem({ ...finding, detail })}`);
}

/** Counts what validation finds, and decides which warnings are shown. */
class FindingCounts {
  readonly #isQuiet: boolean;
  readonly #maxWarnings: number;
  readonly #totals = { records: 0, error: 0, warning: 0 };
  readonly #warningsByCode = new Map<string, number>();

  constructor({ quiet = false, json, verbose }: ValidateFlags) {
    this.#isQuiet = quiet;
    this.#maxWarnings = json || verbose ? Infinity : DEFAULT_MAX_WARNINGS;
  }

  addRecords(count: number): void {
    this.#totals.records += count;
  }

  addFinding({ severity, code }: Finding): void {
    this.#totals[severity]++;
    if (severity === "warning") this.#warningsByCode.set(code, (this.#warningsByCode.get(code) ?? 0) + 1);
  }

  /** Whether to show the finding that was added last. */
  isShown({ severity, code }: Finding): boolean {
    if (severity === "error") return true;
    return !this.#isQuiet && this.#warningsByCode.get(code)! <= this.#maxWarnings;
  }

  *omittedWarningLines(): Iterable<string> {
    if (this.#isQuiet) return;
    for (const [code, count] of this.#warningsByCode) {
      if (count > this.#maxWarnings) yield `warning: ${count - this.#maxWarnings} more of [${code}]`;
    }
  }

  summary(): string {
    const { records, error, warning } = this.#totals;
    return `${plural(records, "record")}, ${plural(error, "error")}, ${plural(warning, "warning")}`;
  }
}
