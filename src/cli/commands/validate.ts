import type { Command } from "commander";
import { escapeControls, toJson } from "../../message/escape.js";
import { describeProblem } from "../../message/problem.js";
import { checkAll } from "../../tools/validate/validate.js";
import { plural } from "../archive-output.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import { type OutputFlags, withOutput } from "../output.js";
import type { ReadingFlags, Session } from "../session.js";
import { inSession, withExample, withOutputOptions, withReadingOptions, withSparkOptions } from "../usage.js";

interface Flags extends ReadingFlags, OutputFlags {
  readonly json?: boolean;
  readonly verbose?: boolean;
  readonly headerValidation: boolean;
  readonly gzipValidation: boolean;
  readonly forbidExtensions?: boolean;
}

/** How many warnings of one kind the text report shows. Errors are always shown. */
const WARNINGS_SHOWN = 10;

export function register(program: Command): void {
  const command = program
    .command("validate")
    .description("check framing, checksums, header rules, digests and HTTP lengths")
    .argument("[files...]", INPUTS_HELP)
    .option("--no-header-validation", "skip the standard's rules for header fields")
    .option("--no-gzip-validation", "accept records that share or span gzip members; CRCs are still checked")
    .option("--forbid-extensions", "make fields and values that the standard does not define errors")
    .option("-v, --verbose", "list every record, and every warning")
    .option("--json", "print each finding as one JSON object a line")
    .action((args: string[], flags: Flags) => inSession(flags, (session) => validate(args, flags, session)));
  withReadingOptions(withOutputOptions(command, "write the findings to a file"));
  withExample(withSparkOptions(command), "validate crawl.warc.gz");
}

async function validate(args: string[], flags: Flags, session: Session): Promise<void> {
  const sources = await resolveInputs(args, session);
  const totals = { records: 0, error: 0, warning: 0 };
  const warnings = new Map<string, number>();

  await withOutput(flags, sources, session, async (output) => {
    const { headerValidation, gzipValidation, forbidExtensions, json, verbose } = flags;
    const findings = checkAll(sources, {
      ...session.reading,
      headerValidation,
      gzipValidation,
      forbidExtensions,
      onCount: (records) => void (totals.records += records),
      listRecords: verbose && !json,
    });
    for await (const found of findings) {
      if (!("severity" in found)) {
        await output.line(
          escapeControls(`${found.file}: offset ${found.offset}: ${found.type} ${found.url ?? "-"}`),
        );
        continue;
      }
      const finding = flags.strict ? { ...found, severity: "error" as const } : found;
      const { severity, code, end, offset } = finding;
      totals[severity]++;
      session.failed ||= severity === "error";
      if (severity === "warning") warnings.set(code, (warnings.get(code) ?? 0) + 1);
      if (
        severity === "warning" &&
        (flags.quiet || (!json && !verbose && warnings.get(code)! > WARNINGS_SHOWN))
      )
        continue;
      const detail =
        finding.detail + (end !== undefined && end > offset ? `; unreadable up to offset ${end}` : "");
      await output.line(
        json ? toJson(finding) : escapeControls(`${severity}: ${describeProblem({ ...finding, detail })}`),
      );
    }
    for (const [code, count] of json || verbose || flags.quiet ? [] : warnings) {
      if (count > WARNINGS_SHOWN) await output.line(`warning: ${count - WARNINGS_SHOWN} more of [${code}]`);
    }
  });
  const verdict = session.failed ? "not valid" : "valid";
  session.note(
    `${verdict}: ${plural(totals.records, "record")}, ${plural(totals.error, "error")}, ${plural(totals.warning, "warning")}`,
  );
}
