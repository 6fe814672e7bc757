// The headers of a response that browsers save as a file.
import { NO_SNIFFING } from "../../replay/http.js";
import type { HeaderList } from "../../replay/rewrite/headers.js";

const MAX_FILE_NAME_LENGTH = 100;

/** The file name may come from an archived URL, so it is reduced to safe characters. */
export function attachmentHeaders(type: string, fileName: string): HeaderList {
  const safeName = fileName
    .replace(/[^\w.-]+/g, "_")
    .replace(/^[._]+/, "")
    .slice(-MAX_FILE_NAME_LENGTH);
  const disposition = `attachment; filename="${safeName || "payload"}"`;
  return ["Content-Type", type, ...NO_SNIFFING, "Content-Disposition", disposition];
}
