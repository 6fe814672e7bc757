// Turns an exchange into its two records.
import { newId, toFields } from "./fields.js";
import type { ExchangePart, NewExchange, NewRecord } from "./new-record.js";

/** The records of an exchange. Each gets the exchange's shared properties, and names the other as concurrent. */
export function exchangeRecords(exchange: NewExchange): { response: NewRecord; request: NewRecord } {
  const { request = { http: {} }, response, ...shared } = exchange;
  const date = shared.date ?? new Date();
  const requestId = request.id ?? newId();
  const responseId = response.id ?? newId();
  const toRecord = (type: string, part: ExchangePart, id: string, otherId: string): NewRecord => ({
    ...shared,
    type,
    date,
    ...part,
    id,
    headers: [...toFields(shared.headers), ...toFields(part.headers)],
    concurrentTo: [part.concurrentTo ?? [], otherId].flat(),
  });
  return {
    response: toRecord("response", response, responseId, requestId),
    request: toRecord("request", request, requestId, responseId),
  };
}
