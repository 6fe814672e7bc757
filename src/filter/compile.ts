// Compiles a parsed filter expression into a function that tests records.
import type { RE2JS } from "re2js";
import { type HttpMessage, HttpResponse } from "../http/message.js";
import { messageOf } from "../message/error.js";
import { HttpRecord } from "../warc/http-record.js";
import type { BaseRecord } from "../warc/record.js";
import { toRe2 } from "./java-pattern.js";
import { type Comparison, FilterSyntaxError, type Operator, parseFilter, type Predicate } from "./syntax.js";
import { ArgumentError } from "../message/error.js";

/** A compiled filter, which says whether a record matches. Call it before the reader moves to the next record. */
export type Filter = (record: BaseRecord) => boolean;

type FieldReader = (record: BaseRecord) => string;

interface CompileSettings {
  /** The whole expression, for error messages. */
  readonly expression: string;
  readonly loadRe2: () => typeof RE2JS;
  readonly readsRevisitHttp: boolean;
}

/**
 * Makes the function `compileFilter`. The regular expression engine is large, so `loadRe2` is called only for an
 * expression that needs it. With `readsRevisitHttp`, a revisit has a status and HTTP headers, unlike in jwarc.
 */
export function filterCompiler(
  loadRe2: () => typeof RE2JS,
  readsRevisitHttp = false,
): (expression: string) => Filter {
  return (expression) => {
    if (typeof expression !== "string") throw new ArgumentError("a filter expression must be a string");
    return compilePredicate(parseFilter(expression), { expression, loadRe2, readsRevisitHttp });
  };
}

function compilePredicate(predicate: Predicate, settings: CompileSettings): Filter {
  if (predicate.kind === "comparison") return compileComparison(predicate, settings);
  if (predicate.kind === "not") {
    const operand = compilePredicate(predicate.operand, settings);
    return (record) => !operand(record);
  }
  const operands = predicate.operands.map((operand) => compilePredicate(operand, settings));
  if (operands.length === 1) return operands[0]!;
  if (predicate.kind === "all") return (record) => operands.every((operand) => operand(record));
  return (record) => operands.some((operand) => operand(record));
}

function compileComparison(comparison: Comparison, settings: CompileSettings): Filter {
  const { operator, value } = comparison;
  const readField = fieldReader(comparison.field, settings.readsRevisitHttp);
  if (typeof value === "bigint") return compileIntegerComparison(readField, operator, value);
  if (operator === "==") return (record) => readField(record) === value;
  if (operator === "!=") return (record) => readField(record) !== value;
  try {
    const pattern = settings.loadRe2().compile(toRe2(value));
    const mustMatch = operator === "=~";
    return (record) => pattern.matches(readField(record)) === mustMatch;
  } catch (error) {
    throw new FilterSyntaxError(settings.expression, comparison.valuePosition, messageOf(error));
  }
}

function compileIntegerComparison(readField: FieldReader, operator: Operator, value: bigint): Filter {
  const acceptsLess = operator === "<" || operator === "<=" || operator === "!=";
  const acceptsGreater = operator === ">" || operator === ">=" || operator === "!=";
  const acceptsEqual = operator === "==" || operator === "<=" || operator === ">=";
  return (record) => {
    const actual = toInt64(readField(record));
    if (actual < value) return acceptsLess;
    if (actual > value) return acceptsGreater;
    return acceptsEqual;
  };
}

/** As in jwarc, text that is not a 64-bit integer counts as 0. */
function toInt64(text: string): bigint {
  const number = /^[+-]?\d{1,40}$/.test(text) ? BigInt(text) : 0n;
  return number === BigInt.asIntN(64, number) ? number : 0n;
}

const HTTP_FIELD_PREFIX = "http:";

/** Makes a function that reads a field's first value. A missing field reads as the empty string. */
function fieldReader(field: string, readsRevisitHttp: boolean): FieldReader {
  if (field === ":status") {
    return (record) => {
      const message = declaredHttpMessage(record, readsRevisitHttp);
      return message instanceof HttpResponse ? String(message.status) : "";
    };
  }
  if (field.startsWith(HTTP_FIELD_PREFIX)) {
    const name = field.slice(HTTP_FIELD_PREFIX.length);
    return (record) => declaredHttpMessage(record, readsRevisitHttp)?.headers.first(name) ?? "";
  }
  return (record) => record.headers.first(field) ?? "";
}

/** jwarc parses a block only if the `msgtype` of its `Content-Type` is the record's type, and so never a revisit's. */
function declaredHttpMessage(record: BaseRecord, readsRevisitHttp: boolean): HttpMessage | undefined {
  if (!(record instanceof HttpRecord)) return undefined;
  const declaredType = record.contentType?.parameters.get("msgtype")?.toLowerCase();
  const expectedType = readsRevisitHttp && record.type === "revisit" ? "response" : record.type;
  return declaredType === expectedType ? record.tryHttp() : undefined;
}
