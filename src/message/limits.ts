import { MIB } from "./bytes.js";
import type { Flaw } from "./problem.js";
import { OptionError } from "./error.js";

/** Bounds on what one record may cost. Each one refuses with the code `limit-exceeded`. */
export interface Limits {
  /** Bytes in one WARC or HTTP header. 1 MiB by default, 8 MiB at most. */
  readonly headerBytes: number;
  /** Fields in one header. 10,000 by default. */
  readonly fieldCount: number;
  /** Bytes that `bytes()` or `text()` may gather. 256 MiB by default. Streaming has no such limit. */
  readonly bufferedBytes: number;
  /** Bytes that a content coding may expand to. 1 GiB by default. */
  readonly decodedBytes: number;
}

const DEFAULT_LIMITS: Limits = {
  headerBytes: MIB,
  fieldCount: 10_000,
  bufferedBytes: 256 * MIB,
  decodedBytes: 1024 * MIB,
};

export function resolveLimits(given: Partial<Limits> = {}): Limits {
  const limits = { ...DEFAULT_LIMITS };
  for (const name of Object.keys(limits) as (keyof Limits)[]) {
    limits[name] = given[name] ?? limits[name];
    if (!(limits[name] > 0)) throw new OptionError(`limits.${name} must be a positive number`);
  }
  if (limits.headerBytes > 8 * MIB) throw new OptionError("limits.headerBytes can be 8 MiB at most");
  return limits;
}

export function overLimit(what: string, name: keyof Limits, limits: Limits): Flaw {
  return { code: "limit-exceeded", detail: `${what} is over the limit of ${limits[name]} (limits.${name})` };
}
