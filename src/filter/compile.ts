import type { RE2JS } from "re2js";
import { messageOf } from "../message/error.js";
import { HttpRecord } from "../warc/http-record.js";
import type { BaseRecord } from "../warc/record.js";
import { toRe2 } from "./java-pattern.js";
import { type Comparison, FilterSyntaxError, parseFilter, type Predicate } from "./syntax.js";

/** Tests a record. Call it while the record is the reader's current one. */
export type Filter = (record: BaseRecord) => boolean;

interface Compiling {
  readonly expression: string;
  readonly engine: () => typeof RE2JS;
  readonly seesRevisits: boolean;
}

/** Makes `compileFilter`. The regular expression engine is large, so it is asked for only when needed. */
export function filterCompiler(
  engine: () => typeof RE2JS,
  seesRevisits = false,
): (expression: string) => Filter {
  return (expression) => {
    const compile = (predicate: Predicate): Filter => {
      if (predicate.kind === "comparison") return compare(predicate, { expression, engine, seesRevisits });
      if (predicate.kind === "not") {
        const operand = compile(predicate.operand);
        return (record) => !operand(record);
      }
      const operands = predicate.operands.map(compile);
      if (operands.length === 1) return operands[0]!;
      if (predicate.kind === "all") return (record) => operands.every((operand) => operand(record));
      return (record) => operands.some((operand) => operand(record));
    };
    return compile(parseFilter(expression));
  };
}

function compare(
  { field, operator, value, at }: Comparison,
  { expression, engine, seesRevisits }: Compiling,
): Filter {
  const read = accessor(field, seesRevisits);
  if (typeof value === "bigint") {
    // Which of less, equal and greater the operator accepts.
    const less = operator.startsWith("<") || operator === "!=";
    const greater = operator.startsWith(">") || operator === "!=";
    const equal = operator.endsWith("=") && operator !== "!=";
    return (record) => {
      const number = toLong(read(record));
      return number < value ? less : number > value ? greater : equal;
    };
  }
  const wanted = operator.startsWith("=");
  if (operator.endsWith("=")) return (record) => (read(record) === value) === wanted;
  try {
    const pattern = engine().compile(toRe2(value));
    return (record) => pattern.matches(read(record)) === wanted;
  } catch (error) {
    throw new FilterSyntaxError(expression, at, messageOf(error));
  }
}

/** As in jwarc, what is not a 64-bit integer counts as 0. */
function toLong(text: string): bigint {
  const number = /^[+-]?\d{1,40}$/.test(text) ? BigInt(text) : 0n;
  return number === BigInt.asIntN(64, number) ? number : 0n;
}

/** Reads a field's first value. A missing one is the empty string. */
function accessor(field: string, seesRevisits: boolean): (record: BaseRecord) => string {
  if (field !== ":status" && !field.startsWith("http:")) return (record) => record.headers.first(field) ?? "";
  const name = field.slice("http:".length);
  return (record) => {
    // jwarc looks into a block only if its Content-Type says which kind of message it is, and never into a revisit.
    if (
      !(record instanceof HttpRecord) ||
      record.contentType?.parameters.get("msgtype")?.toLowerCase() !==
        (seesRevisits && record.type === "revisit" ? "response" : record.type)
    )
      return "";
    const http = record.tryHttp() as { status?: number; headers: BaseRecord["headers"] } | undefined;
    return (field === ":status" ? http?.status?.toString() : http?.headers.first(name)) ?? "";
  };
}
