import { countAsWarcsmithError, type WarcsmithError } from "../message/error.js";
/*
 * jwarc's filter language:
 *
 *   predicate  = unary { ("&&" | "||") unary }
 *   unary      = comparison | "(" predicate ")" | "!(" predicate ")"
 *   comparison = field ("==" | "!=") (string | integer) | field ("=~" | "!~") string | field ("<" | "<=" | ">" | ">=") integer
 */

export type Operator = "==" | "!=" | "=~" | "!~" | "<" | "<=" | ">" | ">=";

export interface Comparison {
  readonly kind: "comparison";
  readonly field: string;
  readonly operator: Operator;
  readonly value: string | bigint;
  /** Where the value starts in the expression. */
  readonly at: number;
}

export type Predicate =
  | Comparison
  | { readonly kind: "not"; readonly operand: Predicate }
  | { readonly kind: "all" | "any"; readonly operands: readonly Predicate[] };

/** A filter that cannot be compiled. The message shows the place with a caret. */
export class FilterSyntaxError extends SyntaxError implements WarcsmithError {
  override readonly name = "FilterSyntaxError";
  readonly code = "invalid-filter";
  /** The index in the expression. */
  readonly position: number;

  constructor(expression: string, position: number, reason: string) {
    const from = Math.max(0, position - 60);
    const shown = expression.slice(from, position + 60).replace(/\p{Cc}/gu, " ");
    super(`${reason}\n  ${shown}\n  ${" ".repeat(position - from)}^`);
    this.position = position;
  }

  static {
    countAsWarcsmithError(this);
  }
}

const MAX_DEPTH = 200;

class Parser {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  whole(): Predicate {
    const predicate = this.#predicate(0);
    if (this.#peek() === ")") this.#fail("this ) closes nothing");
    if (this.#peek() !== "") this.#fail("expected && or ||");
    return predicate;
  }

  /** `a || b && c` means the same in jwarc as everywhere else, but `a && b || c` does not. */
  #predicate(depth: number): Predicate {
    const any = [this.#unary(depth)];
    while (this.#take(/\|\|/y)) any.push(this.#unary(depth));
    const all = [any.pop()!];
    while (this.#take(/&&/y)) all.push(this.#unary(depth));
    if (this.#text.startsWith("||", this.#at)) {
      this.#fail(
        "|| after && is ambiguous; add parentheses: (a && b) || c, or a && (b || c) as jwarc reads it",
      );
    }
    return { kind: "any", operands: [...any, { kind: "all", operands: all }] };
  }

  #unary(depth: number): Predicate {
    const opening = this.#take(/(?:!\s*)?\(/y);
    if (!opening) return this.#comparison();
    if (depth === MAX_DEPTH) this.#fail(`parentheses nest deeper than the limit of ${MAX_DEPTH}`);
    const operand = this.#predicate(depth + 1);
    if (!this.#take(/\)/y)) this.#fail("expected &&, || or )");
    return opening === "(" ? operand : { kind: "not", operand };
  }

  #comparison(): Comparison {
    const field =
      this.#take(/[\w:-]+/y) ??
      this.#fail("expected a field, such as warc-type, :status or http:content-type");
    if (field.startsWith(":") && field !== ":status") {
      this.#at -= field.length;
      this.#fail("the only field that starts with a colon is :status");
    }
    const operator =
      (this.#take(/[=!][=~]|[<>]=?/y) as Operator | undefined) ??
      this.#fail("expected ==, !=, =~, !~, <, <=, > or >=");
    const first = this.#peek();
    const at = this.#at;
    if (first === '"' && !/[<>]/.test(operator)) {
      const quoted = this.#take(/"[^"]*"/y) ?? this.#fail('this string has no closing "');
      return { kind: "comparison", field, operator, value: quoted.slice(1, -1), at };
    }
    const digits = operator.endsWith("~") ? undefined : this.#take(/-?\d+(?![\w.:-])/y);
    if (digits === undefined) {
      const string = 'a string in straight double quotes (")';
      this.#fail(
        `expected ${operator.endsWith("~") ? string : /[<>]/.test(operator) ? "an integer" : `an integer, or ${string}`}`,
      );
    }
    const value = BigInt(digits);
    if (value !== BigInt.asIntN(64, value))
      throw new FilterSyntaxError(this.#text, at, "this integer needs more than 64 bits");
    return { kind: "comparison", field, operator, value, at };
  }

  /** The next character that is not space. */
  #peek(): string {
    while (/\s/.test(this.#text.charAt(this.#at))) this.#at++;
    return this.#text.charAt(this.#at);
  }

  #take(pattern: RegExp): string | undefined {
    this.#peek();
    pattern.lastIndex = this.#at;
    const token = pattern.exec(this.#text)?.[0];
    this.#at += token?.length ?? 0;
    return token;
  }

  #fail(reason: string): never {
    throw new FilterSyntaxError(this.#text, this.#at, reason);
  }
}

export function parseFilter(expression: string): Predicate {
  return new Parser(expression).whole();
}
