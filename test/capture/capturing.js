// What several of the capture tests share.
import { join } from "node:path";
import { createRecordingFetch, startCrawl } from "warcsmith/capture";
import { folder } from "../support/system.js";
import { recording } from "../support/web.js";

/** The address that `fakeNetwork` gives every host that it has no other address for. */
export const PUBLIC_ADDRESS = "93.184.216.34";

/** HTML that links to each of these references. */
export const links = (...references) =>
  references.map((reference) => `<a href="${reference}">x</a>`).join("");

/** The archive of one call to a recording fetch. */
export function fetched(url, options, init) {
  return recording((writer) => createRecordingFetch(writer, options)(url, init));
}

/** The archive of one call to a recording fetch that should fail, with the `error` that it rejected with. */
export async function failedFetch(url, options, init) {
  let error;
  const archive = await recording(async (writer) => {
    try {
      await createRecordingFetch(writer, options)(url, init);
    } catch (caught) {
      error = caught;
    }
  });
  return { ...archive, error };
}

/** Starts a crawl with no delay and no robots.txt, into a new folder unless the options name an output. */
export function startQuickCrawl(options) {
  return startCrawl({ output: join(folder(), "out.warc.gz"), delay: 0, ignoreRobots: true, ...options });
}

/** Resolves when a crawl reports this URL. */
export function urlReported(handle, url) {
  return new Promise((resolve) => {
    handle.on("url", (event) => {
      if (event.url === url) resolve(event);
    });
  });
}
