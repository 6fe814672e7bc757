// What the recorder learns about secrets, what it leaves alone, and how masked requests are replayed.
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { createRecordingFetch, startRecorder } from "warcsmith/capture";
import { Masker } from "../../src/http/masking.js";
import { Evidence } from "../../src/http/masking/evidence.js";
import { MediaType } from "../../src/message/media-type.js";
import { ask, capture, chromiumPath, replaying } from "../support/replay.js";
import { serve, warcsmith } from "../support/system.js";
import { crawled, expectValid, rawServer, recording, site } from "../support/web.js";

const FORM = "application/x-www-form-urlencoded";
const JSON_TYPE = "application/json";
const TOKEN = "Zx81kQp0Lm3nVb7Rt5Yw";
const OTHER_TOKEN = "Ab12cD34eF56gH78iJ90";
const JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ.c2lnbmF0dXJlLWJ5dGVz";
const LOG_IN_FORM = `<form method=post action=/wiki><input name=who><input type=PASSWORD name=x></form>`;

const base64 = (text) => Buffer.from(text).toString("base64");
const withoutTags = (text) => text.replace(/masked-[\da-f]+/g, "masked");
const maskBody = (body, type) => withoutTags(new Masker().body(body, MediaType.parse(type)));
const get = (path, headers) => ({ path, headers });
const post = (path, body, type = FORM) => ({ path, method: "POST", body, headers: { "Content-Type": type } });
const send = (proxy, origin, { path, ...options }) => ask(proxy, origin + path, options);

/** Sends requests through a recorder, one after another. Returns the archive, and the `answers` that the client got. */
async function recorded(origin, requests) {
  const answers = [];
  const archive = await recording(async (writer) => {
    const recorder = await startRecorder(writer);
    for (const request of requests) answers.push(await send(recorder.url, origin, request));
    await recorder.close();
  });
  return { ...archive, answers };
}

/** A server that numbers its answers, except that it has `LOG_IN_FORM` at /form. */
function countingServer() {
  let count = 0;
  return serve((request, reply) => {
    request.resume();
    reply.setHeader("Content-Type", request.url === "/form" ? "text/html" : "text/plain");
    reply.end(request.url === "/form" ? LOG_IN_FORM : `answer ${count++}`);
  });
}

// In these tables, each secret is written as @.

test.for([
  "uname=a&psw=@&pswd=@&user%5Bpassword%5D=@&password_confirmation=@&pass1=@&j_password=@",
  "u=alice&p=@&do=login",
  "user=a&member_pass=@&credential=@&do=login&bypass=cache",
  "kennwort=@&mot_de_passe=@&contrase%C3%B1a=@&password%5Bfirst%5D=@&password_b64=@&passwordEnc=@",
  "grant_type=authorization_code&code=@&code_verifier=@&client_id=app&client_secret=@",
  "SAMLResponse=@&RelayState=%2Fhome",
  "data=%7B%22page%22%3A2%2C%22password%22%3A%22@%22%7D",
  "user=a\r\npassword=@\r\n",
  '{"user":"a","newPassword":"@","passwordLength":8}',
  '[{"name":"user","value":"a"},{"value":"@","name":"password"}]',
  String.raw`{"inner":"{\"page\":2,\"pwd\":\"@\"}"}`,
  String.raw`{"query":"mutation { login(email: \"a\", password: \"@\") { ok } }"}`,
  '{"variables":{"e":"a","x":"@"},"query":"mutation($e: String, $x: String) { login(email: $e, password: $x) }"}',
  'mutation In($password: String = "@") { a: login(input: {password: """@"""}) { ok } }',
  '{"method":"user.login","params":["a","@"]}',
  '<login user="a" password="@"/>',
  '<a><w:Password\n Type="x">@</w:Password><pwd><![CDATA[@]]></pwd><b>kept</b></a>',
  '<a><field name="password">@</field><field name="user" value="a"/><field value="@" name="pwd"/></a>',
  "<struct><member><name>password</name><value><string>@</string></value></member></struct>",
  "<methodCall><methodName>wp.getUsersBlogs</methodName><param><value>a</value></param><param><value>@</value></param></methodCall>",
  "<methodCall><methodName>wp.getPosts</methodName><param><value>1</value></param><param><value>a</value></param><param><value>@</value></param></methodCall>",
  "<methodCall><methodName>wiki.login</methodName><param><value>a</value></param><param><value>@</value></param></methodCall>",
])("only the secrets are masked in the body %j", (body) => {
  expect(maskBody(body.replaceAll("@", TOKEN))).toBe(body.replaceAll("@", "masked"));
});

