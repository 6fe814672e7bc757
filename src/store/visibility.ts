// Who is reading a collection, and which of its captures they may see.
import type { Capture } from "./capture.js";

/** The person or program on whose behalf a collection is read. */
export interface ReaderIdentity {
  /** Whether this reader may see a capture of the named collection. A reader without it sees every capture. */
  readonly maySee?: ((capture: Capture, collectionName: string) => boolean) | undefined;
}

/** The owner of the store, who sees every capture. */
export const OWNER: ReaderIdentity = {};

export type VisibilityTest = (capture: Capture) => boolean;

/**
 * The one place that decides whether a capture is visible. `CollectionView` applies the test to everything that it
 * returns. The result is `undefined` if the reader sees every capture, so that the view can skip all filtering.
 */
export function visibilityTest(reader: ReaderIdentity, collectionName: string): VisibilityTest | undefined {
  const { maySee } = reader;
  return maySee && ((capture) => maySee(capture, collectionName));
}
