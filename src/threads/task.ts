// A task is a function that can be called in another thread. Its arguments and its result must survive
// `structuredClone`. `src/entries/task-worker.ts` lists the modules that define tasks.
import { type ErrorCode, messageOf, OptionError, WarcsmithError } from "../message/error.js";
import { type Problem, WarcError } from "../message/problem.js";

/** The layers that have tasks. Each defines them in its own `tasks.ts`. */
export type TaskGroup = "jobs" | "store" | "crawl" | "server";

export interface Task<Args extends unknown[], Result> {
  readonly group: TaskGroup;
  readonly name: string;
  readonly run: (...args: Args) => Result | Promise<Result>;
}

type TaskFunctions = Record<string, (...args: never[]) => unknown>;

export type TaskSet<Functions extends TaskFunctions> = {
  readonly [Name in keyof Functions]: Task<Parameters<Functions[Name]>, Awaited<ReturnType<Functions[Name]>>>;
};

/** Gives each function the name under which a worker thread finds it. */
export function defineTasks<Functions extends TaskFunctions>(
  group: TaskGroup,
  functions: Functions,
): TaskSet<Functions> {
  const tasks = Object.entries(functions).map(([name, run]) => [name, { group, name, run }]);
  return Object.fromEntries(tasks) as TaskSet<Functions>;
}

export interface TaskRequest {
  readonly group: TaskGroup;
  readonly name: string;
  readonly args: unknown[];
}

/** An error in a form that keeps its class and code on the way between threads. */
type PackedError =
  | { readonly kind: "problem"; readonly problem: Problem }
  | { readonly kind: "option" | "other"; readonly code: ErrorCode; readonly message: string };

export type TaskReply = { readonly value: unknown } | { readonly error: PackedError };

export function packError(error: unknown): PackedError {
  if (error instanceof WarcError) {
    const { code, detail, file, offset } = error;
    return { kind: "problem", problem: { code, detail, file, offset } };
  }
  return {
    kind: error instanceof OptionError ? "option" : "other",
    code: error instanceof WarcsmithError ? error.code : "internal",
    message: messageOf(error),
  };
}

export function unpackError(packed: PackedError): WarcsmithError {
  if (packed.kind === "problem") return new WarcError(packed.problem);
  if (packed.kind === "option") return new OptionError(packed.message);
  return new WarcsmithError(packed.code, packed.message);
}
