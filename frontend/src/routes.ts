/** Requests to the plugin's routes. A failure's message says what to do. */

import type { Refusal } from "./api";

/** What TensorBoard's own POSTs carry. A proxy may refuse a request that lacks it. */
function protection(): Record<string, string> {
  const token = document.cookie.match(/(?:^|; *)XSRF-TOKEN=([^;]*)/)?.[1];
  return { "X-XSRF-Protected": "1", ...(token && { "X-XSRF-TOKEN": decodeURIComponent(token) }) };
}

/** A GET, or with a JSON `body` a POST. */
export async function request(route: string, body?: string, signal?: AbortSignal) {
  const headers = { "Content-Type": "application/json", ...protection() };
  const response = await fetch(new URL(route, import.meta.url), {
    ...(body && { method: "POST", body, headers }),
    signal,
  }).catch(() => {
    throw new Error("TensorBoard does not answer. Check that it is still running.");
  });
  if (response.ok) return response;
  if (response.headers.get("Content-Type")?.includes("json")) {
    throw new Error(((await response.json()) as Refusal).error);
  }
  throw new Error(`TensorBoard answered with error ${response.status}. Its terminal says why.`);
}

type Replies = (route: string, body: string) => unknown;
let recorded: Replies | null = null;

/** A report has no server, and gives the replies itself. */
export function replyWith(replies: Replies): void {
  recorded = replies;
}

export const isLive = () => recorded === null;

export async function ask<Reply>(route: string, body?: string, signal?: AbortSignal) {
  if (recorded) return recorded(route, body ?? "{}") as Reply;
  return (await (await request(route, body, signal)).json()) as Reply;
}
