// Revisits and their originals. Each page's body is one word, by which a test can tell which original was found.
import { createHash } from "node:crypto";
import { httpBlock, request, revisit } from "../support/archives.js";
import { capture } from "../support/replay.js";

export const ORIGINAL_URL = "http://a.test/x";
export const OTHER_HOST_URL = "http://b.test/y";
/** The revisit under test is the only capture of this year. */
export const REVISIT_YEAR = "2024";

const dateOf = (year) => `${year}-01-01T00:00:00Z`;
const bodyOf = (word) => `<p>${word}`;
const digestOf = (word, algorithm = "sha1") =>
  `${algorithm}:${createHash(algorithm).update(bodyOf(word)).digest("hex")}`;
const EMPTY_DIGEST = "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ";
const NOT_MODIFIED = httpBlock("", [], "HTTP/1.1 304 Not Modified");

/** A response whose record id is `urn:WORD`. */
export function wordPage(word, { url = ORIGINAL_URL, year = "2020", status, digest = digestOf(word) } = {}) {
  const fields = { "WARC-Record-ID": `<urn:${word}>`, "WARC-Payload-Digest": digest };
  return capture(url, bodyOf(word), { date: year, status, fields });
}

/** A revisit whose record id is `urn:revisit-YEAR`. */
export function revisitOf(url, { year = REVISIT_YEAR, block = httpBlock(), notModified, ...names } = {}) {
  const profile = notModified ? "server-not-modified" : "identical-payload-digest";
  return revisit(notModified ? NOT_MODIFIED : block, {
    url,
    fields: {
      "WARC-Record-ID": `<urn:revisit-${year}>`,
      "WARC-Date": dateOf(year),
      "WARC-Profile": `http://netpreserve.org/warc/1.1/revisits/${profile}`,
      "WARC-Refers-To": names.id && `<urn:${names.id}>`,
      "WARC-Refers-To-Target-URI": names.target,
      "WARC-Refers-To-Date": names.targetYear && dateOf(names.targetYear),
      "WARC-Payload-Digest": names.digest,
    },
  });
}

const POST_TYPE = "application/x-www-form-urlencoded";

/** The POST request that the record with the id `urn:ID` answers. */
const postFor = (id, body) =>
  request(httpBlock(body, [`Content-Type: ${POST_TYPE}`], "POST /x HTTP/1.1"), {
    url: ORIGINAL_URL,
    fields: { "WARC-Concurrent-To": `<urn:${id}>` },
  });

const byUrlAndDate = { target: ORIGINAL_URL, targetYear: "2020" };

/**
 * `revisit` is the revisit under test, at `url` or else at OTHER_HOST_URL, and `others` are the other records.
 * `expected` is the word of the original that it has to show.
 */
