import type { Realm } from "./realm.js";

/** The clock starts at the time of capture, and random numbers are the same at each visit. */
export function shimClock({ global, setup }: Realm): void {
  const RealDate = global.Date;
  const realNow = RealDate.now.bind(RealDate);
  const shift = setup.time - realNow();
  const now = (): number => realNow() + shift;
  RealDate.now = now;
  global.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, subclass) =>
      Reflect.construct(target, args.length > 0 ? args : [now()], subclass) as Date,
  });

  // A 32-bit xorshift generator.
  let state = (setup.time / 1000) | 1;
  global.Math.random = (): number => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}