test("JSON inside a multipart body is searched", () => {
  const body =
    '--B\r\nContent-Disposition: form-data; name="operations"\r\n\r\n{"password":"@"}\r\n--B--\r\n';
  expect(maskBody(body.replace("@", "a"), "multipart/form-data; boundary=B")).toBe(
    body.replace("@", "masked"),
  );
});

test("a field in base64 is searched, and keeps its other data", () => {
  const bodyWith = (password) => `state=${encodeURIComponent(base64(JSON.stringify({ page: 2, password })))}`;
  expect(maskBody(bodyWith("secret"), FORM)).toBe(bodyWith("masked"));
});

test.for([
  "/cb?code=@&state=xyz",
  "/oauth/callback?code=@",
  "/cb#access_token=@&token_type=Bearer&id_token=@",
  "/#/reset?token=@",
  "/go?next=https%3A%2F%2Fa.test%2Fcb%3Faccess_token%3D@%26page%3D2&lang=en",
  "/go?next=%2Fa%3Fnext%3D%252Fb%253Fpassword%253D@%2526page%253D2",
  "/go?next=https://me:@%40a.test/",
  "/sso?SAMLart=@",
  "/a.pdf?X-Amz-Expires=60&X-Amz-Security-Token=@&X-Amz-Signature=@",
  "/a.pdf?Expires=1&Signature=@&sv=2&sig=@",
  "/a;jsessionid=@?page=2",
])("only the secrets are masked in the URL %s", (url) => {
  const urlWith = (secret) => `https://a.test${url.replaceAll("@", secret)}`;
  expect(withoutTags(new Masker().url(urlWith(TOKEN)))).toBe(urlWith("masked"));
});

test.for([
  "pinId=1&pin_code=110001&secretary=Ann&compass=9&bypass=1&passenger=2&boarding_pass=7&author=Ann",
  "code=US&state=CA&token=ETH&signature=Best+regards%2C+Ann&key=colour&showPassword=1&p=2",
  "code=jbc&vol=2&iss=3",
  "pass=2&pw=300&pin=7&secret=true&bypass_code=1&compassCode=N",
  `pageToken=${TOKEN}&next_token=${TOKEN}&csrf_token=${TOKEN}&id=${TOKEN}`,
])("nothing is masked in %s", (fields) => {
  expect(maskBody(fields, FORM)).toBe(fields);
  expect(new Masker().url(`/?${fields}`)).toBe(`/?${fields}`);
});

test("headers are matched by whole word", () => {
  const ordinary = "Author: Ann\r\nX-Monkey: 1\r\nIdempotency-Key: 2\r\nX-Secretary: Bo\r\n";
  const secret = "x-apikey: @\r\nX-AuthToken: @\r\nPRIVATE-TOKEN: @\r\nX-Session-Id: @\r\n";
  expect(new Masker().headers(ordinary + secret, "request")).toBe(
    ordinary + secret.replaceAll("@", "masked"),
  );
});

test("tokens in response headers are masked, and headers about them are not", () => {
  const ordinary =
    "WWW-Authenticate: Basic\r\nX-Token-Expires: 60\r\nAccess-Control-Allow-Credentials: true\r\n";
  const secret =
    "X-Auth-Token: @\r\nAuthorization: @\r\nRefresh: 0; url=/?access_token=@\r\nLink: </?id_token=@>; rel=a\r\n";
  const masked = new Masker().headers(ordinary + secret.replaceAll("@", TOKEN), "response");
  expect(masked).toBe(ordinary + secret.replaceAll("@", "masked"));
});

const PASSWORD = 'Tr0ub4 &"dör+%41/<3';
const jsonEscaped = JSON.stringify(PASSWORD).slice(1, -1);

