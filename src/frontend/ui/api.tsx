import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Answers } from "../../server/api/answers.js";
import { apiUrl, type Params } from "./places.js";

export interface Loading<Value> {
  readonly value?: Value | undefined;
  readonly error?: string;
  readonly retry: () => void;
}

export async function ask<Call extends keyof Answers>(
  name: string,
  call: Call,
  params: Params,
  signal: AbortSignal,
): Promise<Answers[Call]> {
  const response = await fetch(apiUrl(name, call, params), { signal }).catch(() =>
    Promise.reject(new Error("The server does not answer")),
  );
  const body = (await response.json().catch(() => undefined)) as
    (Answers[Call] & { message?: string }) | undefined;
  if (!response.ok || !body) throw new Error(body?.message ?? `The server answered ${response.status}`);
  return body;
}

/** Loads something anew when `key` changes. `retry` keeps what is shown until the new value is there. */
export function useLoad<Value>(key: string, load: (signal: AbortSignal) => Promise<Value>): Loading<Value> {
  const [state, setState] = useState<{ key?: string; value?: Value; error?: string }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    const stop = new AbortController();
    load(stop.signal).then(
      (value) => stop.signal.aborted || setState({ key, value }),
      (error: Error) => stop.signal.aborted || setState({ key, error: error.message }),
    );
    return () => stop.abort();
  }, [key, round]);
  return { ...(state.key === key && state), retry: () => setRound((last) => last + 1) };
}

export function useApi<Call extends keyof Answers>(
  name: string,
  call: Call,
  params: Params = {},
): Loading<Answers[Call]> {
  return useLoad(apiUrl(name, call, params), (signal) => ask(name, call, params, signal));
}

/** Shows something that is loading, has failed, or is there. */
export function Loaded<Value>({
  from,
  children,
}: {
  from: Loading<Value>;
  children: (value: Value) => ComponentChildren;
}): VNode {
  if (from.error !== undefined)
    return (
      <div class="state error" role="alert">
        <p>{from.error.replace(/^./, (first) => first.toUpperCase())}.</p>
        <button onClick={from.retry}>Try again</button>
      </div>
    );
  return from.value === undefined ? (
    <p class="state loading" role="status">
      Loading…
    </p>
  ) : (
    <>{children(from.value)}</>
  );
}
