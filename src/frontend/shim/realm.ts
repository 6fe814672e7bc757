import type { ShimSetup } from "../../replay/client-setup.js";
import { type Addresses, addressesOf, parseUrl } from "../../replay/rewrite/addresses.js";

export type Global = Window & typeof globalThis;
type Method = (this: never, ...args: never[]) => unknown;

/** A window or a worker that the shim is installed in. */
export class Realm {
  readonly global: Global;
  readonly setup: ShimSetup;
  readonly addresses: Addresses;
  /** Whether each site has its own origin, so that `location` agrees with a page's own URLs. */
  readonly hasSites: boolean;

  constructor(global: Global, setup: ShimSetup) {
    this.global = global;
    this.setup = setup;
    this.addresses = addressesOf(setup.layout);
    this.hasSites = "root" in setup.layout;
  }

  /** The archived URL that references are relative to. */
  get base(): string {
    const address = this.global.document?.baseURI ?? this.global.location.href;
    return this.addresses.toArchived(address.replace(/^blob:/, "").replace("wkr_/", "mp_/")) ?? address;
  }

  get shimUrl(): string {
    const timestamp = new Date(this.setup.time).toISOString().replace(/\D/g, "").slice(0, 14);
    return this.addresses.own(`shim-${timestamp}.js`);
  }

  /** What a URL that a script made has to be. */
  readonly rewrite = (url: unknown): string => this.addresses.rewrite(String(url), this.base);

  /** What a script expects to read. Routers compare a page's own URLs with `location`, so those stay as they are. */
  readonly reveal = (address: string): string =>
    this.hasSites && parseUrl(address)?.origin === this.global.origin
      ? address
      : (this.addresses.toArchived(address) ?? address);
}

/** Replaces a method, if it exists. A proxy keeps its name, its length and the text that says it is native. */
export function around<Owner = unknown>(
  owner: object | undefined,
  name: string,
  call: (original: (...args: unknown[]) => unknown, args: unknown[], self: Owner) => unknown,
): void {
  const method = owner && (Reflect.get(owner, name) as Method | undefined);
  if (typeof method !== "function") return;
  const handler: ProxyHandler<Method> = {
    apply: (target, self: Owner, args) => call((...given) => Reflect.apply(target, self, given), args, self),
    construct: (target, args, subclass) =>
      call((...given) => Reflect.construct(target, given, subclass), args, undefined as Owner) as object,
  };
  Reflect.set(owner!, name, new Proxy(method, handler));
}

/** Changes one argument of a method or a constructor. */
export function mapArgument(
  owner: object | undefined,
  name: string,
  index: number,
  map: (value: unknown) => unknown,
): void {
  around(owner, name, (original, args) =>
    original(...args.map((value, i) => (i === index ? map(value) : value))),
  );
}

/** Changes what goes into a property and what comes out, if it exists. */
export function mapProperty<Owner, Value = string>(
  prototype: object | undefined,
  name: string,
  {
    read,
    write,
  }: { read?: (value: Value, self: Owner) => unknown; write?: (value: unknown, self: Owner) => unknown },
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
