// While a draft was at work, another process may have added the same content, taken a name, or moved or dropped a file.
import { freeName } from "../checksum.js";
import type { Entry, Manifest } from "./manifest.js";

export interface Rebased {
  readonly files: Entry[];
  readonly removals: number;
  /** The runs that have to be written anew, since they have captures or places that no longer hold. */
  readonly thinned: Set<string>;
  /** What the draft called each of its files, by the name that it gets. */
  readonly ownNames: Map<string, string>;
}

const isSamePlace = (a: Entry, b: Entry): boolean =>
  a.object === b.object && a.path === b.path && a.stamp === b.stamp;

/** A copy is never given up for a place outside the store, since whoever made it may have deleted the original. */
function placed(theirs: Entry, own: Entry, old: Entry | undefined): Entry {
  const isMoved = !old || !isSamePlace(theirs, old);
  const keepsTheirs = (old && isSamePlace(own, old)) || (isMoved && (theirs.object ?? !own.object));
  return keepsTheirs ? theirs : { ...own, name: theirs.name, index: theirs.index };
}

/** Applies to the latest ledger what a draft changed: it turned `before` into `after`. */
export function rebased(
  latest: Manifest,
  before: ReadonlyMap<string, Entry>,
  after: ReadonlyMap<string, Entry>,
): Rebased {
  const thinned = new Set<string>();
  const ownNames = new Map<string, string>();
  const added = new Map(
    [...after.values()]
      .filter((own) => before.get(own.name)?.sha256 !== own.sha256)
      .map((own) => [own.sha256, own]),
  );
  const changed = (theirs: Entry): Entry | undefined => {
    const old = before.get(theirs.name);
    const own = after.get(theirs.name);
    const twin = added.get(theirs.sha256);
    if (twin) return placed(theirs, twin, undefined);
    if (old?.sha256 !== theirs.sha256 || old === own) return theirs;
    if (own?.sha256 !== theirs.sha256) return undefined;
    ownNames.set(own.name, own.name);
    return {
      ...placed(theirs, own, old),
      index: own.index && own.index === old.index ? theirs.index : own.index,
    };
  };
  const files = latest.files.flatMap((theirs) => {
    const file = changed(theirs);
    const isSame =
      file && file.index === theirs.index && file.path === theirs.path && file.object === theirs.object;
    if (theirs.index && !isSame) thinned.add(theirs.index.run);
    return file ?? [];
  });
  const removals = latest.removals + latest.files.length - files.length;
  const contents = new Set(files.flatMap(({ sha256, convertedFrom }) => [sha256, convertedFrom ?? sha256]));
  const names = new Set(files.map(({ name }) => name.toLowerCase()));
  for (const own of added.values()) {
    if (contents.has(own.sha256) || contents.has(own.convertedFrom ?? own.sha256)) continue;
    const name = freeName(own, names);
    names.add(name.toLowerCase());
    ownNames.set(name, own.name);
    files.push({ ...own, name });
  }
  return { files, removals, thinned, ownNames };
}
