import fc from "fast-check";
import { expect, test } from "vitest";
import { compileFilter, FilterSyntaxError, readWarc } from "warcsmith";
import { httpBlock, join, page, record, request, response, revisit } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { file, jwarc } from "../support/system.js";

const named = (name) => ({ url: `http://example.com/${name}` });
const ARCHIVE = join(
  record({ type: "warcinfo" }),
  request(httpBlock("", ["Content-Type: text/html"], "GET / HTTP/1.1"), named("request")),
  response(httpBlock("hello", ["Content-Type: text/html", "Content-Length: 5", "X: 1", "X: 2"]), named("ok")),
  response(httpBlock("", ["Content-Type: image/png", "X: -7"], "HTTP/1.1 404 No"), named("missing")),
  response(httpBlock(), { ...named("untyped"), fields: { "Content-Type": "application/http" } }),
  revisit(httpBlock(), named("revisit")),
  page("image", "png", { fields: { "Content-Type": "image/png", X: "9223372036854775807" } }),
);

/** Returns the names of the records that match a filter. */
async function namesIn(source, filter) {
  const { names } = await read(source, { filter });
  return names.map((name) => name ?? "warcinfo");
}

const CASES = [
  {
    filter: '!((warc-type == "resource" && content-type =~ "image/.*") || :status >= 400)',
    matches: ["warcinfo", "request", "ok", "untyped", "revisit"],
  },
  { filter: ":status < 400", matches: ["warcinfo", "request", "ok", "untyped", "revisit", "image"] },
  { filter: ':status == "200" || :status>403', matches: ["ok", "missing"] },
  { filter: ':status != 0 && WARC-Type != "RESPONSE"', matches: ["ok", "missing"] },
  { filter: 'http:CONTENT-type == "text/html"', matches: ["request", "ok"] },
  { filter: 'http:content-type =~ "text" || http:content-type !~ "(|text/.*)"', matches: ["missing"] },
  { filter: "http:x == 1 || http:x <= -7 || http:x == 2", matches: ["ok", "missing"] },
  { filter: "x > 9223372036854775806", matches: ["image"] },
  { filter: 'nothing == "" && content-type == 0 && content-length == 3', matches: ["image"] },
  { filter: 'warc-type == "warcinfo" || :status == 200 && http:x == 1', matches: ["warcinfo", "ok"] },
  { filter: 'warc-target-uri =~ "(?i)HTTP://\\Qexample.com\\E/\\p{Lower}{2}"', matches: ["ok"] },
  { filter: 'warc-target-uri =~ ".*/[\\p{Alpha}\\s]\\u0065\\w+?t"', matches: ["request", "revisit"] },
];

test.each(CASES)("the filter $filter matches the right records", async ({ filter, matches }) => {
  expect(await namesIn(ARCHIVE, filter)).toEqual(matches);
});

test.for(CASES)("jwarc matches the same records with $filter", async ({ filter, matches }, context) => {
  const { bytes } = await jwarc(context)(["filter", filter, file(ARCHIVE)]);
  expect(await namesIn(bytes)).toEqual(matches);
});

/** Random expressions, each with its `value` for a record that has no field `a`. */
const { expression: anyExpression } = fc.letrec((arbitrary) => {
  const operand = arbitrary("expression");
  return {
    expression: fc.oneof(
      { depthSize: "small" },
      fc.constantFrom({ text: "a == 0", value: true }, { text: "a>0", value: false }),
      operand.map(({ text, value }) => ({ text: `!(${text})`, value: !value })),
      fc
        .tuple(operand, operand)
        .map(([a, b]) => ({ text: `(${a.text})&&(${b.text})`, value: a.value && b.value })),
      fc
        .tuple(operand, operand)
        .map(([a, b]) => ({ text: ` (${a.text}) || ${b.text}\n`, value: a.value || b.value })),
    ),
  };
});

test("any nesting of &&, || and ! means what it does in JavaScript", async () => {
  const [resource] = await collect(readWarc(page("a")));
  const property = fc.property(anyExpression, ({ text, value }) => {
    expect(compileFilter(text)(resource)).toBe(value);
  });
  fc.assert(property, { numRuns: 40 });
});

test("an expression that is cut anywhere compiles, or gives a syntax error at a position inside it", () => {
  const property = fc.property(anyExpression, ({ text }) => {
    for (let length = 0; length < text.length; length++) {
      try {
        compileFilter(text.slice(0, length));
      } catch (error) {
        expect(error).toBeInstanceOf(FilterSyntaxError);
        expect(error.position).toBeLessThanOrEqual(length);
      }
    }
  });
  fc.assert(property, { numRuns: 40 });
});

test.each([
  { expression: "a == 1 && b == 2 || c == 3", position: 17, reason: "add parentheses" },
  { expression: ":status == 200) && junk", position: 14, reason: "closes nothing" },
  { expression: "(a == 1", position: 7, reason: "expected &&, || or )" },
  { expression: "a = 1", position: 2, reason: "expected ==" },
  { expression: "a == response", position: 5, reason: "double quotes" },
  { expression: "a == “b”", position: 5, reason: "straight double quotes" },
  { expression: 'a == "b', position: 5, reason: "no closing" },
  { expression: 'a < "1"', position: 4, reason: "an integer" },
  { expression: "a < 99999999999999999999", position: 4, reason: "64 bits" },
  { expression: ":method == 1", position: 0, reason: ":status" },
  { expression: 'a =~ "("', position: 5, reason: "missing closing" },
  { expression: 'a =~ "(a)\\1"', position: 5, reason: "linear time" },
  { expression: 'a =~ "(?=a)"', position: 5, reason: "linear time" },
  { expression: 'a =~ "[a-z&&b]"', position: 5, reason: "not supported" },
  { expression: "", position: 0, reason: "expected a field" },
  { expression: "(".repeat(9999), position: 201, reason: "limit" },
])("the expression $expression is refused at position $position", ({ expression, position, reason }) => {
  expect(() => compileFilter(expression)).toThrow(
    expect.objectContaining({ position, message: expect.stringContaining(reason) }),
  );
});

test("a pattern that a backtracking engine would never finish is matched", async () => {
  const archive = page("a", "", { fields: { X: `${"a".repeat(100_000)}!` } });
  expect(await namesIn(archive, 'x !~ "(a+)+(a|aa)*"')).toEqual(["a"]);
});
