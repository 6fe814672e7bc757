// Text indexing, and the web UI's calls.
import { appendFileSync } from "node:fs";
import { Agent, get } from "node:http";
import { join } from "node:path";
import { cached, docsInput, WORK } from "./input.js";
import { markdown, race, table } from "./measure.js";
import { warcsmith } from "./programs.js";
import { serving, storeOf } from "./replaying.js";
import { syntheticRecord, syntheticUrl } from "./synthetic.js";

const CAPTURES = 1_000_000;
const PAGES = 100_000;
const VOCABULARY = 100_000;
const CALLS = 300;
let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
/** By Zipf's law, as in real text: the commonest word is on every page. */
const word = () => `w${Math.floor(VOCABULARY ** random()).toString(36)}`;
const words = (count) => Array.from({ length: count }, word).join(" ");
const anyUrl = () => syntheticUrl(Math.floor(random() * CAPTURES));
/** The first captures are pages. Every hundredth of them has the URL of the one before it, and so a history. */
const pageUrl = (i) => syntheticUrl(i % 100 === 1 ? i - 1 : i);

const archive = () =>
  cached("browsing.warc", (path) => {
    const page = (i) =>
      `<title>${words(6)}</title>${Array.from({ length: 10 }, (_, n) => `<p>${words(40)} <a href="${anyUrl()}">more</a><img src="${syntheticUrl(i + 10_000 * (n + 10))}">`).join("")}`;
    const record = (i) =>
      i < PAGES
        ? syntheticRecord(i, "text/html", page(i), pageUrl(i))
        : syntheticRecord(i, "image/gif", String(i));
    for (let from = 0; from < CAPTURES; from += 1000)
      appendFileSync(path, Array.from({ length: 1000 }, (_, i) => record(from + i)).join(""));
  });

async function views() {
  const store = await storeOf("store-browsing", [await archive()]);
  seed = 2;
  return serving(warcsmith("serve", "--store", store, "-p", "PORT"), async (origin) => {
    const agent = new Agent({ keepAlive: true });
    const fetched = (path) =>
      new Promise((resolve, reject) =>
        get(origin + path, { agent }, (reply) =>
          reply.statusCode === 200
            ? resolve(reply.toArray())
            : reject(new Error(`${path}: ${reply.statusCode}`)),
        ),
      );
    const api = (call, params) => `/_/api/c/${call}?${new URLSearchParams(params)}`;
    const slowest = async (pathOf) => {
      const times = [];
      for (let i = 0; i < CALLS + 20; i++) {
        const path = await pathOf();
        const start = performance.now();
        await fetched(path);
        if (i >= 20) times.push(performance.now() - start);
      }
      return times.sort((a, b) => a - b)[Math.floor(0.95 * CALLS)];
    };
    const twice = () => pageUrl(100 * Math.floor((random() * PAGES) / 100));
    const ids = async () =>
      JSON.parse(Buffer.concat(await fetched(api("history", { url: twice() })))).captures.map(({ id }) => id);
    const host = () => new URL(anyUrl()).host;
    const calls = {
      "id_ replay": () => `/c/2030id_/${twice()}`,
      collections: () => "/_/api/collections",
      summary: () => api("summary"),
      pages: () => api("pages"),
      resolve: () => api("resolve", { q: host() }),
      "captures of a host": () => api("captures", { host: host() }),
      "captures of a day": () => api("captures", { from: "2020-10-01", to: "2020-10-01" }),
      "search, one word": () => api("search", { q: word() }),
      "search, two words": () => api("search", { q: words(2) }),
      "search, a phrase": () => api("search", { q: `"${words(2)}"` }),
      "search in a host": () => api("search", { q: word(), host: host() }),
      "search in a period": () => api("search", { q: word(), from: "2020-09-15", to: "2020-09-18" }),
      history: () => api("history", { url: twice() }),
      diff: () => ids().then(([a, b]) => api("diff", { a, b })),
      record: () => ids().then(([id]) => api("record", { id })),
      digests: () => ids().then(([id]) => api("digests", { id })),
      needs: () => ids().then(([id]) => api("needs", { id })),
      graph: () => api("graph"),
    };
    // The server and this client both have to be warm, or replay would look slower than it is.
    for (let i = 0; i < 5000; i++) await fetched(calls["id_ replay"]());
    const times = [];
    for (const [name, pathOf] of Object.entries(calls)) times.push([name, await slowest(pathOf)]);
    agent.destroy();
    return markdown("A million captures with 100,000 pages", [
      ["Call", "95th percentile, ms", "Ratio"],
      ...times.map(([name, time]) => [name, time.toFixed(2), (time / times[0][1]).toFixed(0)]),
    ]);
  });
}

async function text() {
  const input = await docsInput();
  const store = await storeOf("store-text", [input], "--no-text");
  const indexing = [
    "sh",
    "-c",
    'rm -f "$0"/c/text-* && exec "$@"',
    store,
    ...warcsmith("reindex", "--text-only", "--store", store, "c"),
  ];
  const contenders = [
    {
      name: "export pages",
      command: warcsmith("export", "pages", input, "--force", "-o", join(WORK, "pages.parquet")),
    },
    { name: "reindex --text-only", command: indexing },
  ];
  return table(race({ title: "Indexing text, without repeated pages", input, contenders }, 3));
}

export const browsingRaces = () => ({ text, views });
