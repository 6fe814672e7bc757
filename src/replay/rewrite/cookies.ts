/** Removes the `Expires` attribute of a cookie that was still valid at capture time, so that it is valid in replay. */
export function withoutFutureExpiry(cookie: string, capturedAt: Date): string {
  return cookie.replace(/;\s*expires\s*=([^;]*)/i, (attribute, expiry: string) =>
    new Date(expiry) > capturedAt ? "" : attribute,
  );
}
