// Recognises crawler traps: URLs that look like part of an endless space.

export const MAX_URL_LENGTH = 4096;
/** How deep assets may refer to further assets. */
export const MAX_ASSET_NESTING = 30;
/** A run of path segments may occur this many times in a row, and any one segment twice as often in all. */
const MAX_REPEATS = 3;
/** Tile servers and hashed folders repeat short numbers, so those get a higher limit. */
const MAX_NUMBER_REPEATS = 4 * MAX_REPEATS;

/** The kind of trap that a URL looks like, if any. */
export function trapIn(url: URL): "url-too-long" | "path-repeats" | undefined {
  if (url.href.length > MAX_URL_LENGTH) return "url-too-long";
  const segments = url.pathname.split("/").slice(1);
  if (segments.length <= MAX_REPEATS) return undefined;
  return hasFrequentSegment(segments) || hasRepeatingRun(segments) ? "path-repeats" : undefined;
}

function allowedRepeats(segment: string): number {
  const isShortNumber = /^[\da-f]{1,2}$/.test(segment) && /\d/.test(segment);
  return isShortNumber ? MAX_NUMBER_REPEATS : MAX_REPEATS;
}

function hasFrequentSegment(segments: readonly string[]): boolean {
  const counts = new Map<string, number>();
  for (const segment of segments) counts.set(segment, (counts.get(segment) ?? 0) + 1);
  return [...counts].some(([segment, count]) => count > 2 * allowedRepeats(segment));
}

/** Whether some run of segments follows itself too often, as in `/a/b/a/b/a/b/a/b`. */
function hasRepeatingRun(segments: readonly string[]): boolean {
  for (let runLength = 1; runLength * (MAX_REPEATS + 1) <= segments.length; runLength++) {
    let matchesInARow = 0;
    for (let index = runLength; index < segments.length; index++) {
      const segment = segments[index]!;
      matchesInARow = segment === segments[index - runLength] ? matchesInARow + 1 : 0;
      if (matchesInARow >= runLength * allowedRepeats(segment)) return true;
    }
  }
  return false;
}
