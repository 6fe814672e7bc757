// Credentials are sent where they belong, and are masked in the archive. The secret is always "hunter2".
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, serve, warcsmith } from "../support/system.js";
import { captured, crawled, expectValid, redirect, site } from "../support/web.js";
import { fetched } from "./capturing.js";

const logIn = (_, reply) => reply.writeHead(200, { "Set-Cookie": "sid=hunter2; Path=/" }).end("welcome");
const post = (body) => ({ method: "POST", body });

const multipartForm = new FormData();
multipartForm.set("user", "kept");
multipartForm.set("password", "hunter2");

const nestedJson = { userpass: { a: ["]", "hunter2"] }, pin: 12, b: '{"password":"hunter2"}', c: "kept" };

test.for([
  { where: "Authorization", init: { headers: { Authorization: "Bearer hunter2", "X-Other": "kept" } } },
  { where: "a key header", init: { headers: { "X-Auth-Key": "hunter2", "X-Other": "kept" } } },
  { where: "a cookie", init: { headers: { Cookie: "kept=hunter2" } } },
  { where: "a form", init: post(new URLSearchParams({ user: "kept", "user[password]": "hunter2" })) },
  { where: "a multipart form", init: post(multipartForm) },
  { where: "JSON", init: post(JSON.stringify({ user: "kept", newPassword: 'a"hunter2' })) },
  { where: "nested JSON", init: post(JSON.stringify(nestedJson)) },
  { where: "JSON in a form", init: post(new URLSearchParams({ data: '{"loginpwd":"hunter2"}', c: "kept" })) },
  { where: "XML", init: post("<a><password>hunter2</password><b>kept</b></a>") },
])("a secret in $where is sent, but is masked in the archive", async ({ init }, context) => {
  let received = "";
  const origin = await serve(async (request, reply) => {
    received = request.rawHeaders.join() + (await request.toArray()).join("");
    logIn(request, reply);
  });
  const { text, requests, path } = await fetched(origin, {}, init);
  expect(received).toContain("hunter2");
  expect(text).not.toContain("hunter2");
  expect(requests[0].block).toContain("kept");
  expect(requests[0].record.headers.has("Masked-Credentials")).toBe(true);
  await expectValid(context, path);

  const unmasked = await fetched(origin, { keepCredentials: true }, init);
  expect(unmasked.requests[0].block).toContain("hunter2");
});

test("the message about a malformed URL does not show its password", async () => {
  const { stderr } = await warcsmith(["fetch", "http://me:hun/ter2@127.0.0.1:x/"]);
  expect(stderr).toContain('"http://127.0.0.1:x/" is not an http(s) URL');
});

test("an anonymous exchange is stored unaltered", async () => {
  const origin = await serve(logIn);
  const { text } = await fetched(`${origin}/?pin=1`);
  expect(text).toContain("sid=hunter2");
  expect(text).not.toContain("Masked");
});

test("credentials follow a redirect only within their origin, and reach neither archive nor messages", async () => {
  const other = await site();
  const first = await site({ "/": redirect("/next"), "/next": redirect(`${other.origin}/`) });
  const output = join(folder(), "out.warc");
  const url = first.origin.replace("//", "//me:hunter2@");
  const { stderr } = await warcsmith(["fetch", url, "-H", "Cookie: a=hunter2", "-o", output]);
  expect(first.log[1].headers).toMatchObject({
    authorization: `Basic ${btoa("me:hunter2")}`,
    cookie: "a=hunter2",
  });
  expect(other.log[0].headers).not.toHaveProperty("authorization");
  expect(other.log[0].headers).not.toHaveProperty("cookie");
  const secret = new RegExp(`hunter2|${btoa("me:hunter2")}`);
  expect(stderr).not.toMatch(secret);
  expect((await captured(output)).text).not.toMatch(secret);
});

test("an anonymous crawl sends cookies back, and stores them unaltered", async () => {
  const setCookie = redirect("/", { "Set-Cookie": "seen=yes" });
  const { origin } = await site({
    "/": (request, reply) => (request.headers.cookie ? reply.end("inside") : setCookie(request, reply)),
  });
  const { text } = await crawled({ seeds: [origin] });
  expect(text).toMatch(/Set-Cookie: seen=yes.*inside.*Cookie: seen=yes/s);
});

test("a password in a seed's query is masked, and so is the cookie that answers it", async () => {
  const { origin } = await site({ "/?password=hunter2": redirect("/in", { "Set-Cookie": "sid=hunter2" }) });
  const { text, paths } = await crawled({ seeds: [`${origin}/?password=hunter2`] });
  expect(paths).toEqual(["/?password=masked", "/in"]);
  expect(text).not.toContain("hunter2");
});

test("a crawl sends the user's credentials only to the seed's origin, and masks them", async () => {
  const other = await site();
  const { origin, log } = await site({ "/": `<img src="${other.origin}/a.png">` });
  const { text } = await crawled({ seeds: [origin], headers: { Authorization: "hunter2", From: "me" } });
  expect(log[0].headers.authorization).toBe("hunter2");
  expect(other.log[0].headers.authorization).toBeUndefined();
  expect(other.log[0].headers.from).toBe("me");
  expect(text).not.toContain("hunter2");
});
