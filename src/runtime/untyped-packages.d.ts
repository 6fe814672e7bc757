declare module "html-encoding-sniffer" {
  interface Options {
    xml?: boolean;
    transportLayerEncodingLabel?: string | undefined;
    defaultEncoding?: string;
  }
  export default function sniff(bytes: Uint8Array, options?: Options): string;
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
