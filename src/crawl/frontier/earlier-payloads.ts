// Reads the archives of earlier crawls, to learn which payloads a new crawl need not store again.
import type { Sources } from "../../storage/node/open.js";
import { candidateOf, captureKey, digestKey } from "../../tools/dedupe/identity.js";
import {
  type KeyedOriginal,
  type NamedOriginal,
  NamedOriginals,
  originalNamedBy,
} from "../../tools/dedupe/named-originals.js";
import { toOriginal } from "../../tools/dedupe/originals.js";
import { MethodPairer } from "../../tools/dedupe/request-methods.js";
import { withRereadable } from "../../tools/rereadable.js";
import { eachRecord } from "../../tools/sources.js";

const MIN_PAYLOAD_BYTES = 1;

/**
 * Calls `add` with each payload that some archives hold, under its SHA-256. Those are hashed again, since a stated digest
 * may be wrong. With `followsRevisits`, it then calls `add` with each that their revisits name, under the stated digest.
 */
export async function eachEarlierPayload(
  archives: Sources,
  followsRevisits: boolean,
  add: (payload: KeyedOriginal) => void,
): Promise<void> {
  const named = new NamedOriginals();
  const answersToOtherMethods = new Set<string>();
  const pairer = new MethodPairer<KeyedOriginal | NamedOriginal>((payload, answersGet) => {
    if ("revisitTime" in payload) {
      if (answersGet) named.add(payload);
    } else if (answersGet) {
      add(payload);
    } else {
      answersToOtherMethods.add(captureKey(payload.original.url, new Date(payload.original.date)));
    }
  });
  const reading = { types: ["request", "response", "revisit"], onDamage: (): void => undefined };
  await eachRecord(archives, reading, async (record) => {
    if (record.type !== "response") {
      const payload = followsRevisits ? originalNamedBy(record) : undefined;
      pairer.add(record, payload);
      return;
    }
    const candidate = await withRereadable(record, (rereadable) =>
      candidateOf(rereadable, MIN_PAYLOAD_BYTES),
    );
    pairer.add(record, candidate && { key: digestKey(candidate.sha256), original: toOriginal(candidate) });
  });
  pairer.finish();
  for (const capture of answersToOtherMethods) named.forget(capture);
  for (const payload of named.values()) add(payload);
}
