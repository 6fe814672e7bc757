// The limits that keep one record from using unbounded time or memory.
import { MIB } from "./bytes.js";
import { OptionError } from "./error.js";
import type { Flaw } from "./problem.js";

/** Limits on the size of one record's parts. Going over any of them is reported with the code `limit-exceeded`. */
export interface Limits {
  /** The largest size of a WARC or HTTP header, in bytes. The default is 1 MiB, and the maximum is 8 MiB. */
  readonly headerBytes: number;
  /** The largest number of fields in one header. The default is 10,000. */
  readonly fieldCount: number;
  /** The most bytes that `bytes()` or `text()` may read into memory. The default is 256 MiB. Streaming has no limit. */
  readonly bufferedBytes: number;
  /** The most bytes that a content coding such as gzip may expand to. The default is 1 GiB. */
  readonly decodedBytes: number;
}

const DEFAULT_LIMITS: Limits = {
  headerBytes: MIB,
  fieldCount: 10_000,
  bufferedBytes: 256 * MIB,
  decodedBytes: 1024 * MIB,
};

const MAX_HEADER_BYTES = 8 * MIB;

/** Checks the caller's limits, and fills in the defaults for the others. */
export function resolveLimits(overrides: Partial<Limits> = {}): Limits {
  const limits = { ...DEFAULT_LIMITS };
  for (const name of Object.keys(limits) as (keyof Limits)[]) {
    limits[name] = overrides[name] ?? limits[name];
    const isPositive = limits[name] > 0;
    if (!isPositive) throw new OptionError(`limits.${name} must be a positive number`);
  }
  if (limits.headerBytes > MAX_HEADER_BYTES) throw new OptionError("limits.headerBytes can be 8 MiB at most");
  return limits;
}

/** Makes the flaw for going over a limit. `subject` says what is too large, such as "the body's size". */
export function overLimit(subject: string, name: keyof Limits, limits: Limits): Flaw {
  return {
    code: "limit-exceeded",
    detail: `${subject} is over the limit of ${limits[name]} (limits.${name})`,
  };
}
