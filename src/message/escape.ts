/** Percent-encodes control characters, so that archived text stays on its line and cannot drive a terminal. */
export function escapeControls(text: string): string {
  return text.replace(/[\0-\x1f\x7f-\x9f]/g, encodeURIComponent);
}

/** The same for a value among others that spaces separate. */
export function escapeField(text: string): string {
  return /[^!-~]/.test(text) ? text.replace(/[\0-\x20\x7f-\x9f]/g, encodeURIComponent) : text;
}

/** The same for text of many lines, which keeps its line ends and tabs. */
export function escapeProse(text: string): string {
  return text.replace(/\r(?!\n|$)|[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g, encodeURIComponent);
}

/** Escapes the control characters that `JSON.stringify` lets through. */
export function escapeJson(json: string): string {
  return json.replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}

export function toJson(value: unknown): string {
  return escapeJson(JSON.stringify(value));
}
