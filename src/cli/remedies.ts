// The library's messages name no command-line flag. The command adds what to type, by the error's code.
import { type ErrorCode, messageOf, WarcsmithError } from "../message/error.js";

const REMEDIES: Partial<Record<ErrorCode, string>> = {
  "output-exists": "add --force to replace it",
  "output-not-empty": "add --force to add to it",
  "output-needs-folder": "name a folder, and choose the format with --format",
  "outputs-collide": "name one output for all with -o",
  "out-of-memory": "allow more with --memory",
  "s3-no-credentials": "for a public bucket, add --no-sign-request",
  "spark-work-unreachable": "name a shared folder or an S3 prefix with --spark-work",
  "depth-without-links": "add --mirror or --domains",
  "crawl-unfinished": "add --resume to carry on with it, or --force to start again",
  "crawl-not-resumable": "warcsmith repair can salvage it, and --force replaces it",
  "crawl-rotation-changed": "use --max-file-size as you did when it began",
};

/** The remedy for an error, or for the error that caused it. */
export function remedyFor(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return (error instanceof WarcsmithError ? REMEDIES[error.code] : undefined) ?? remedyFor(error.cause);
}

/** An error's message, followed by its remedy if it has one. */
export function withRemedy(error: unknown): string {
  const remedy = remedyFor(error);
  return remedy ? `${messageOf(error)}; ${remedy}` : messageOf(error);
}
