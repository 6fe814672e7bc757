// Reads archives into plain objects that tests can compare.
import { readWarc } from "warcsmith";

/** Decodes each byte as one character. */
export const text = (bytes) => Buffer.from(bytes).toString("latin1");

/**
 * Reads a whole source, and continues after damage. `inspect` is called while each record's body is still readable, and
 * its result is added to that record's entry. `names` are the URLs without `http://example.com/`, and `codes` are the
 * distinct codes of the warnings.
 */
export async function read(source, options = {}, inspect = async () => ({})) {
  const result = { records: [], warnings: [], damage: [] };
  const listeners = {
    onWarning: (warning) => result.warnings.push(warning),
    onDamage: (damage) => result.damage.push(damage),
  };
  for await (const record of readWarc(source, { ...listeners, ...options })) {
    const block = text(await record.block.bytes());
    const { type, url, offset, length } = record;
    result.records.push({
      record,
      type,
      url,
      offset,
      length,
      block,
      ...(await inspect(record)),
    });
  }
  return {
    ...result,
    names: result.records.map(({ url }) => url?.replace("http://example.com/", "")),
    codes: [...new Set(result.warnings.map(({ code }) => code))],
  };
}

/** The error that reading without `onDamage` throws, or `undefined` if there is none. */
export const failure = (source, options) =>
  read(source, { onDamage: undefined, ...options }).then(
    () => undefined,
    (error) => error,
  );

/** The first record's HTTP message, with its payload and its decoded content as text. */
export async function readHttp(source, options) {
  const result = await read(source, options, async (record) => ({
    http: await record.http(),
    payload: text(await record.payload.bytes()),
    content: text(await record.content.bytes()),
  }));
  return { ...result.records[0], codes: result.codes };
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}
