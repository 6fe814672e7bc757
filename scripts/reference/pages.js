// Makes the pages of docs/reference/ from the built package: its type declarations, and its commands' help.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { format, resolveConfig } from "prettier";
import { exportsOf, partsOf } from "./declarations.js";

export const ROOT = resolve(import.meta.dirname, "../..");

const NOTICE = "<!-- `npm run reference` generates this page from the source. -->";

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** Each entry point's import path, the name of its page, and its exports in order of name. */
export function entryPoints() {
  return Object.entries(manifest.exports)
    .filter(([, target]) => target.types)
    .map(([subpath, { types }]) => ({
      importPath: manifest.name + subpath.slice(1),
      page: `${subpath === "." ? manifest.name : subpath.slice(2)}.md`,
      declarations: exportsOf(join(ROOT, types)).sort(byName),
    }));
}

const byName = (a, b) => a.name.localeCompare(b.name, "en");

const section = ({ name, doc, code }) => `### ${name}\n\n${doc}\n\n\`\`\`ts\n${code}\n\`\`\``;

function kindOf({ node }) {
  if (node.type === "ClassDeclaration") return "Classes";
  return /^TS(?:Interface|TypeAlias)Declaration$/.test(node.type) ? "Types" : "Functions";
}

/** `pageOf` has the page that already describes a declaration. Such a declaration gets only a link. */
function libraryPage({ importPath, page, declarations }, pageOf) {
  const own = declarations.filter((declaration) => !pageOf.has(declaration));
  const shared = declarations.filter((declaration) => pageOf.has(declaration));
  const links = shared.map((one) => `[\`${one.name}\`](${pageOf.get(one)}#${one.name.toLowerCase()})`);

  // A set also visits what is added during the loop, so this finds the parts of parts.
  const described = new Set(own);
  for (const declaration of described)
    for (const part of partsOf(declaration)) if (!pageOf.has(part)) described.add(part);
  for (const declaration of described) pageOf.set(declaration, page);

  const groups = ["Functions", "Classes", "Types"].map((title) => ({
    title,
    members: own.filter((declaration) => kindOf(declaration) === title),
  }));
  groups.push({
    title: "Types that are used above but not exported",
    members: [...described].slice(own.length).sort(byName),
  });

  const parts = [`# \`${importPath}\``, NOTICE];
  if (links.length > 0) parts.push(`These exports are described elsewhere: ${links.join(", ")}.`);
  for (const { title, members } of groups)
    if (members.length > 0) parts.push(`## ${title}`, ...members.map(section));
  return parts.join("\n\n");
}

/** The help of a command, followed by that of each of its subcommands. */
function helpSections(words) {
  const program = join(ROOT, manifest.bin.warcsmith);
  const help = execFileSync(process.execPath, [program, ...words, "--help"], { encoding: "utf8" });
  const listed = /^Commands:\n(.*?)(?:\n\n|(?![^]))/ms.exec(help)?.[1] ?? "";
  const subcommands = [...listed.matchAll(/^ {2}([a-z][\w-]*)/gm)].map(([, name]) => name);
  return [
    `## ${["warcsmith", ...words].join(" ")}\n\n\`\`\`text\n${help.trimEnd()}\n\`\`\``,
    ...subcommands.filter((name) => name !== "help").flatMap((name) => helpSections([...words, name])),
  ];
}

/** The text of each page, by its path. */
export async function referencePages() {
  const pageOf = new Map();
  const drafts = entryPoints().map((entry) => [entry.page, libraryPage(entry, pageOf)]);
  drafts.push(["commands.md", ["# Commands", NOTICE, ...helpSections([])].join("\n\n")]);
  const pages = new Map();
  for (const [name, draft] of drafts) {
    const filepath = join(ROOT, "docs/reference", name);
    pages.set(filepath, await format(draft, { ...(await resolveConfig(filepath)), filepath }));
  }
  return pages;
}