test.for([
  ["raw", PASSWORD],
  ["percent", encodeURIComponent(PASSWORD)],
  ["plus", new URLSearchParams({ "": PASSWORD }).toString().slice(1)],
  ["Latin-1", escape(PASSWORD)],
  ["JSON", jsonEscaped.replace("ö", String.raw`\u00f6`).replace("/", String.raw`\/`)],
  ["entities", "Tr0ub4 &amp;&quot;d&#246;r&#x2B;%41/&lt;3"],
  ["JSON in two URLs", encodeURIComponent(encodeURIComponent(jsonEscaped))],
  ["escape", escape(PASSWORD).replace("%F6", "%u00F6")],
  ["hex", Buffer.from(PASSWORD).toString("hex")],
  ["base64", base64(PASSWORD).replace(/=+$/, "")],
  ["base64 in a URL", encodeURIComponent(base64(PASSWORD).replace(/=+$/, ""))],
])("a known password is found again in %s", ([, spelling]) => {
  const masker = new Masker({ evidence: new Evidence() });
  masker.body(`password=${encodeURIComponent(PASSWORD)}`);
  expect(masker.body(`before ${Buffer.from(spelling).toString("latin1")} after`)).toBe("before masked after");
});

test.for(["", "a", "ab"])("a known password is found in base64 after %j", (prefix) => {
  const masker = new Masker({ evidence: new Evidence() });
  masker.body("password=correct-horse-9");
  expect(masker.url(`/log/${base64(`${prefix}correct-horse-9:rest`)}`)).toMatch(
    /^\/log\/\w{0,3}masked.{4,10}$/,
  );
});

test("a password that is a plain word is masked where it is a whole value", async () => {
  const { requests } = await recorded(await countingServer(), [
    post("/in", '{"again":"sunshine","password":"sunshine"}', JSON_TYPE),
    get("/sunshine/?v=sunshine&q=more+sunshine", { Referer: "http://a.test/?v=sunshine" }),
    post("/in", "password=password&grant_type=password"),
  ]);
  expect(requests[0].block).toContain('{"again":"masked","password":"masked"}');
  expect(requests[1].block).toContain("GET /sunshine/?v=masked&q=more+sunshine ");
  expect(requests[1].block).toContain("http://a.test/?v=masked");
  expect(requests[2].block).toContain("password=masked&grant_type=password");
});

test("a plain password that a browser holds is masked in any query", () => {
  const evidence = new Evidence();
  evidence.addHeldPassword("sunshine", "");
  expect(new Masker({ evidence }).url("http://a.test/api?v=sunshine")).toBe("http://a.test/api?v=masked");
});

test.for(["little", "big"])("XML in %s-endian UTF-16 is searched", (order) => {
  const bodyWith = (password) => {
    const bytes = Buffer.from(`\ufeff<a><b>é😀</b><password>${password}</password></a>`, "utf16le");
    return (order === "big" ? bytes.swap16() : bytes).toString("latin1");
  };
  expect(maskBody(bodyWith("news"), "text/xml")).toBe(bodyWith("masked"));
});

test("a cookie that only describes a session is not looked for elsewhere", () => {
  const masker = new Masker({ evidence: new Evidence() });
  masker.headers("Cookie: session_start=2024-05-17; auth_redirect=/news/world; sid=abc-def-ghi", "request");
  expect(masker.url("/news/world?day=2024-05-17")).toBe("/news/world?day=2024-05-17");
  expect(withoutTags(masker.url("/?s=abc-def-ghi"))).toBe("/?s=masked");
});

test("password inputs with odd names are learned, and an id in a link is kept", async () => {
  const inputs = ["cl&eacute;", "a;b", "p"].map((name) => `<input type=password name="${name}">`).join("");
  const { origin } = await site({
    "*": `<form method=post action="/in;jsessionid=1"><input name=u>${inputs}</form>`,
  });
  const part = (value) => `--B\r\nContent-Disposition: form-data; name="a;b"\r\n\r\n${value}\r\n--B--\r\n`;
  const { requests } = await recorded(origin, [
    get("/"),
    post("/in", "cl%C3%A9=news"),
    post("/in", part("news"), "multipart/form-data; boundary=B"),
    get("/topic?u=7&p=48213"),
  ]);
  expect(requests[1].block).toContain("cl%C3%A9=masked");
  expect(requests[2].block).toContain(part("masked"));
  expect(requests[3].url).toBe(`${origin}/topic?u=7&p=48213`);
});

