// The ZIP file that Spark sends to every executor. It has warcsmith and its dependencies under `node_modules`, and a
// user's job, with everything that the job imports, under `job`.
import { createWriteStream, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { parse } from "es-module-lexer";
import { ZipFile } from "yazl";
import { builtFile } from "../../runtime/require.js";
import { shippedPath } from "./steps.js";

/** These dependencies of warcsmith are large, and only the driver or other commands use them. */
const DRIVER_ONLY_PACKAGES =
  /^(?:@aws-sdk\/|@smithy\/|@duckdb\/|@photostructure\/|@peculiar\/|playwright-core$)/;
const SKIPPED_FILES = /^\.|\.(?:map|md|d\.[cm]?ts)$/;
const SKIPPED_FOLDERS = new Set(["node_modules", ".git"]);
/** The start of an import specifier that names a package, such as `@scope/name`. */
const PACKAGE_NAME = /^(?:@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/;
/** What `require` may add to a specifier to find its file. */
const IMPLIED_ENDINGS = ["", ".js", ".json", "/index.js"];

type PackageManifest = Partial<Record<"dependencies" | "optionalDependencies" | "peerDependencies", object>>;

/** Where the bundle has the certificates to trust for S3. */
export const CA_BUNDLE_ENTRY = "s3-ca.pem";

/** Writes the bundle to `path`. `userModules` are the absolute paths of users' jobs, and `ca` is in PEM form. */
export async function writeBundle(
  path: string,
  userModules: Iterable<string>,
  ca: string | undefined,
): Promise<void> {
  const bundle = new ExecutorBundle();
  if (ca !== undefined) bundle.zip.addBuffer(Buffer.from(ca), CA_BUNDLE_ENTRY);
  bundle.addWarcsmith();
  for (const module of userModules) bundle.addModule(module);
  bundle.zip.end();
  await pipeline(bundle.zip.outputStream, createWriteStream(path));
}

/** In this class, a `path` or a `folder` is on this machine, and an `entry` is a path inside the ZIP file. */
class ExecutorBundle {
  readonly zip = new ZipFile();
  /** The folder of each package that has been added, by its entry. */
  readonly #packageFolders = new Map<string, string>();
  readonly #fileEntries = new Set<string>();

  addWarcsmith(): void {
    const folder = realpathSync(dirname(builtFile()));
    const entry = "node_modules/warcsmith";
    this.#packageFolders.set(entry, folder);
    this.#addFile(join(folder, "package.json"), `${entry}/package.json`);
    this.#addFolder(join(folder, "dist"), `${entry}/dist`);
    for (const name of dependenciesOf(folder)) {
      if (!DRIVER_ONLY_PACKAGES.test(name))
        this.#addPackage(name, findPackage(name, folder), [`${entry}/`, ""]);
    }
  }

  /** Adds a user's file and whatever it imports. Only imports that are written as plain strings can be followed. */
  addModule(path: string): void {
    const entry = jobEntry(path);
    if (this.#fileEntries.has(entry)) return;
    this.#addFile(path, entry);
    if (!/\.[cm]?[jt]s$/.test(path)) return;
    // The nearest package.json says whether the file is an ES module.
    const manifestPath = nearestManifest(dirname(path));
    if (manifestPath) this.#addFile(manifestPath, jobEntry(manifestPath));
    for (const specifier of specifiersIn(readFileSync(path, "utf8"))) this.#addImport(specifier, path);
  }

  #addImport(specifier: string, importerPath: string): void {
    const packageName = PACKAGE_NAME.exec(specifier)?.[0];
    if (isBuiltin(specifier) || packageName === "warcsmith") return;
    const packageFolder = packageName && findPackage(packageName, dirname(importerPath));
    if (packageFolder) {
      this.#addPackage(packageName, packageFolder, [`${dirname(jobEntry(importerPath))}/`, ""]);
      return;
    }
    const candidates = IMPLIED_ENDINGS.map((ending) => resolve(dirname(importerPath), specifier + ending));
    const path = candidates.find((candidate) => existsSync(candidate) && statSync(candidate).isFile());
    if (path) this.addModule(path);
  }

  /**
   * Adds a package and its dependencies, unless it is not installed or its importer can already find it. `scopes` are
   * the entries in whose `node_modules` the importer looks, the nearest first.
   */
  #addPackage(name: string, folder: string | undefined, scopes: readonly string[]): void {
    if (!folder) return;
    const candidates = scopes.map((scope) => `${scope}node_modules/${name}`);
    const visibleEntry = candidates.find((candidate) => this.#packageFolders.has(candidate));
    if (visibleEntry && this.#packageFolders.get(visibleEntry) === folder) return;
    const entry = candidates[0]!;
    this.#packageFolders.set(entry, folder);
    this.#addFile(join(folder, "package.json"), `${entry}/package.json`);
    this.#addFolder(folder, entry);
    for (const dependency of dependenciesOf(folder))
      this.#addPackage(dependency, findPackage(dependency, folder), [`${entry}/`, ...scopes]);
  }

  #addFolder(folder: string, entry: string): void {
    for (const child of readdirSync(folder, { withFileTypes: true })) {
      const childPath = join(folder, child.name);
      const childEntry = `${entry}/${child.name}`;
      if (child.isDirectory() && !SKIPPED_FOLDERS.has(child.name)) this.#addFolder(childPath, childEntry);
      else if (child.isFile() && !SKIPPED_FILES.test(child.name)) this.#addFile(childPath, childEntry);
    }
  }

  #addFile(path: string, entry: string): void {
    if (this.#fileEntries.has(entry)) return;
    this.#fileEntries.add(entry);
    this.zip.addBuffer(readFileSync(path), entry, { compress: false });
  }
}

function jobEntry(path: string): string {
  return `job${shippedPath(path)}`;
}

/** Returns the real folder of the package that a module in `importerFolder` gets by this name. */
function findPackage(name: string, importerFolder: string): string | undefined {
  // The slash keeps a package such as `punycode` from being taken for Node's module of that name.
  const searchFolders = createRequire(join(importerFolder, "index.js")).resolve.paths(`${name}/`) ?? [];
  const candidates = searchFolders.map((searchFolder) => join(searchFolder, name));
  const folder = candidates.find((candidate) => existsSync(join(candidate, "package.json")));
  return folder && realpathSync(folder);
}

function dependenciesOf(packageFolder: string): string[] {
  const manifest = JSON.parse(readFileSync(join(packageFolder, "package.json"), "utf8")) as PackageManifest;
  return Object.keys({
    ...manifest.dependencies,
    ...manifest.optionalDependencies,
    ...manifest.peerDependencies,
  });
}

function nearestManifest(folder: string): string | undefined {
  const path = join(folder, "package.json");
  if (existsSync(path)) return path;
  const parent = dirname(folder);
  return parent === folder ? undefined : nearestManifest(parent);
}

/** Returns the strings that a module passes to `import`, `require` and `new URL`. */
function specifiersIn(code: string): string[] {
  const [imports] = parse(code);
  const calls = [...code.matchAll(/\b(?:require|new URL)\(\s*["']([^"']+)["']/g)];
  return [...imports.flatMap(({ specifier }) => specifier ?? []), ...calls.map((call) => call[1]!)];
}
