// Recognizes and splits `s3://BUCKET/KEY` URLs.
import { WarcsmithError } from "../../message/error.js";

/** Whether an input or output, of any type, is an `s3://` URL. */
export function isS3Url(location: unknown): boolean {
  return (typeof location === "string" || location instanceof URL) && /^s3:\/\//i.test(location.toString());
}

/** Whether an `s3://` URL names a whole bucket, or ends in a slash and so names all the keys under a prefix. */
export function isS3Prefix(location: unknown): boolean {
  return isS3Url(location) && /^s3:\/\/[^/]*$|\/$/i.test(String(location));
}

/** Splits an `s3://` URL. As in the AWS command line, the key is taken literally and is not percent-decoded. */
export function splitS3(url: string): { bucket: string; key: string } {
  const [, bucket, key = ""] = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/is.exec(url) ?? [];
  if (bucket === undefined) {
    throw new WarcsmithError("invalid-argument", "it names no bucket; the form is s3://BUCKET/KEY");
  }
  // The URL of the request would resolve such a segment, and so name a different key.
  if (/(?:^|\/)\.\.?(?:\/|$)/.test(key)) {
    throw new WarcsmithError("invalid-argument", 'a key cannot have "." or ".." between slashes');
  }
  return { bucket, key };
}
