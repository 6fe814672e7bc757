// What a row of the route table is, and how a request is matched against the rows.
import type { CollectionContext, PathParameters, RequestContext } from "./context.js";

/**
 * One row of the route table. In `path`:
 *
 * - `{name}` matches one path segment, or the pattern that `PARAMETER_PATTERNS` has for that name.
 * - `{name...}` matches the rest of the request's target, including its query.
 * - A question mark before the closing brace makes the part optional.
 *
 * A trailing slash and a query are always allowed.
 */
export type Route = {
  /** `GET` includes HEAD. Replay's routes take `ANY` method, because archived requests had them all. */
  readonly method: "GET" | "POST" | "PUT" | "DELETE" | "ANY";
  readonly path: string;
  /** Whether errors are sent as JSON. By default they are plain text. */
  readonly hasJsonErrors?: boolean;
  /** Whether the handler may read much of the index. It then takes turns with others, so that replay is not delayed. */
  readonly takesTurns?: boolean;
} & (
  | {
      readonly permission: "none" | "list";
      readonly handler: (context: RequestContext) => Promise<void> | void;
    }
  | { readonly permission: "read"; readonly handler: (context: CollectionContext) => Promise<void> | void }
);

export interface PathMatch {
  /** The rows that have the matching path, one for each method. */
  readonly routes: readonly Route[];
  readonly parameters: PathParameters;
}

const PARAMETER_PATTERNS: Record<string, string> = {
  // The server's own paths start with an underscore, which no collection's name does.
  collection: "[^/?_][^/?]*",
  // Some archives write timestamps with milliseconds.
  timestamp: String.raw`\d{1,17}`,
  modifier: "[a-z]{2,4}_",
};
const SEGMENT = "[^/?]+";
const PARAMETER_OR_SPECIAL_CHARACTER = /\{(\w+)(\.\.\.)?(\?)?\}|[.*]/g;

function compilePath(path: string): RegExp {
  const source = path
    .replace(/\/$/, "")
    .replace(PARAMETER_OR_SPECIAL_CHARACTER, (text, name?: string, ellipsis?: string, optional?: string) => {
      if (name === undefined) return `\\${text}`;
      const pattern = ellipsis ? ".+" : (PARAMETER_PATTERNS[name] ?? SEGMENT);
      return `(?<${name}>${pattern})${optional ?? ""}`;
    });
  return new RegExp(String.raw`^${source}/?(?:\?.*)?$`, "s");
}

/** Returns a function that finds the first path of the rows that matches a request's target. */
export function pathMatcher(routes: readonly Route[]): (target: string) => PathMatch | undefined {
  const paths = [...new Set(routes.map(({ path }) => path))].map((path) => ({
    pattern: compilePath(path),
    routes: routes.filter((route) => route.path === path),
  }));
  return (target) => {
    for (const path of paths) {
      const match = path.pattern.exec(target);
      if (match) return { routes: path.routes, parameters: match.groups ?? {} };
    }
    return undefined;
  };
}

/** The request methods that a row stands for. */
export function methodsOf(route: Route): string[] {
  return route.method === "GET" ? ["GET", "HEAD"] : [route.method];
}

export function acceptsMethod(route: Route, method: string): boolean {
  return route.method === "ANY" || methodsOf(route).includes(method);
}
