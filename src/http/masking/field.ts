// What the parsers of this folder find.
import type { Encoding } from "./edits.js";

/** A value in a URL or a body. */
export interface Field {
  /** Its own name, and then any others that describe it, such as `password` in `{"name": "password", "value": …}`. */
  readonly names: readonly string[];
  /** Where the value is written, without any quotes. */
  readonly start: number;
  readonly end: number;
  readonly encoding?: Encoding | undefined;
  /** A mask in place of a number needs quotes, and a script is searched like JSON. */
  readonly syntax?: "number" | "script" | undefined;
}

/** Matches the keys and attributes whose value is the name of a neighbouring value. */
export const LABEL_NAME = /^(?:name|key|field|id|type|property)$/i;
/** Matches the name of that neighbour. */
export const VALUE_NAME = /^(?:value|val|values|content|string)$/i;
/** How many labels one value can have. */
export const MAX_LABELS = 4;
/** Objects and elements that are nested more deeply share one set of names, which bounds the memory. */
export const MAX_DEPTH = 200;
