import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compileFilter, FilterSyntaxError, readWarc } from "warcsmith";
import { gzip, httpBlock, join, page, record, request, response, revisit } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { BIN, file, jwarc, run, warcsmith } from "../support/system.js";

const at = (name) => ({ url: `http://example.com/${name}` });
const records = [
  record({ type: "warcinfo" }),
  request(httpBlock("", ["Content-Type: text/html"], "GET / HTTP/1.1"), at("request")),
  response(httpBlock("hello", ["Content-Type: text/html", "Content-Length: 5", "X: 1", "X: 2"]), at("ok")),
  response(httpBlock("", ["Content-Type: image/png", "X: -7"], "HTTP/1.1 404 No"), at("missing")),
  response(httpBlock(), { ...at("untyped"), fields: { "Content-Type": "application/http" } }),
  revisit(httpBlock(), at("revisit")),
  page("image", "png", { fields: { "Content-Type": "image/png", X: "9223372036854775807" } }),
];
const bytes = join(records);
const namesOf = async (source, filter) =>
  (await read(source, { filter })).names.map((name) => name ?? "info").join(" ");

const CASES = [
  [
    '!((warc-type == "resource" && content-type =~ "image/.*") || :status >= 400)',
    "info request ok untyped revisit",
  ],
  [":status < 400", "info request ok untyped revisit image"],
  [':status == "200" || :status>403', "ok missing"],
  [':status != 0 && WARC-Type != "RESPONSE"', "ok missing"],
  ['http:CONTENT-type == "text/html"', "request ok"],
  ['http:content-type =~ "text" || http:content-type !~ "(|text/.*)"', "missing"],
  ["http:x == 1 || http:x <= -7 || http:x == 2", "ok missing"],
  ["x > 9223372036854775806", "image"],
  ['nothing == "" && content-type == 0 && content-length == 3', "image"],
  ['warc-type == "warcinfo" || :status == 200 && http:x == 1', "info ok"],
  ['warc-target-uri =~ "(?i)HTTP://\\Qexample.com\\E/\\p{Lower}{2}"', "ok"],
  ['warc-target-uri =~ ".*/[\\p{Alpha}\\s]\\u0065\\w+?t"', "request revisit"],
];

test.each(CASES)("%s", async (filter, expected) => expect(await namesOf(bytes, filter)).toBe(expected));

test.for(CASES)("jwarc agrees on %s", async ([filter, expected], context) => {
  expect(await namesOf((await jwarc(context)(["filter", filter, file(bytes)])).bytes)).toBe(expected);
});

test("any nesting of &&, || and ! means what it does in JavaScript", async () => {
  const { tree } = fc.letrec((self) => ({
    tree: fc.oneof(
      { depthSize: "small" },
      fc.constantFrom(["a == 0", true], ["a>0", false]),
      self("tree").map(([text, value]) => [`!(${text})`, !value]),
      fc.tuple(self("tree"), self("tree")).map(([a, b]) => [`(${a[0]})&&(${b[0]})`, a[1] && b[1]]),
      fc.tuple(self("tree"), self("tree")).map(([a, b]) => [` (${a[0]}) || ${b[0]}\n`, a[1] || b[1]]),
    ),
  }));
  const [one] = await collect(readWarc(page("a")));
  const property = fc.property(tree, ([text, value]) => {
    expect(compileFilter(text)(one)).toBe(value);
    for (let cut = 0; cut < text.length; cut++) {
      const attempt = () => {
        try {
          return compileFilter(text.slice(0, cut));
        } catch (error) {
          return error instanceof FilterSyntaxError && error.position <= cut;
        }
      };
      expect(attempt()).toBeTruthy();
    }
  });
  fc.assert(property, { numRuns: 40 });
});

test.each([
  ["a == 1 && b == 2 || c == 3", 17, "add parentheses"],
  [":status == 200) && junk", 14, "closes nothing"],
  ["(a == 1", 7, "expected &&, || or )"],
  ["a = 1", 2, "expected =="],
  ["a == response", 5, "double quotes"],
  ["a == “b”", 5, "straight double quotes"],
  ['a == "b', 5, "no closing"],
  ['a < "1"', 4, "an integer"],
  ["a < 99999999999999999999", 4, "64 bits"],
  [":method == 1", 0, ":status"],
  ['a =~ "("', 5, "missing closing"],
  ['a =~ "(a)\\1"', 5, "linear time"],
  ['a =~ "(?=a)"', 5, "linear time"],
  ['a =~ "[a-z&&b]"', 5, "not supported"],
  ["", 0, "expected a field"],
  ["(".repeat(9999), 201, "limit"],
])("%s is refused", (expression, position, reason) => {
  expect(() => compileFilter(expression)).toThrow(
    expect.objectContaining({ position, message: expect.stringContaining(reason) }),
  );
});

test("a pattern that would take a backtracking engine for ever is matched", async () => {
  expect(
    await namesOf(page("a", "", { fields: { X: `${"a".repeat(100_000)}!` } }), 'x !~ "(a+)+(a|aa)*"'),
  ).toBe("a");
});

test("the command copies records byte for byte, from a pipe too", async () => {
  expect(await warcsmith(["filter", ":status > 0"], { input: bytes })).toMatchObject({
    status: 0,
    bytes: join(records[2], records[3]),
  });
  const members = records.map((part) => gzip(part, 0));
  const path = file(join(members));
  await warcsmith(["filter", ":status > 0", path, "-o", `${path}.gz`]);
  expect(readFileSync(`${path}.gz`)).toEqual(join(members[2], members[3]));
  const piped = await run("bash", [
    "-c",
    'set -o pipefail; "$@" | head -c 4',
    "-",
    process.execPath,
    BIN,
    "filter",
    "a==0",
    file(join(Array(9000).fill(bytes))),
  ]);
  expect(piped).toMatchObject({ status: 0, stdout: "WARC", stderr: "" });
});

test("a syntax error shows a caret and exits 2, wherever a filter is taken", async () => {
  for (const args of [["filter"], ["ls", "--filter"], ["validate", "--filter"]]) {
    expect(await warcsmith([...args, "a == 1 &&", file(bytes)])).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(/\n {2}a == 1 &&\n {11}\^\n$/),
    });
  }
});

test("--filter applies to the commands that read records", async () => {
  const path = file(bytes);
  const filter = ["--filter", ":status == 404"];
  expect((await warcsmith(["ls", ...filter, path])).lines).toHaveLength(1);
  expect((await warcsmith(["cdxj", ...filter, path])).lines).toHaveLength(1);
  expect(JSON.parse((await warcsmith(["stats", "--json", ...filter, path])).stdout).records).toBe(1);
  expect((await warcsmith(["convert", ...filter, path, "-o", "-"])).bytes).toEqual(records[3]);
});
