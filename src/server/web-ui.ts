// The handlers for the web UI's page and its files. The UI itself is in `src/frontend/ui`.
import { sendAsset } from "../replay/assets.js";
import { HTML_TYPE, HttpError, reply } from "../replay/http.js";
import { ownPagePolicy } from "../replay/policy.js";
import type { RequestContext } from "./context.js";

const PAGE = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>warcsmith</title>
<link rel="stylesheet" href="/_/assets/ui.css"><link rel="icon" href="/_/assets/icon.svg">
<script defer src="/_/assets/ui.js"></script>
<body><noscript>This page needs JavaScript. Its data is at <a href="/_/api/collections">/_/api/collections</a>.</noscript>
`;
const POLICY = ownPagePolicy("'self'", ["img-src 'self'", "connect-src 'self'", "form-action 'self'"]);

/** Sends the UI's only page. If the path names a collection that does not exist, the status is 404. */
export async function webUi({ exchange, path, store }: RequestContext): Promise<void> {
  // A collection that fails to open does exist, and the page will show that error.
  const exists =
    path.collection === undefined || (await store.find(path.collection).then(Boolean, () => true));
  exchange.policy = POLICY;
  reply(exchange, exists ? 200 : 404, HTML_TYPE, PAGE);
}

export function asset({ exchange, path }: RequestContext): void {
  sendAsset(exchange, path.name ?? "");
}

export function unknownApiCall(): never {
  throw new HttpError(404, "the API has no such call");
}
