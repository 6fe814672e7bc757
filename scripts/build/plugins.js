// The rolldown plugins that scripts/build.js uses.
import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";

/**
 * The CommonJS packages that reading and writing need, and that stop working when a user's bundler includes them: they
 * require built-in modules, which an ES module bundle cannot do, or they read files from their own folder. The library
 * includes copies that `inlinedCommonJs` has adapted. They are in chunks of their own, which load on first use.
 */
export const INLINED_PACKAGES = [
  "@bokuweb/zstd-wasm",
  "zstd-codec",
  "xz-decompress",
  "yauzl",
  "pend",
  "yazl",
  "buffer-crc32",
];

const WASM_FILE_READ = "yield readFile(resolve(__dirname, './zstd.wasm'))";

/** Makes the inlined packages independent of `require`, `__dirname` and their own files. */
export const inlinedCommonJs = {
  name: "inlined-commonjs",
  transform: {
    filter: { id: /node_modules/ },
    handler(code, id) {
      let adapted = code;
      if (code.includes(WASM_FILE_READ)) {
        const wasm = readFileSync(join(dirname(id), "zstd.wasm"), "base64");
        adapted = code.replace(WASM_FILE_READ, `Buffer.from("${wasm}", "base64")`);
      }
      return adapted
        .replace(/\brequire\(["']([\w/:]+)["']\)/g, (call, name) =>
          isBuiltin(name) ? `process.getBuiltinModule("${name}")` : call,
        )
        .replace(/\b__dirname\b/g, '"."');
    },
  },
};

/** Importing node:fs as an ES module also loads everything that it offers lazily, streams included. This avoids that. */
export const lightFs = {
  name: "light-fs",
  renderChunk: (code) =>
    code.replace(
      /^import (\{.*\}) from "node:fs";/m,
      (_, names) => `const ${names.replaceAll(" as ", ": ")} = process.getBuiltinModule("node:fs");`,
    ),
};

const EMPTY_MODULE = "\0unused";

/** commander loads node:child_process, which is slow, only to run subcommands as other programs. warcsmith has none. */
export const commanderWithoutChildProcess = {
  name: "commander-without-child-process",
  resolveId(id, importer) {
    if (id !== "node:child_process") return null;
    return importer.includes("commander") ? EMPTY_MODULE : { id, external: true };
  },
  load: (id) => (id === EMPTY_MODULE ? "module.exports = {};" : null),
};

/** Escapes everything but ASCII, because the replay shim runs in pages of any encoding. */
export const asciiOnly = {
  name: "ascii-only",
  generateBundle(_, bundle) {
    const escape = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
    for (const chunk of Object.values(bundle)) chunk.code = chunk.code.replace(/[^\0-\x7f]/g, escape);
  },
};
