// How an error in another thread or on another machine gets back to the one that asked for the work.
import { type ErrorCode, messageOf, WarcsmithError } from "../message/error.js";

/** An error as plain data. */
export interface RemoteFailure {
  readonly code: ErrorCode;
  readonly message: string;
}

/**
 * Turns an error into plain data. Its chain of causes is left behind, so it takes the code of the innermost cause that
 * has one. That code says most exactly what the user has to mend.
 */
export function toRemoteFailure(error: unknown): RemoteFailure {
  let code: ErrorCode = "job-failed";
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof WarcsmithError) code = cause.code;
  }
  return { code, message: messageOf(error) };
}