test("data behind Basic authentication loses only its real tokens", async () => {
  const data = (token) =>
    JSON.stringify([{ signature: "MS-1234/56a", token: "state-of-the-art" }, { token }]);
  const origin = await serve((_, reply) => reply.setHeader("Content-Type", JSON_TYPE).end(data(TOKEN)));
  const { responses } = await recorded(origin, [get("/items", { Authorization: `Basic ${base64("a:b")}` })]);
  expect(withoutTags(responses[0].block)).toContain(data("masked"));
});

test("the result of a log-in call is masked, also if it is labelled as a script", async () => {
  const origin = await serve((_, reply) =>
    reply.setHeader("Content-Type", "text/javascript").end(`{"result":"${TOKEN}"}`),
  );
  const { responses } = await recorded(origin, [post("/rpc", '{"params":{"password":"a"}}', JSON_TYPE)]);
  expect(withoutTags(responses[0].block)).toContain('{"result":"masked"}');
});

test("the page after a log-in keeps the public key of its map", async () => {
  const page = `<script>showMap("pk.${TOKEN}")</script>`;
  const { origin } = await site({ "*": page });
  const { responses } = await recorded(origin, [get(`/tile?access_token=pk.${TOKEN}`), post("/in", "pwd=a")]);
  expect(responses[1].block).toContain(page);
});

test("a body that is cut off anywhere keeps none of its password", () => {
  const bodies = [
    '{"a":[{"name":"pwd","value":"ZZZZ"}]}',
    "<a><pwd><![CDATA[ZZZZ]]></pwd><b pwd='ZZZZ'/></a>",
    "a=%7B%22pwd%22%3A%22ZZZZ%22%7D",
  ];
  for (const body of bodies) {
    for (let length = 0; length <= body.length; length++)
      expect(maskBody(body.slice(0, length))).not.toContain("Z");
  }
});

test.for([
  ["base64", "QUJD".repeat(5_000_000)],
  ["escapes", "%C3%A9".repeat(50_000)],
])("a password is found after a long value of %s", ([, filler]) => {
  const bodyWith = (password) =>
    `file=${filler}&next=%2F%3Fa%3D${filler.slice(0, 300_000)}%26pwd%3D${password}`;
  expect(maskBody(bodyWith("a"), FORM) === bodyWith("masked")).toBe(true);
});

test("a password outlasts a flood of tokens, which are forgotten", () => {
  const masker = new Masker({ evidence: new Evidence() });
  masker.body("password=correct-horse-9");
  for (let i = 0; i < 6000; i++) masker.url(`/?access_token=${TOKEN}-${i}-end`);
  expect(masker.url(`/correct-horse-9/${TOKEN}-0-end`)).toBe(`/masked/${TOKEN}-0-end`);
});

test.for([
  "{",
  '"',
  "<a ",
  "<a b='",
  "a=",
  "?a=",
  "%25",
  "[{'a':",
  "eyJ",
  ";a",
  "://a:",
  "\n",
  " ",
  "<![CDATA[",
])("a body of many times %j is searched in linear time", (piece) => {
  const masker = new Masker({ evidence: new Evidence() });
  masker.body("password=correct-horse-9");
  for (const start of ["", "{", "<a>", "a="]) {
    const body = start + piece.repeat(200_000 / piece.length);
    expect(masker.body(body) === body).toBe(true);
  }
});

test.for([
  ["identity", (text) => Buffer.from(text)],
  ["gzip", gzipSync],
  ["br", brotliCompressSync],
])(
  "a password input is learned from a page in %s, and counts only for its form",
  async ([coding, compress]) => {
    const headers = { "Content-Type": "text/html", "Content-Encoding": coding };
    const { origin } = await site({
      "/form": (_, reply) => reply.writeHead(200, headers).end(compress(LOG_IN_FORM)),
    });
    const { requests } = await recorded(origin, [
      get("/form"),
      post("/wiki", "who=ann&x=news"),
      post("/ajax", "who=ann&x=news"),
      post("/map", "x=left&y=news"),
      get("/wiki?x=news"),
    ]);
    expect(requests[1].block).toMatch(/Content-Length: 16\r\n.*\r\nwho=ann&x=masked$/s);
    expect(requests[2].block).toMatch(/who=ann&x=masked$/);
    expect(requests[3].block).toMatch(/x=left&y=news$/);
    expect(requests[4].url).toBe(`${origin}/wiki?x=news`);
  },
);

