// Types for the dependencies that ship none. Only what warcsmith uses is declared.

declare module "html-encoding-sniffer" {
  interface SniffOptions {
    xml?: boolean;
    transportLayerEncodingLabel?: string | undefined;
    defaultEncoding?: string;
  }
  export default function sniff(bytes: Uint8Array, options?: SniffOptions): string;
}

declare module "punycode.js" {
  const punycode: { encode(label: string): string };
  export default punycode;
}

declare module "parse-srcset" {
  export default function parseSrcset(value: string): { url: string }[];
}

declare module "proxy-from-env" {
  export function getProxyForUrl(url: string): string;
}

declare module "zstd-codec/lib/zstd-codec-binding-wasm.js" {
  /** Starts an Emscripten instance, and adds its exports to `module`. */
  export default function instantiate(module: { onRuntimeInitialized(): void }): void;
}
