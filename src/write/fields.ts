// Formats `Name: value` fields, and refuses anything that could break out of its line.
import { WarcsmithError } from "../message/error.js";
import { type Flaw, quote } from "../message/problem.js";
import { CONTROL_CHARACTER, TOKEN } from "../warc/field-rules.js";
import type { FieldsInit } from "./new-record.js";

export type FieldPair = readonly [name: string, value: string];

/** A record that may not be written. The writer turns this into a `WarcError` that names the file and the offset. */
export class InvalidRecord extends WarcsmithError {
  readonly flaw: Flaw;

  constructor(flaw: Flaw) {
    super("invalid-record", flaw.detail);
    this.flaw = flaw;
  }
}

export function invalidField(detail: string): InvalidRecord {
  return new InvalidRecord({ code: "invalid-field", detail });
}

/** Converts any form of `FieldsInit` to a list of pairs. */
export function toFields(init: FieldsInit | undefined): FieldPair[] {
  if (!init) return [];
  const pairs = Symbol.iterator in init ? [...init] : Object.entries(init);
  return pairs.flatMap(([name, values]) =>
    [values ?? []].flat().map((value): FieldPair => [name, String(value)]),
  );
}

/** Whether the list has a field of this name, in any letter case. */
export function hasField(fields: readonly FieldPair[], name: string): boolean {
  return fields.some(([fieldName]) => fieldName.toLowerCase() === name.toLowerCase());
}

/** Returns `text` if it has no line break or control character. `description` names it in the error. */
export function checkSingleLine(description: string, text: string): string {
  if (CONTROL_CHARACTER.test(text))
    throw invalidField(`${description} has a line break or control character: ${quote(text)}`);
  return text;
}

/** Formats fields as `Name: value` lines. Throws `InvalidRecord` if a name or a value could start another line. */
export function fieldLines(fields: readonly FieldPair[]): string {
  let text = "";
  for (const [name, value] of fields) {
    if (!TOKEN.test(name)) throw invalidField(`${quote(name)} is not a field name`);
    text += `${name}: ${checkSingleLine(name, value)}\r\n`;
  }
  return text;
}

/** A new record id, without angle brackets. */
export function newId(): string {
  return `urn:uuid:${crypto.randomUUID()}`;
}
