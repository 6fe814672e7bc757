// The benchmarks of text indexing and of the API calls behind the web UI.
import { Agent, get } from "node:http";
import { join } from "node:path";
import { cached, docsInput, WORK_FOLDER } from "./input.js";
import { compare } from "./measure.js";
import { warcsmith } from "./programs.js";
import { cachedStore } from "./replaying.js";
import { comparisonTable, markdownTable } from "./report.js";
import { withServer } from "./servers.js";
import { appendItems, HOST_COUNT, syntheticRecord, syntheticUrl } from "./synthetic.js";

const CAPTURE_COUNT = 1_000_000;
/** The first captures are pages, and the rest are images. */
const PAGE_COUNT = 100_000;
/** One page in this many has the URL of the page before it, so that the URL has a history. */
const RECAPTURE_INTERVAL = 100;
const VOCABULARY_SIZE = 100_000;
const TIMED_CALLS = 300;
const WARM_UP_CALLS = 20;
const SERVER_WARM_UP_CALLS = 5000;
const INDEXING_ROUNDS = 3;

// The "minimal standard" generator of Park and Miller, so that every run uses the same numbers.
const RANDOM_MULTIPLIER = 48_271;
const RANDOM_MODULUS = 2 ** 31 - 1;
let randomState = 1;

function random() {
  randomState = (randomState * RANDOM_MULTIPLIER) % RANDOM_MODULUS;
  return randomState / RANDOM_MODULUS;
}

/** Words follow Zipf's law, as in real text, so the commonest word is on every page. */
const randomWord = () => `w${Math.floor(VOCABULARY_SIZE ** random()).toString(36)}`;
const randomWords = (count) => Array.from({ length: count }, randomWord).join(" ");
const randomUrl = () => syntheticUrl(Math.floor(random() * CAPTURE_COUNT));
const randomHost = () => new URL(randomUrl()).host;
const pageUrl = (index) => syntheticUrl(index % RECAPTURE_INTERVAL === 1 ? index - 1 : index);
const randomRecapturedUrl = () =>
  pageUrl(RECAPTURE_INTERVAL * Math.floor((random() * PAGE_COUNT) / RECAPTURE_INTERVAL));

/** A title and ten paragraphs, each with a link to anywhere and an image on the page's own host. */
function pageHtml(index) {
  let html = `<title>${randomWords(6)}</title>`;
  for (let paragraph = 0; paragraph < 10; paragraph++) {
    const imageUrl = syntheticUrl(index + PAGE_COUNT + HOST_COUNT * paragraph);
    html += `<p>${randomWords(40)} <a href="${randomUrl()}">more</a><img src="${imageUrl}">`;
  }
  return html;
}

function captureRecord(index) {
  if (index < PAGE_COUNT) return syntheticRecord(index, "text/html", pageHtml(index), pageUrl(index));
  return syntheticRecord(index, "image/gif", String(index));
}

function fetchChunks(url, agent) {
  return new Promise((resolve, reject) => {
    get(url, { agent }, (response) => {
      if (response.statusCode === 200) resolve(response.toArray());
      else reject(new Error(`${url}: ${response.statusCode}`));
    });
  });
}

const apiPath = (endpoint, params) => `/_/api/c/${endpoint}?${new URLSearchParams(params)}`;

