export function isS3Url(place: unknown): boolean {
  return (typeof place === "string" || place instanceof URL) && /^s3:\/\//i.test(place.toString());
}

/** A whole bucket, or all the keys that start alike up to a slash. */
export function isS3Prefix(place: unknown): boolean {
  return isS3Url(place) && /^s3:\/\/[^/]*$|\/$/i.test(String(place));
}

/** The key is taken as it is written, as the AWS command does: nothing in it is percent-encoded. */
export function splitS3(url: string): { bucket: string; key: string } {
  const [, bucket, key = ""] = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/is.exec(url) ?? [];
  if (bucket === undefined) throw new Error("it names no bucket; the form is s3://BUCKET/KEY");
  // In the URL of a request, such a key would turn into another.
  if (/(?:^|\/)\.\.?(?:\/|$)/.test(key)) throw new Error('a key cannot have "." or ".." between slashes');
  return { bucket, key };
}
