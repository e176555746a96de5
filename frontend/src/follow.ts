/** Keeps the overview current while trainings write. */

import { batch, effect, signal } from "@preact/signals";
import type { Overview, Status } from "./api";
import { ask } from "./routes";
import { given, overview } from "./state";

const LOADING_POLL_MS = 100;
const POLL_MS = 1000;

export const loading = signal<Status["loading"]>(null);
export const failure = signal<string | null>(null);
/** The seconds for which the overview has held, as of the server's latest scan. */
export const overviewAge = signal(0);

/** Start polling. Returns a function that has the logdir scanned at once. */
export function follow(): () => void {
  let shown = "";
  let scan = false;
  let woken = false;
  let interrupt = () => {};

  function wake() {
    woken = true;
    interrupt();
  }

  async function poll() {
    const route = scan ? "status?reload=1" : "status";
    // A reload asks for everything again, even if the data is as it was.
    if (scan) shown = "";
    scan = false;
    const status = await ask<Status>(route);
    const query = JSON.stringify({ given: given.peek() });
    const wanted = `${status.version} ${!status.loading} ${query}`;
    const fresh = wanted === shown ? null : await ask<Overview>("overview", query);
    shown = wanted;
    batch(() => {
      if (fresh) overview.value = fresh;
      loading.value = status.loading;
      overviewAge.value = Math.max(status.now - (overview.value?.now ?? Infinity), 0);
      failure.value = null;
    });
  }

  async function loop() {
    for (;;) {
      woken = false;
      // The frame has no width while another of TensorBoard's tabs is open.
      if (!shown || (!document.hidden && innerWidth > 0)) {
        await poll().catch((error: Error) => {
          shown = "";
          failure.value = error.message;
        });
      }
      if (woken) continue;
      await new Promise<void>((resolve) => {
        interrupt = resolve;
        setTimeout(resolve, loading.peek() && !failure.peek() ? LOADING_POLL_MS : POLL_MS);
      });
    }
  }

  effect(() => {
    given.value;
    wake();
  });
  loop();
  return () => {
    scan = true;
    wake();
  };
}