test("a form is learned even if it is sent before its page's connection has closed", async () => {
  const { origin } = await rawServer((socket, request) => {
    const head = `HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: ${LOG_IN_FORM.length}\r\n\r\n`;
    socket[request.startsWith("GET") ? "write" : "end"](head + LOG_IN_FORM);
  });
  const { text } = await recorded(origin, [get("/form"), post("/wiki", "who=ann&x=news")]);
  expect(text).toContain("who=ann&x=masked");
});

test("known secrets are masked in targets, headers and compressed bodies", async (context) => {
  const origin = await countingServer();
  const compressed = post("/log", gzipSync(`typed hunter2 and ${TOKEN}`), "text/plain");
  const { text, path } = await recorded(origin, [
    get("/", { Authorization: `Basic ${base64("ann:hunter2")}`, Cookie: `sessionid=${TOKEN}` }),
    get(`/a/${TOKEN}/b?c=hunter2&d=${JWT}`, {
      Referer: `${origin}/?c=hunter2`,
      "X-Debug": base64("hunter2"),
    }),
    { ...compressed, headers: { "Content-Encoding": "gzip", "Content-MD5": "AAAA" } },
  ]);
  expect(text).not.toMatch(new RegExp(`hunter2|${TOKEN}|eyJ|aHVudGVy|Content-MD5`));
  expect(withoutTags(text)).toContain("typed masked and masked");
  await expectValid(context, path);
});

test.for(["length", "chunked", "gzip"])(
  "the tokens that answer a log-in are masked (%s)",
  async (framing, context) => {
    const answer = (token, other) =>
      JSON.stringify({ access_token: token, token_type: "Bearer", user: { name: "Ann", key: other } });
    const sent =
      framing === "gzip" ? gzipSync(answer(TOKEN, OTHER_TOKEN)) : Buffer.from(answer(TOKEN, OTHER_TOKEN));
    const origin = await serve((_, reply) => {
      reply.setHeader("Content-Type", JSON_TYPE);
      if (framing === "gzip") reply.setHeader("Content-Encoding", "gzip");
      if (framing !== "chunked") reply.setHeader("Content-Length", sent.length);
      reply.write(sent.subarray(0, 25));
      reply.end(sent.subarray(25));
    });
    const logIn = post("/in", '{"password":"a"}', JSON_TYPE);
    const { answers, path, urls } = await recorded(origin, [logIn, post(`/me?t=${TOKEN}`, "password=a")]);
    expect(answers[0].bytes).toEqual(sent);
    expect(urls.join()).not.toContain(TOKEN);
    await expectValid(context, path);
    expect((await warcsmith(["validate", path])).status).toBe(0);
    const replayed = await send((await replaying([path])).url, origin, logIn);
    expect(withoutTags(replayed.text)).toBe(answer("masked", "masked"));
  },
);

test("an OAuth redirect and a SAML page lose their secrets, and the program still gets them", async () => {
  const saml = `<form method=post><input type=hidden name="SAMLResponse" value="${OTHER_TOKEN}"></form>`;
  const { origin } = await site({
    "/authorize?response_type=code&redirect_uri=https://app.test/back": (_, reply) =>
      reply
        .writeHead(302, { Location: `https://app.test/back?code=${TOKEN}` })
        .end(`Go to /back?code=${TOKEN}`),
    "/saml": saml,
  });
  let received;
  const { text } = await recording(async (writer) => {
    const recordingFetch = createRecordingFetch(writer);
    await recordingFetch(`${origin}/authorize?response_type=code&redirect_uri=https://app.test/back`, {
      redirect: "manual",
    });
    received = await (await recordingFetch(`${origin}/saml`)).text();
  });
  expect(received).toBe(saml);
  expect(text).not.toContain(TOKEN);
  expect(text).toContain('name="SAMLResponse" value="masked"');
});

test("a page that answers a log-in loses only the password and its tokens", async () => {
  const page = (password, token) => `<p>Latest news<input name=pwd value="${password}">
    <script>const authToken = read("stored-name"); show({ key: "${OTHER_TOKEN}", token: "${token}" })</script>`;
  const { origin } = await site({ "/in": page("news", TOKEN) });
  const { responses } = await recorded(origin, [post("/in", "pwd=news")]);
  expect(withoutTags(responses[0].block)).toContain(page("masked", "masked"));
});

