// Calls the JSON API, and shows the progress or failure of a call.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Answers } from "../../server/api/answers.js";
import { apiUrl, type QueryParams } from "./urls.js";

/** The state of something that is being loaded. While it is under way, it has neither a value nor an error. */
export interface LoadState<Value> {
  readonly value?: Value | undefined;
  readonly error?: string | undefined;
  /** Loads it again. The old value or error stays until there is a new one. */
  readonly retry: () => void;
}

/** Calls an endpoint. It rejects with a message that can be shown to the user. */
export async function callApi<Endpoint extends keyof Answers>(
  collection: string,
  endpoint: Endpoint,
  params: QueryParams,
  signal: AbortSignal,
): Promise<Answers[Endpoint]> {
  const response = await fetch(apiUrl(collection, endpoint, params), { signal }).catch(() => undefined);
  if (!response) throw new Error("The server does not answer");
  const body: unknown = await response.json().catch(() => undefined);
  if (response.ok && body) return body as Answers[Endpoint];
  const failure = body as { message?: string } | undefined;
  throw new Error(failure?.message ?? `The server answered ${response.status}`);
}

/**
 * Runs `load`, and runs it again whenever `key` changes. A load that is no longer needed is aborted. A load that
 * redirects to another view returns `undefined`.
 */
export function useLoad<Value>(
  key: string,
  load: (signal: AbortSignal) => Promise<Value | undefined>,
): LoadState<Value> {
  const [outcome, setOutcome] = useState<{ key?: string; value?: Value | undefined; error?: string }>({});
  const [retries, setRetries] = useState(0);
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    load(signal).then(
      (value) => {
        if (!signal.aborted) setOutcome({ key, value });
      },
      (error: Error) => {
        if (!signal.aborted) setOutcome({ key, error: error.message });
      },
    );
    return () => controller.abort();
  }, [key, retries]);
  const retry = (): void => setRetries((count) => count + 1);
  return outcome.key === key ? { value: outcome.value, error: outcome.error, retry } : { retry };
}

/** Loads the answer of one endpoint. */
export function useApi<Endpoint extends keyof Answers>(
  collection: string,
  endpoint: Endpoint,
  params: QueryParams = {},
): LoadState<Answers[Endpoint]> {
  return useLoad(apiUrl(collection, endpoint, params), (signal) =>
    callApi(collection, endpoint, params, signal),
  );
}

interface WhenLoadedProps<Value> {
  readonly state: LoadState<Value>;
  readonly children: (value: Value) => ComponentChildren;
}

/** Renders its children with the loaded value. Until then it shows "Loading…", or the error and a button to retry. */
export function WhenLoaded<Value>({ state, children }: WhenLoadedProps<Value>): VNode {
  if (state.error !== undefined) {
    return (
      <div class="state error" role="alert">
        <p>{state.error.replace(/^./, (letter) => letter.toUpperCase())}.</p>
        <button onClick={state.retry}>Try again</button>
      </div>
    );
  }
  if (state.value === undefined) {
    return (
      <p class="state loading" role="status">
        Loading…
      </p>
    );
  }
  return <>{children(state.value)}</>;
}
