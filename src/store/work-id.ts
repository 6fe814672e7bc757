// Recognises a command that is run again, so that it can finish what a killed run of it began.
import { hash } from "node:crypto";
import { absoluteLocation } from "../storage/node/files.js";
import type { WarcSource } from "../storage/node/open.js";

const ID_DIGITS = 16;

/** An id that is the same whenever the same action is applied to the same files, in any order. */
export function workIdOf(action: "ingest" | "drop" | "reindex", files: readonly WarcSource[] = []): string {
  const locations = files.map((file) =>
    typeof file === "string" || file instanceof URL ? absoluteLocation(file.toString()) : "stream",
  );
  return hash("sha256", JSON.stringify([action, locations.sort()])).slice(0, ID_DIGITS);
}