test("the start of a password that is being typed is forgotten, unless it was a password itself", () => {
  const evidence = new Evidence();
  const masker = new Masker({ evidence });
  masker.body("password=winter-1");
  evidence.addHeldPassword("winter-", "");
  evidence.addHeldPassword("winter-1", "winter-");
  evidence.addHeldPassword("winter-12", "winter-1");
  expect(masker.url("/winter-/winter-1/winter-12")).toBe("/winter-/masked/masked");
});

test("a response that answers no log-in keeps its body", async () => {
  const body = JSON.stringify({ password: "Password", accessToken: TOKEN });
  const { origin } = await site({ "*": (_, reply) => reply.setHeader("Content-Type", JSON_TYPE).end(body) });
  const { responses } = await recorded(origin, [get(`/locales/login.json?api_key=${TOKEN}`)]);
  expect(responses[0].block.endsWith(body)).toBe(true);
});

test("the answer to a request other than GET is neither a revisit nor an original", async () => {
  const { origin } = await site({ "*": "the same" });
  const { responses } = await recorded(origin, [post("/a", "a=1"), get("/b"), post("/c", "a=1"), get("/d")]);
  expect(responses.map(({ type }) => type)).toEqual(["response", "response", "response", "revisit"]);
});

test("each request replays its own answer, whatever was masked in it", async () => {
  const origin = await countingServer();
  const requests = [
    get("/form"),
    ...["ann", "bo"].map((who) => post("/wiki", `who=${who}&x=a%26b+%23c`)),
    ...[1, 2].flatMap((n) => [
      post("/pins", `{"pinId":${n}}`, JSON_TYPE),
      post("/soap", `<a><password>b</password><page>${n}</page></a>`, "text/xml"),
      get(`/search?q=${encodeURIComponent(`{"apiKey":"public-key-1","page":${n}}`)}`),
      get(`/tiles/public-key-1/${n}.png?k=public-key-1`),
      post("/query", `{"k":"public-key-1","page":${n}}`, JSON_TYPE),
    ]),
    ...[TOKEN, OTHER_TOKEN].map((token) => get(`/download?token=${token}`)),
  ];
  const { answers, path, text } = await recorded(origin, requests);
  expect(text).not.toMatch(new RegExp(`public-key-1|a%26b|${TOKEN}`));
  const { url } = await replaying([path]);
  for (const [index, request] of requests.entries()) {
    const replayed = await send(url, origin, request);
    expect(replayed.text, request.path).toBe(answers[index].text);
    const isUnmasked = ["/form", "/pins"].includes(request.path);
    expect(replayed.headers["x-warcsmith-match"], request.path).toBe(isUnmasked ? "exact" : "key");
  }
  for (const request of [
    get(`/download?token=${TOKEN}x`),
    post("/wiki", "who=cy&x=a"),
    get("/tiles/other-key-2/1.png"),
  ])
    expect((await send(url, origin, request)).status, request.path).toBe(404);
});

test("a site's own word `masked` stands for nothing else", async () => {
  const { url } = await replaying([[capture("http://a.test/?style=masked")]]);
  expect((await send(url, "http://a.test", get("/?style=plain"))).status).toBe(404);
});

test("what a page's scripts send is masked, including the value of a password input that they made", async (context) => {
  chromiumPath(context);
  const { origin, log } = await site({
    "/": `<link rel=icon href="data:,"><body><script src=app.js></script>`,
    "/app.js": `
      const reversed = (text) => [...text].reverse().join("");
      const held = (text) => Object.assign(document.createElement("input"), { type: "password", value: reversed(text) });
      document.cookie = "lang=en";
      document.cookie = "session=" + reversed("1eikooc");
      fetch("/a?x=" + held("2retnuh").value, { headers: { Authorization: reversed("3retnuh") } });
      fetch("/b", { method: "POST", body: JSON.stringify({ y: held("emases").value, page: 2 }) });
      const typed = document.body.appendChild(held(""));
      typed.focus();
      for (const key of reversed("4retnuh")) document.execCommand("insertText", false, key);
      typed.type = "text";
      navigator.sendBeacon("/c", "typed " + typed.value);`,
  });
  const { text } = await crawled({ seeds: [origin], browser: true });
  expect(log.map(({ url }) => url)).toContain("/a?x=hunter2");
  expect(text).not.toMatch(/hunter|sesame|cookie1/);
  expect(text).toContain('{"y":"masked","page":2}');
  expect(text).toContain("typed masked");
  expect(text).toContain("lang=en; session=masked");
});