export const REVISIT_CASES = [
  {
    name: "a record id alone, on another host",
    revisit: revisitOf(OTHER_HOST_URL, { id: "right" }),
    others: [wordPage("right"), wordPage("wrong", { year: "2021" })],
    expected: "right",
  },
  {
    name: "a record id in a revisit without HTTP headers",
    revisit: revisitOf(OTHER_HOST_URL, { id: "right", block: "" }),
    others: [wordPage("right"), wordPage("wrong", { url: OTHER_HOST_URL })],
    expected: "right",
  },
  {
    name: "a target URI and date",
    revisit: revisitOf(OTHER_HOST_URL, byUrlAndDate),
    others: [wordPage("older", { year: "2019" }), wordPage("right"), wordPage("newer", { year: "2021" })],
    expected: "right",
  },
  {
    name: "a target URI and date that a redirect shares",
    revisit: revisitOf(OTHER_HOST_URL, byUrlAndDate),
    others: [wordPage("wrong", { url: "http://www.a.test/x", status: 301 }), wordPage("right")],
    expected: "right",
  },
  {
    name: "a target URI and date, with a digest that the original does not have",
    revisit: revisitOf(OTHER_HOST_URL, { ...byUrlAndDate, digest: digestOf("miscalculated") }),
    others: [wordPage("right")],
    expected: "right",
  },
  {
    name: "a digest alone, at the same URL",
    url: ORIGINAL_URL,
    revisit: revisitOf(ORIGINAL_URL, { digest: digestOf("right") }),
    others: [wordPage("right"), wordPage("wrong", { year: "2021" })],
    expected: "right",
  },
  {
    name: "a digest alone, on another host",
    revisit: revisitOf(OTHER_HOST_URL, { digest: digestOf("right") }),
    others: [wordPage("right"), wordPage("wrong", { url: OTHER_HOST_URL })],
    expected: "right",
  },
  {
    name: "a digest that the original does not state",
    revisit: revisitOf(OTHER_HOST_URL, { digest: digestOf("right") }),
    others: [wordPage("right", { digest: null })],
    expected: "right",
  },
  {
    name: "server-not-modified, which means the latest success before it",
    url: ORIGINAL_URL,
    revisit: revisitOf(ORIGINAL_URL, { notModified: true, digest: EMPTY_DIGEST }),
    others: [
      wordPage("older", { year: "2019" }),
      wordPage("right"),
      wordPage("failed", { year: "2021", status: 500 }),
      wordPage("later", { year: "2025" }),
    ],
    expected: "right",
  },
  {
    name: "server-not-modified, with nothing but its original's digest to go by",
    revisit: revisitOf(OTHER_HOST_URL, { notModified: true, digest: digestOf("right") }),
    others: [wordPage("right")],
    expected: "right",
  },
  {
    name: "server-not-modified, after the answer to a POST",
    url: ORIGINAL_URL,
    revisit: revisitOf(ORIGINAL_URL, { notModified: true }),
    others: [wordPage("right"), wordPage("posted", { year: "2021" }), postFor("posted", "q=1")],
    expected: "right",
  },
  {
    name: "a digest of another algorithm",
    revisit: revisitOf(OTHER_HOST_URL, { ...byUrlAndDate, digest: digestOf("right", "sha256") }),
    others: [wordPage("right"), wordPage("wrong", { year: "2021" })],
    expected: "right",
  },
  {
    name: "the answer to a POST, by its digest",
    revisit: revisitOf(OTHER_HOST_URL, { ...byUrlAndDate, digest: digestOf("right") }),
    others: [wordPage("wrong"), wordPage("right"), postFor("right", "q=1")],
    expected: "right",
  },
  {
    name: "the answer to a POST, by its URL and date",
    revisit: revisitOf(OTHER_HOST_URL, byUrlAndDate),
    others: [postFor("right", "q=1"), wordPage("right")],
    expected: "right",
  },
  {
    name: "the answer to a POST, from a revisit that answers the same POST",
    url: ORIGINAL_URL,
    postBody: "q=1",
    revisit: [revisitOf(ORIGINAL_URL), postFor(`revisit-${REVISIT_YEAR}`, "q=1")],
    others: [
      [wordPage("right"), postFor("right", "q=1")],
      [wordPage("wrong", { year: "2021" }), postFor("wrong", "q=2")],
      wordPage("fetched", { year: "2022" }),
    ],
    expected: "right",
  },
  {
    name: "a chain of revisits, by record id and by date",
    revisit: revisitOf(OTHER_HOST_URL, { id: "revisit-2022" }),
    others: [
      revisitOf("http://c.test/", { year: "2022", target: "http://d.test/", targetYear: "2021" }),
      revisitOf("http://d.test/", { year: "2021", id: "right" }),
      wordPage("right"),
      wordPage("wrong", { url: OTHER_HOST_URL }),
    ],
    expected: "right",
  },
  {
    name: "a chain that leads nowhere, after an earlier success",
    revisit: revisitOf(OTHER_HOST_URL, { id: "revisit-2022" }),
    others: [
      revisitOf("http://c.test/", { year: "2022", id: "lost" }),
      wordPage("right", { url: OTHER_HOST_URL }),
    ],
    expected: "right",
  },
  {
    name: "a cycle of revisits",
    revisit: revisitOf(OTHER_HOST_URL, { id: "revisit-2022" }),
    others: [revisitOf("http://c.test/", { year: "2022", id: `revisit-${REVISIT_YEAR}` }), wordPage("wrong")],
    expected: undefined,
  },
  {
    name: "an original with an error status, by its digest",
    revisit: revisitOf(OTHER_HOST_URL, { digest: digestOf("right") }),
    others: [wordPage("right", { status: 404 })],
    expected: "right",
  },
  {
    name: "an original with an error status, by its URL and date",
    revisit: revisitOf(OTHER_HOST_URL, byUrlAndDate),
    others: [wordPage("wrong", { year: "2019" }), wordPage("right", { status: 404 })],
    expected: "right",
  },
  {
    name: "an original that is missing",
    revisit: revisitOf(OTHER_HOST_URL, { ...byUrlAndDate, id: "lost", digest: digestOf("lost") }),
    others: [
      wordPage("older", { year: "2019" }),
      wordPage("redirect", { status: 301 }),
      wordPage("unrelated", { url: OTHER_HOST_URL }),
    ],
    expected: undefined,
  },
];

/** The words of the texts under which a search finds the revisit under test. */
export async function wordsFoundBySearch(store) {
  const collection = await store.collection("c");
  const words = "right wrong older newer failed later posted fetched redirect unrelated".split(" ");
  const found = [];
  for (const word of words) {
    const { total } = await collection.search(word, { from: REVISIT_YEAR, to: REVISIT_YEAR });
    if (total > 0) found.push(word);
  }
  return found;
}

/** The word that replay serves for the revisit under test. Without an original it serves another capture, or none. */
export async function wordFoundByReplay(get, { url = OTHER_HOST_URL, postBody } = {}) {
  const post = postBody && { method: "POST", headers: { "Content-Type": POST_TYPE }, body: postBody };
  const { headers, text } = await get(`/c/${REVISIT_YEAR}0101000000id_/${url}`, post);
  return headers["memento-datetime"]?.includes(REVISIT_YEAR) ? text.slice("<p>".length) : undefined;
}
