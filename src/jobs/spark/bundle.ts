// The archive that Spark hands to executors: warcsmith and its packages, and a user's job with what that imports.
import { createWriteStream, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { parse } from "es-module-lexer";
import { ZipFile } from "yazl";
import { builtFile } from "../../runtime/require.js";
import { shippedPath } from "./steps.js";

/** Large, and used only by the driver or by other commands. */
const NOT_NEEDED = /^(?:@duckdb\/|@photostructure\/|@peculiar\/|playwright-core$)/;
const NOT_CODE = /\.(?:map|md|d\.[cm]?ts)$/;

function packageFolder(name: string, from: string): string | undefined {
  const paths = createRequire(join(from, "index.js")).resolve.paths(`${name}/`) ?? [];
  const found = paths.map((path) => join(path, name)).find((path) => existsSync(join(path, "package.json")));
  return found && realpathSync(found);
}

class Bundle {
  readonly zip = new ZipFile();
  /** The real folder of each package, by its folder in the archive. */
  readonly #packages = new Map<string, string>();
  readonly #files = new Set<string>();

  addFile(path: string, name: string): boolean {
    if (this.#files.has(name)) return false;
    this.#files.add(name);
    this.zip.addBuffer(readFileSync(path), name, { compress: false });
    return true;
  }

  /** `scopes` are the folders of the archive in whose `node_modules` the package's user looks, the nearest first. */
  addPackage(name: string, folder: string | undefined, scopes: readonly string[], only?: string): void {
    const places = scopes.map((scope) => `${scope}node_modules/${name}`);
    const visible = places.find((place) => this.#packages.has(place));
    if (!folder || (visible && this.#packages.get(visible) === folder)) return;
    const place = places[0]!;
    this.#packages.set(place, folder);
    this.addFile(join(folder, "package.json"), `${place}/package.json`);
    this.#addFolder(join(folder, only ?? ""), only ? `${place}/${only}` : place);
    const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Record<
      string,
      object | undefined
    >;
    for (const other of Object.keys({
      ...manifest.dependencies,
      ...manifest.optionalDependencies,
      ...manifest.peerDependencies,
    }))
      if (!only || !NOT_NEEDED.test(other))
        this.addPackage(other, packageFolder(other, folder), [`${place}/`, ...scopes]);
  }

  /** Follows the imports that are written as plain strings. */
  addModule(path: string): void {
    const name = `job${shippedPath(path)}`;
    if (!this.addFile(path, name) || !/\.[cm]?[jt]s$/.test(path)) return;
    let scope = dirname(path);
    while (!existsSync(join(scope, "package.json")) && scope !== dirname(scope)) scope = dirname(scope);
    if (existsSync(join(scope, "package.json")))
      this.addFile(join(scope, "package.json"), `job${shippedPath(join(scope, "package.json"))}`);
    const text = readFileSync(path, "utf8");
    const others = [...text.matchAll(/\b(?:require|new URL)\(\s*["']([^"']+)["']/g)].map(
      (match) => match[1]!,
    );
    for (const specifier of [...parse(text)[0].flatMap((entry) => entry.specifier ?? []), ...others]) {
      const packageName = /^(?:@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/.exec(specifier)?.[0];
      if (isBuiltin(specifier) || packageName === "warcsmith") continue;
      const folder = packageName && packageFolder(packageName, dirname(path));
      if (folder) this.addPackage(packageName, folder, [`${dirname(name)}/`, ""]);
      const file = ["", ".js", ".json", "/index.js"]
        .map((end) => resolve(dirname(path), specifier + end))
        .find((one) => existsSync(one) && statSync(one).isFile());
      if (!folder && file) this.addModule(file);
    }
  }

  #addFolder(folder: string, name: string): void {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      const inner = `${name}/${entry.name}`;
      if (entry.isDirectory() && !/^(?:node_modules|\.git)$/.test(entry.name)) this.#addFolder(path, inner);
      else if (entry.isFile() && entry.name[0] !== "." && !NOT_CODE.test(entry.name))
        this.addFile(path, inner);
    }
  }
}

export async function writeBundle(path: string, modules: Iterable<string>): Promise<void> {
  const bundle = new Bundle();
  bundle.addPackage("warcsmith", realpathSync(dirname(builtFile())), [""], "dist");
  for (const module of modules) bundle.addModule(module);
  bundle.zip.end();
  await pipeline(bundle.zip.outputStream, createWriteStream(path));
}
