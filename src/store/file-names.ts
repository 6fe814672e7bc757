// Chooses the name that a file has in a collection, and lists names in messages.
import { basename } from "node:path";
import type { StoredFile } from "./backend.js";

/** File systems allow 255 bytes, and a name may yet get a checksum and `.json` added to it. */
const MAX_NAME_BYTES = 200;
/** A character has up to four bytes. */
const MAX_SHORTENED_CHARACTERS = MAX_NAME_BYTES / 4;
const MAX_LISTED_NAMES = 200;

/** Joins the names of files for a message. Of a very long list, the rest are only counted. */
export function listNames(names: readonly string[]): string {
  const listed = names.slice(0, MAX_LISTED_NAMES).join(", ");
  return names.length > MAX_LISTED_NAMES ? `${listed} and ${names.length - MAX_LISTED_NAMES} more` : listed;
}

/** The last part of a path or URL, made safe for any file system. It has no `#`, which marks the entry of a WACZ. */
export function safeName(label: string): string {
  const name = basename(label).replace(/[\0-\x1f\x7f-\x9f#\\:*?"<>|]|^\./g, "_");
  if (name === "") return "archive";
  if (Buffer.byteLength(name) <= MAX_NAME_BYTES) return name;
  return Array.from(name).slice(-MAX_SHORTENED_CHARACTERS).join("");
}

/** A file's own name or, if that is taken, the name with some of its checksum. The taken names are in lower case. */
export function unusedName(
  { name, sha256 }: Pick<StoredFile, "name" | "sha256">,
  takenNames: ReadonlySet<string>,
): string {
  // The digits go before the first dot, so that the extensions stay.
  const withChecksum = (digits: number): string => name.replace(/\.|$/, `-${sha256.slice(0, digits)}$&`);
  const choices = [name, withChecksum(8), withChecksum(32)];
  return choices.find((choice) => !takenNames.has(choice.toLowerCase()))!;
}
