// Makes archived text safe to print: it stays on its line, and cannot send commands to a terminal.

/** Percent-encodes all control characters. */
export function escapeControls(text: string): string {
  return text.replace(/[\0-\x1f\x7f-\x9f]/g, encodeURIComponent);
}

/** Removes the control characters of ASCII, which are never part of a URL. */
export function withoutControls(url: string): string {
  return url.replace(/[\0-\x1f\x7f]/g, "");
}

/** Percent-encodes control characters and spaces, for one field of a space-separated line. */
export function escapeField(text: string): string {
  return /[^!-~]/.test(text) ? text.replace(/[\0-\x20\x7f-\x9f]/g, encodeURIComponent) : text;
}

/** Percent-encodes control characters except line ends and tabs, for text of several lines. */
export function escapeProse(text: string): string {
  return text.replace(/\r(?!\n|$)|[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g, encodeURIComponent);
}

/** Escapes the control characters that `JSON.stringify` leaves in its output. */
export function escapeJson(json: string): string {
  return json.replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}

/** Like `JSON.stringify`, but with every control character escaped. */
export function toJson(value: unknown): string {
  return escapeJson(JSON.stringify(value));
}
