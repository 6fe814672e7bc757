// Intercepts the browser's methods and properties. Each function does nothing if its target does not exist, because
// browsers, windows and workers differ in what they have.

type NativeFunction = (this: never, ...args: never[]) => unknown;

/** Runs in place of a native function. `original` calls that function with the same `this`, or constructs it. */
type Interceptor<Owner> = (
  original: (...args: unknown[]) => unknown,
  args: unknown[],
  self: Owner,
) => unknown;

/** Wraps a method or constructor. The wrapper is a proxy, so it keeps the name and length, and still looks native. */
export function wrapMethod<Owner = unknown>(
  owner: object | undefined,
  name: string,
  intercept: Interceptor<Owner>,
): void {
  if (!owner) return;
  const method = Reflect.get(owner, name) as NativeFunction | undefined;
  if (typeof method !== "function") return;
  const handler: ProxyHandler<NativeFunction> = {
    apply(target, self: Owner, args) {
      const original = (...newArgs: unknown[]): unknown => Reflect.apply(target, self, newArgs);
      return intercept(original, args, self);
    },
    construct(target, args, subclass) {
      const original = (...newArgs: unknown[]): unknown => Reflect.construct(target, newArgs, subclass);
      return intercept(original, args, undefined as Owner) as object;
    },
  };
  Reflect.set(owner, name, new Proxy(method, handler));
}

/** Transforms the argument at `index` in every call of a method or constructor. */
export function mapArgument(
  owner: object | undefined,
  name: string,
  index: number,
  transform: (value: unknown) => unknown,
): void {
  wrapMethod(owner, name, (original, args) =>
    original(...args.map((value, position) => (position === index ? transform(value) : value))),
  );
}

interface PropertyTransforms<Owner, Value> {
  /** Transforms the value that a script reads. */
  readonly read?: ((value: Value, self: Owner) => unknown) | undefined;
  /** Transforms the value that a script assigns. */
  readonly write?: (value: unknown, self: Owner) => unknown;
}

/** Transforms the values that scripts read from an accessor property, or assign to it. */
export function mapProperty<Owner, Value = string>(
  prototype: object | undefined,
  name: string,
  { read, write }: PropertyTransforms<Owner, Value>,
): void {
  const descriptor = prototype && Object.getOwnPropertyDescriptor(prototype, name);
  if (!descriptor?.get || !descriptor.configurable) return;
  Object.defineProperty(prototype, name, {
    get(this: Owner) {
      const value = descriptor.get!.call(this) as Value;
      return read ? read(value, this) : value;
    },
    set(this: Owner, value: unknown) {
      descriptor.set?.call(this, write ? write(value, this) : value);
    },
  });
}
