// Captures for the tests of the CDX and Memento APIs.
import { httpBlock, revisit } from "../support/archives.js";
import { capture } from "../support/replay.js";

export const HOME = "http://example.com/";

/** Four captures of the home page, the last of which is a revisit of the first, and a stylesheet. */
export const HISTORY = [
  capture(HOME, "one", { date: "2020" }),
  capture(HOME, "one", { date: "2020-06" }),
  capture(HOME, "gone", { date: "2021", status: 404 }),
  revisit(httpBlock(""), {
    url: HOME,
    fields: {
      "WARC-Date": "2022-01-01T00:00:00Z",
      "WARC-Payload-Digest": "sha1:fe05bcdcdc4928012781a5f1a2a77cbb5398e106",
    },
  }),
  capture(`${HOME}a b?x=1`, "css", { type: "text/css" }),
];

export const manyCaptures = (count) =>
  Array.from({ length: count }, (_, i) => capture(`http://many.example/${i}`, `page ${i}`));
