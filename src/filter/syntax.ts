// Parses jwarc's filter language:
//
//   predicate  = unary { ("&&" | "||") unary }
//   unary      = comparison | "(" predicate ")" | "!(" predicate ")"
//   comparison = field ("==" | "!=") (string | integer)
//              | field ("=~" | "!~") string
//              | field ("<" | "<=" | ">" | ">=") integer
import { countAsWarcsmithError, type WarcsmithError } from "../message/error.js";

export type Operator = "==" | "!=" | "=~" | "!~" | "<" | "<=" | ">" | ">=";

export interface Comparison {
  readonly kind: "comparison";
  readonly field: string;
  readonly operator: Operator;
  readonly value: string | bigint;
  /** The index in the expression at which the value starts. */
  readonly valuePosition: number;
}

/** The syntax tree of a filter. */
export type Predicate =
  | Comparison
  | { readonly kind: "not"; readonly operand: Predicate }
  | { readonly kind: "all" | "any"; readonly operands: readonly Predicate[] };

/** How many characters of the expression an error message shows on each side of the mistake. */
const EXCERPT_RADIUS = 60;

/**
 * The error for a filter expression that cannot be compiled. Its message points at the mistake with a caret. It is
 * both a `WarcsmithError` and a `SyntaxError`.
 */
export class FilterSyntaxError extends SyntaxError implements WarcsmithError {
  override readonly name = "FilterSyntaxError";
  readonly code = "invalid-filter";
  /** The index of the mistake in the expression. */
  readonly position: number;

  constructor(expression: string, position: number, reason: string) {
    const excerptStart = Math.max(0, position - EXCERPT_RADIUS);
    const excerpt = expression.slice(excerptStart, position + EXCERPT_RADIUS).replace(/\p{Cc}/gu, " ");
    super(`${reason}\n  ${excerpt}\n  ${" ".repeat(position - excerptStart)}^`);
    this.position = position;
  }

  static {
    countAsWarcsmithError(this);
  }
}

const MAX_DEPTH = 200;
const A_STRING = 'a string in straight double quotes (")';

/** A recursive-descent parser, with one method for each rule of the grammar. */
class FilterParser {
  readonly #text: string;
  #position = 0;

  constructor(text: string) {
    this.#text = text;
  }

  parse(): Predicate {
    const predicate = this.#predicate(0);
    if (this.#peek() === ")") this.#fail("this ) closes nothing");
    if (this.#peek() !== "") this.#fail("expected && or ||");
    return predicate;
  }

  /** `a || b && c` means the same in jwarc as in other languages. `a && b || c` does not, so it is refused. */
  #predicate(depth: number): Predicate {
    const alternatives = [this.#unary(depth)];
    while (this.#take(/\|\|/y)) alternatives.push(this.#unary(depth));
    // `&&` binds tighter, so the last alternative is its first operand.
    const conjuncts = [alternatives.pop()!];
    while (this.#take(/&&/y)) conjuncts.push(this.#unary(depth));
    if (this.#text.startsWith("||", this.#position)) {
      this.#fail(
        "|| after && is ambiguous; add parentheses: (a && b) || c, or a && (b || c) as jwarc reads it",
      );
    }
    return { kind: "any", operands: [...alternatives, { kind: "all", operands: conjuncts }] };
  }

  #unary(depth: number): Predicate {
    const opening = this.#take(/(?:!\s*)?\(/y);
    if (!opening) return this.#comparison();
    if (depth === MAX_DEPTH) this.#fail(`parentheses nest deeper than the limit of ${MAX_DEPTH}`);
    const operand = this.#predicate(depth + 1);
    this.#expect(/\)/y, "expected &&, || or )");
    return opening === "(" ? operand : { kind: "not", operand };
  }

  #comparison(): Comparison {
    const field = this.#field();
    const operator = this.#expect(/[=!][=~]|[<>]=?/y, "expected ==, !=, =~, !~, <, <=, > or >=") as Operator;
    this.#skipSpace();
    const valuePosition = this.#position;
    const value = this.#value(operator);
    return { kind: "comparison", field, operator, value, valuePosition };
  }

  #field(): string {
    const field = this.#expect(
      /[\w:-]+/y,
      "expected a field, such as warc-type, :status or http:content-type",
    );
    if (field.startsWith(":") && field !== ":status") {
      this.#fail("the only field that starts with a colon is :status", this.#position - field.length);
    }
    return field;
  }

  #value(operator: Operator): string | bigint {
    if (operator.startsWith("<") || operator.startsWith(">")) return this.#integer("expected an integer");
    if (this.#peek() === '"') return this.#expect(/"[^"]*"/y, 'this string has no closing "').slice(1, -1);
    if (operator === "=~" || operator === "!~") this.#fail(`expected ${A_STRING}`);
    return this.#integer(`expected an integer, or ${A_STRING}`);
  }

  #integer(reasonIfMissing: string): bigint {
    const digits = this.#expect(/-?\d+(?![\w.:-])/y, reasonIfMissing);
    const value = BigInt(digits);
    if (value !== BigInt.asIntN(64, value)) {
      this.#fail("this integer needs more than 64 bits", this.#position - digits.length);
    }
    return value;
  }

  #skipSpace(): void {
    while (/\s/.test(this.#text.charAt(this.#position))) this.#position++;
  }

  /** Skips space, and returns the next character without consuming it. At the end it returns "". */
  #peek(): string {
    this.#skipSpace();
    return this.#text.charAt(this.#position);
  }

  /** Skips space, and consumes the next token if it matches a sticky pattern. */
  #take(pattern: RegExp): string | undefined {
    this.#skipSpace();
    pattern.lastIndex = this.#position;
    const token = pattern.exec(this.#text)?.[0];
    this.#position += token?.length ?? 0;
    return token;
  }

  #expect(pattern: RegExp, reasonIfMissing: string): string {
    return this.#take(pattern) ?? this.#fail(reasonIfMissing);
  }

  #fail(reason: string, position: number = this.#position): never {
    throw new FilterSyntaxError(this.#text, position, reason);
  }
}

/** Parses a filter expression. Throws a `FilterSyntaxError` if it is malformed. */
export function parseFilter(expression: string): Predicate {
  return new FilterParser(expression).parse();
}
