import { useLayoutEffect, useState } from "preact/hooks";
import { ask } from "./routes";
import { overview, staging } from "./state";

/** After a failure, the wait before the next try doubles from the first to the second. */
const [FIRST_RETRY_MS, SLOWEST_RETRY_MS] = [1000, 30_000];

export interface Answer<Query, Reply> {
  query: Query;
  reply: Reply;
}

/**
 * The reply to a query, asked again when the data changes; a null query asks nothing.
 *
 * The last answer stays until the next arrives. A new query cancels the request under way, but
 * new data waits for it, so that a fast writer cannot starve a slow reply. A request that
 * fails is tried again, since finished logs bring no new data that would.
 */
export function useReply<Query, Reply>(route: string, query: Query | null) {
  const [answer, setAnswer] = useState<Answer<Query, Reply> | null>(null);
  const [settled, setSettled] = useState({ body: "", error: "" });
  const body = query && JSON.stringify(query);

  useLayoutEffect(() => {
    if (!body) return;
    const controller = new AbortController();
    const { signal } = controller;
    let running = false;
    let retry: number | undefined;
    let wait = FIRST_RETRY_MS;
    async function refresh(body: string) {
      if (running) return;
      running = true;
      let asked: unknown;
      while (asked !== overview.peek() && !signal.aborted) {
        asked = overview.peek();
        clearTimeout(retry);
        try {
          const reply = await ask<Reply>(route, body, signal);
          if (signal.aborted) return;
          setAnswer({ query: JSON.parse(body), reply });
          setSettled({ body, error: "" });
        } catch (error) {
          if (signal.aborted) return;
          setSettled({ body, error: (error as Error).message });
          retry = setTimeout(refresh, wait, body);
          wait = Math.min(2 * wait, SLOWEST_RETRY_MS);
        }
      }
      running = false;
    }
    const unsubscribe = overview.subscribe(() => refresh(body));
    return () => {
      unsubscribe();
      clearTimeout(retry);
      controller.abort();
    };
  }, [route, body]);

  const busy = body !== null && (body !== settled.body || staging.value);
  return { answer, error: settled.error, busy };
}
