/** A cookie that was still good when it was captured has to be so in replay. */
export function unexpired(cookie: string, captured: Date): string {
  return cookie.replace(/;\s*expires\s*=([^;]*)/i, (attribute, date: string) =>
    new Date(date) > captured ? "" : attribute,
  );
}
