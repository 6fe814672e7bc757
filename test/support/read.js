import { readWarc } from "warcsmith";

export const text = (bytes) => Buffer.from(bytes).toString("latin1");

/** Reads everything, resuming after damage. `each` takes what it needs from a record while that is current. */
export async function read(source, options = {}, each = async () => ({})) {
  const result = { records: [], warnings: [], damage: [] };
  const listeners = { onWarning: (w) => result.warnings.push(w), onDamage: (d) => result.damage.push(d) };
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
      ...(await each(record)),
    });
  }
  return {
    ...result,
    names: result.records.map(({ url }) => url?.replace("http://example.com/", "")),
    codes: [...new Set(result.warnings.map(({ code }) => code))],
    losses: result.damage.map(({ code, offset, end }) => [code, offset, end]),
  };
}

/** What stops a plain loop over the source. */
export const failure = (source, options) =>
  read(source, { onDamage: undefined, ...options }).then(
    () => undefined,
    (error) => error,
  );

/** The first record's HTTP message, with its body in both views. */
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
