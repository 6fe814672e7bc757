// The project's own lint rules, as a plugin for oxlint. `.oxlintrc.json` says where each one applies.
import { readFileSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";

const ROOT = resolve(import.meta.dirname, "..");

/** The folders of `src/` from the top layer down. They come from the manual's table, so the two cannot disagree. */
function readLayers() {
  const page = readFileSync(resolve(ROOT, "docs/architecture.md"), "utf8");
  const section = /^## Layers\n(.*?)^## /ms.exec(page)[1];
  return [...section.matchAll(/^\| `([a-z]+)` /gm)].map(([, folder]) => folder);
}

const LAYERS = readLayers();

const layerOf = (path) => relative(resolve(ROOT, "src"), path).split(sep)[0];

const layers = {
  create(context) {
    const own = layerOf(context.filename);
    function checkImport({ source }) {
      if (typeof source?.value !== "string" || !source.value.startsWith(".")) return;
      const target = layerOf(resolve(dirname(context.filename), source.value));
      if (LAYERS.indexOf(target) < LAYERS.indexOf(own))
        context.report({
          node: source,
          message: `${own} may not import ${target}, which is a higher layer.`,
        });
    }
    return {
      Program(node) {
        if (!LAYERS.includes(own))
          context.report({ node, message: `${own} is not a folder in the table of docs/architecture.md.` });
      },
      ImportDeclaration: checkImport,
      ImportExpression: checkImport,
      ExportAllDeclaration: checkImport,
      ExportNamedDeclaration: checkImport,
    };
  },
};

const withoutCast = (node) => (node?.type === "TSAsExpression" ? withoutCast(node.expression) : node);

const oneVariable = {
  create: (context) => ({
    VariableDeclaration(node) {
      const [{ id, init }] = node.declarations;
      const isListOfValues = id.type === "ArrayPattern" && withoutCast(init)?.type === "ArrayExpression";
      if (node.declarations.length > 1 || isListOfValues)
        context.report({ node, message: "Declare one variable at a time." });
    },
  }),
};

const COMPARISONS = new Set(["<", "<=", ">", ">=", "===", "!=="]);
const MUTATING_METHODS = new Set(["add", "set", "push", "unshift"]);

/** Whether evaluating an operand changes a variable or a collection. */
function mutates(node) {
  switch (node.type) {
    case "AssignmentExpression":
    case "UpdateExpression":
      return true;
    case "BinaryExpression":
    case "LogicalExpression":
      return mutates(node.left) || mutates(node.right);
    case "MemberExpression":
      return mutates(node.object) || mutates(node.property);
    case "CallExpression":
      return MUTATING_METHODS.has(node.callee.property?.name);
    case "ChainExpression":
    case "TSNonNullExpression":
      return mutates(node.expression);
    default:
      return false;
  }
}

const noMutationInComparison = {
  create: (context) => ({
    BinaryExpression(node) {
      if (COMPARISONS.has(node.operator) && mutates(node))
        context.report({ node, message: "Make the change in a statement of its own, and then compare." });
    },
  }),
};

const oneFact = {
  create: (context) => ({
    CallExpression(node) {
      const subject = node.callee.name === "expect" ? node.arguments[0] : undefined;
      if (subject?.type === "ArrayExpression" && subject.elements.length > 1)
        context.report({ node, message: "Assert one fact at a time." });
    },
  }),
};

const BUILT_IN_ERRORS = new Set(["Error", "TypeError", "RangeError", "SyntaxError"]);

const codedErrors = {
  create: (context) => ({
    NewExpression(node) {
      if (BUILT_IN_ERRORS.has(node.callee.name))
        context.report({ node, message: "Use WarcsmithError or another class of message/error.ts." });
    },
    ClassDeclaration(node) {
      if (node.superClass?.name === "Error") context.report({ node, message: "Extend WarcsmithError." });
    },
  }),
};

export default {
  meta: { name: "warcsmith" },
  rules: {
    layers,
    "one-variable": oneVariable,
    "no-mutation-in-comparison": noMutationInComparison,
    "one-fact": oneFact,
    "coded-errors": codedErrors,
  },
};
