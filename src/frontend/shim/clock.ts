import type { Realm } from "./realm.js";

/** Starts the clock at the time of capture, and makes `Math.random` give the same numbers on every visit. */
export function shimClock({ global, setup }: Realm): void {
  const RealDate = global.Date;
  const realNow = RealDate.now.bind(RealDate);
  const offset = setup.time - realNow();
  const now = (): number => realNow() + offset;
  const ShiftedDate = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, subclass) =>
      Reflect.construct(target, args.length > 0 ? args : [now()], subclass) as Date,
  });
  RealDate.now = now;
  RealDate.prototype.constructor = ShiftedDate;
  global.Date = ShiftedDate;

  // This is a 32-bit xorshift generator, seeded with the capture's second. Its state must never be zero.
  let state = (setup.time / 1000) | 1;
  global.Math.random = (): number => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}
