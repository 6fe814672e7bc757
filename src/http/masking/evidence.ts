// What a recording has learned about its secrets from the traffic so far. It is kept in memory only.
import { detachedString } from "../../message/bytes.js";
import type { Edit } from "./edits.js";
import { KnownValues } from "./known-values.js";
import { MASK, taggedMask } from "./mask.js";
import { mentionsLogIn } from "./names.js";
import { isDistinctive, isUnusualAsField } from "./values.js";

/** An input that takes a password. Names are byte strings. */
export interface PasswordInput {
  readonly name: string;
  /** Where its form is sent, or else the page's URL. */
  readonly action: URL;
  /** Whether its form names no action, so that a script may send it to any path. */
  readonly isSentByScript: boolean;
  /** Whether its form puts its fields in the query. */
  readonly usesQuery: boolean;
  /** The names of the form's text inputs, such as the user name. */
  readonly companions: readonly string[];
}

/** Where a field was found. */
export interface FieldContext {
  /** The URL that has the field in its query, or to which the body is sent. */
  url(): URL | undefined;
  /** The origin of the page that made the request. */
  readonly pageOrigin: string | undefined;
  readonly isInBody: boolean;
  /** The start of the value of another field of the same query or body. */
  sibling(name: string): string | undefined;
}

/** All that is known of one origin's password inputs with one name. */
interface InputUses {
  readonly paths: Set<string>;
  readonly queryPaths: Set<string>;
  readonly companions: Set<string>;
  isSentByScript: boolean;
}

/** A value that a browser's password input has held. */
interface HeldPassword {
  time: number;
  /** Whether it may be only the start of a password that is being typed. */
  mayBePartial: boolean;
}

const MAX_NAMES = 200;
const MAX_ORIGINS_PER_NAME = 100;
const MAX_SET_SIZE = 50;
const MAX_TEXT_LENGTH = 300;
/** Such a value is a page number or the like, unless the rest of the log-in form is sent with it. */
const SMALL_NUMBER = /^\d{1,3}$/;
const NUMBER = /^\d+$/;
/** How long a password that a browser's input held is expected in requests, however ordinary it looks. */
const HELD_PASSWORD_MS = 60_000;
const MIN_HELD_PASSWORD_LENGTH = 4;

/** Makes an entry the newest of a map, and drops the oldest if there are too many. */
function touch<T>(map: Map<string, T>, key: string, limit: number, create: () => T): T {
  const entry = map.get(key) ?? create();
  map.delete(key);
  map.set(detachedString(key), entry);
  if (map.size > limit) map.delete(map.keys().next().value!);
  return entry;
}

function addBounded(set: Set<string>, text: string): void {
  if (text.length > MAX_TEXT_LENGTH) return;
  set.delete(text);
  set.add(detachedString(text));
  if (set.size > MAX_SET_SIZE) set.delete(set.values().next().value!);
}

/** A URL's path without parameters such as `;jsessionid=1`, which a server adds only until it gets a cookie. */
function pathOf(url: URL): string {
  return url.pathname.replace(/;[^/]*/g, "");
}

export class Evidence {
  /** Passwords are kept apart, so that a flood of tokens cannot push them out. */
  readonly passwords: KnownValues = new KnownValues(() => MASK);
  readonly tokens: KnownValues = new KnownValues(taggedMask);
  /** Whether any request so far has carried a secret. */
  hasSentSecret = false;
  readonly #inputsByName = new Map<string, Map<string, InputUses>>();
  readonly #heldPasswords = new Map<string, HeldPassword>();
  /** The passwords that are plain words or numbers, which `passwords` does not take. */
  readonly #plainPasswords = new Set<string>();
  #plainAdditions = 0;

  /** It grows whenever a value is learned. */
  get valueCount(): number {
    return this.passwords.additions + this.tokens.additions + this.#plainAdditions;
  }

