// Reads the package's published type declarations, which the compiler wrote with their doc comments.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseSync } from "rolldown/utils";

const modules = new Map();

/** The text of the doc comment that ends right before a statement. */
function docBefore(statement, text, comments) {
  const comment = comments.findLast(({ end }) => end <= statement.start);
  if (!comment?.value.startsWith("*") || text.slice(comment.end, statement.start).trim() !== "") return "";
  return comment.value.replace(/^[ \t]*\*(?: |$)/gm, "").trim();
}

/** One `.d.ts` file: what it declares, and the names that it takes from other files. */
function moduleAt(path) {
  if (modules.has(path)) return modules.get(path);
  const text = readFileSync(path, "utf8");
  const { program, comments } = parseSync(path, text);
  const module = { declared: new Map(), borrowed: new Map(), exported: new Set(), exportedModules: [] };
  modules.set(path, module);

  for (const statement of program.body) {
    const specifier = statement.source?.value;
    if (specifier?.startsWith(".")) {
      const from = join(dirname(path), specifier.replace(/\.js$/, ".d.ts"));
      if (statement.type === "ExportAllDeclaration") module.exportedModules.push(from);
      for (const { imported, local, exported } of statement.specifiers ?? []) {
        module.borrowed.set((exported ?? local).name, { from, name: (imported ?? local).name });
        if (exported) module.exported.add(exported.name);
      }
      continue;
    }
    const node = statement.declaration ?? statement;
    const name = (node.id ?? node.declarations?.[0].id)?.name;
    if (name === undefined) continue;
    if (statement.declaration) module.exported.add(name);
    const code = text
      .slice(node.start, node.end)
      .replace(/^declare /, "")
      .replace(/^\s*#private;\n/m, "");
    // The overloads of a function are several statements.
    const earlier = module.declared.get(name);
    if (earlier) earlier.code += `\n${code}`;
    else module.declared.set(name, { name, path, node, code, doc: docBefore(statement, text, comments) });
  }
  return module;
}

/** The declaration that a name means in a file, if the package has it. */
function declarationOf(name, path) {
  const { declared, borrowed } = moduleAt(path);
  const source = borrowed.get(name);
  return declared.get(name) ?? (source && declarationOf(source.name, source.from));
}

/** Every export of an entry point, as `{ name, node, code, doc }`. */
export function exportsOf(path) {
  const { exported, exportedModules } = moduleAt(path);
  const own = [...exported].map((name) => declarationOf(name, path));
  return [...own, ...exportedModules.flatMap(exportsOf)];
}

/** The declarations whose members this one inherits, or of which it is made. */
export function partsOf({ node, path, code }) {
  const isAlias = node.type === "TSTypeAliasDeclaration" || node.type === "VariableDeclaration";
  const head =
    isAlias || node.type === "TSDeclareFunction" ? code : code.slice(0, node.body.start - node.start);
  const names = head.replace(/\/\*.*?\*\//gs, "").match(/\b[A-Z]\w+/g) ?? [];
  return names.flatMap((name) => declarationOf(name, path) ?? []);
}