/** For each kind of call, a function that returns a random path to request. Making the path is not timed. */
function pathMakers(fetchPath) {
  async function randomCaptureIds() {
    const body = Buffer.concat(await fetchPath(apiPath("history", { url: randomRecapturedUrl() })));
    return JSON.parse(body).captures.map(({ id }) => id);
  }
  async function randomCapturePath(endpoint) {
    const [id] = await randomCaptureIds();
    return apiPath(endpoint, { id });
  }
  async function randomDiffPath() {
    const [a, b] = await randomCaptureIds();
    return apiPath("diff", { a, b });
  }
  return {
    "id_ replay": () => `/c/2030id_/${randomRecapturedUrl()}`,
    collections: () => "/_/api/collections",
    summary: () => apiPath("summary"),
    pages: () => apiPath("pages"),
    resolve: () => apiPath("resolve", { q: randomHost() }),
    "captures of a host": () => apiPath("captures", { host: randomHost() }),
    "captures of a day": () => apiPath("captures", { from: "2020-10-01", to: "2020-10-01" }),
    "search, one word": () => apiPath("search", { q: randomWord() }),
    "search, two words": () => apiPath("search", { q: randomWords(2) }),
    "search, a phrase": () => apiPath("search", { q: `"${randomWords(2)}"` }),
    "search in a host": () => apiPath("search", { q: randomWord(), host: randomHost() }),
    "search in a period": () => apiPath("search", { q: randomWord(), from: "2020-09-15", to: "2020-09-18" }),
    history: () => apiPath("history", { url: randomRecapturedUrl() }),
    diff: randomDiffPath,
    record: () => randomCapturePath("record"),
    digests: () => randomCapturePath("digests"),
    needs: () => randomCapturePath("needs"),
    graph: () => apiPath("graph"),
  };
}

/** Returns the 95th percentile of a call's duration, in milliseconds. */
async function timeCall(fetchPath, makePath) {
  const durations = [];
  for (let call = 0; call < WARM_UP_CALLS + TIMED_CALLS; call++) {
    const path = await makePath();
    const start = performance.now();
    await fetchPath(path);
    if (call >= WARM_UP_CALLS) durations.push(performance.now() - start);
  }
  return durations.sort((a, b) => a - b)[Math.floor(0.95 * TIMED_CALLS)];
}

async function timeAllCalls(origin) {
  const agent = new Agent({ keepAlive: true });
  const fetchPath = (path) => fetchChunks(origin + path, agent);
  const calls = pathMakers(fetchPath);
  // Both the server and this client have to be warm, or replay, which is timed first, would look slower than it is.
  for (let call = 0; call < SERVER_WARM_UP_CALLS; call++) await fetchPath(calls["id_ replay"]());
  const timings = [];
  for (const [name, makePath] of Object.entries(calls))
    timings.push({ name, ms: await timeCall(fetchPath, makePath) });
  agent.destroy();
  return timings;
}

async function measureApiCalls() {
  const archive = await cached("browsing.warc", (path) =>
    appendItems(path, { end: CAPTURE_COUNT, textOf: captureRecord }),
  );
  const store = await cachedStore("store-browsing", [archive]);
  // The calls must be the same whether or not this run had to make the archive.
  randomState = 2;
  const timings = await withServer(warcsmith("serve", "--store", store, "-p", "PORT"), timeAllCalls);
  const replayMs = timings[0].ms;
  return markdownTable("A million captures with 100,000 pages", [
    ["Call", "95th percentile, ms", "Ratio"],
    ...timings.map(({ name, ms }) => [name, ms.toFixed(2), (ms / replayMs).toFixed(0)]),
  ]);
}

async function measureTextIndexing() {
  const input = await docsInput();
  const store = await cachedStore("store-text", [input], "--no-text");
  const withoutTextIndex = ["sh", "-c", 'rm -f "$0"/c/text-* && exec "$@"', store];
  const contenders = [
    {
      name: "export pages",
      command: warcsmith("export", "pages", input, "--force", "-o", join(WORK_FOLDER, "pages.parquet")),
    },
    {
      name: "reindex --text-only",
      command: [...withoutTextIndex, ...warcsmith("reindex", "--text-only", "--store", store, "c")],
    },
  ];
  return comparisonTable(
    compare({ title: "Indexing text, without repeated pages", input, contenders }, INDEXING_ROUNDS),
  );
}

export function browsingBenchmarks() {
  return { text: measureTextIndexing, views: measureApiCalls };
}