  /** The edits that mask every known value in a text. */
  editsFor(text: string): Edit[] {
    return this.passwords.editsFor(text).concat(this.tokens.editsFor(text));
  }

  addInput({ name, action, isSentByScript, usesQuery, companions }: PasswordInput): void {
    if (name === "" || name.length > MAX_TEXT_LENGTH || action.origin.length > MAX_TEXT_LENGTH) return;
    const byOrigin = touch(this.#inputsByName, name, MAX_NAMES, () => new Map<string, InputUses>());
    const uses = touch<InputUses>(byOrigin, action.origin, MAX_ORIGINS_PER_NAME, () => ({
      paths: new Set(),
      queryPaths: new Set(),
      companions: new Set(),
      isSentByScript: false,
    }));
    uses.isSentByScript ||= isSentByScript;
    addBounded(uses.paths, pathOf(action));
    if (usesQuery) addBounded(uses.queryPaths, pathOf(action));
    for (const companion of companions.slice(0, MAX_SET_SIZE)) addBounded(uses.companions, companion);
  }

  /** Notes what a browser's password input holds. `replaced` is what it held before the last keystroke. */
  addHeldPassword(password: string, replaced: string): void {
    if (this.#heldPasswords.get(replaced)?.mayBePartial) {
      this.#heldPasswords.delete(replaced);
      this.passwords.delete(replaced);
    }
    if (password.length < MIN_HELD_PASSWORD_LENGTH || password.length > MAX_TEXT_LENGTH) return;
    const create = (): HeldPassword => ({ time: 0, mayBePartial: !this.passwords.has(password) });
    touch(this.#heldPasswords, password, MAX_SET_SIZE, create).time = Date.now();
    this.passwords.add(password);
  }

  /** Notes a password that a request has carried. */
  addSentPassword(password: string): void {
    const held = this.#heldPasswords.get(password);
    if (held) held.mayBePartial = false;
    this.passwords.add(password);
    if (isDistinctive(password) || !isUnusualAsField(password)) return;
    if (!this.#plainPasswords.has(password)) this.#plainAdditions++;
    addBounded(this.#plainPasswords, password);
  }

  /** Whether a field's whole value is a password that is too plain to be looked for inside other text. */
  isPlainPassword(value: string): boolean {
    return this.#plainPasswords.has(value);
  }

  /** Whether a field comes from a password input. A name such as `p` means that only where its form is sent. */
  isFromPasswordInput(name: string, value: string, fieldContext: FieldContext): boolean {
    const held = this.#heldPasswords.get(value);
    const isHeld = held !== undefined && Date.now() - held.time < HELD_PASSWORD_MS;
    if (
      isHeld &&
      (fieldContext.isInBody || isUnusualAsField(value) || mentionsLogIn(fieldContext.url()?.pathname ?? ""))
    )
      return true;

    const byOrigin = this.#inputsByName.get(name);
    const url = byOrigin && fieldContext.url();
    if (!byOrigin || !url) return false;
    const ownUses = byOrigin.get(url.origin);
    const uses = ownUses ?? byOrigin.get(fieldContext.pageOrigin ?? "");
    if (!uses) return false;
    const hasCompanion = [...uses.companions].some(
      (companion) => fieldContext.sibling(companion) !== undefined,
    );
    const isToAction = ownUses?.[fieldContext.isInBody ? "paths" : "queryPaths"].has(pathOf(url)) === true;
    if (hasCompanion && (fieldContext.isInBody || isToAction)) return true;
    if (SMALL_NUMBER.test(value)) return false;
    // In a link such as `/topic?u=7&p=48213`, a number is an id.
    const isFormPath = ownUses?.paths.has(pathOf(url)) === true || mentionsLogIn(url.pathname);
    if (!fieldContext.isInBody && NUMBER.test(value) && !isFormPath) return false;
    return hasCompanion || isToAction || (fieldContext.isInBody && ownUses?.isSentByScript === true);
  }
}
