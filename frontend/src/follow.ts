/** Keeps the overview and the scene current, while trainings write and the view changes. */

import { batch, computed, effect, signal } from "@preact/signals";
import type { Overview, Scene, Status } from "./api";
import { ask } from "./routes";
import { given, overview, scene, staging } from "./state";
import { chosen, type View, view } from "./view";

const LOADING_POLL_MS = 100;
const POLL_MS = 1000;

export const loading = signal<Status["loading"]>(null);
export const failure = signal<string | null>(null);
/** The seconds for which the overview has held, as of the server's latest scan. */
export const overviewAge = signal(0);

/** The choices that make no difference to the scene, or that are sent apart. */
const ASIDE: (keyof View)[] = [
  ...(["axis", "per", "zoom", "logX", "smoothing", "abandoned", "hiddenSplits", "band"] as const),
  ...(["pinned", "enlarged", "logY", "yRange", "outliers", "flipped"] as const),
  ...(["sortBy", "descending", "given", "colours"] as const),
];
const question = computed(() => JSON.stringify({ given: given.value, view: chosen(ASIDE) }));

/** The URL holds the colours for whoever opens it, and the browser remembers them by logdir. */
async function sceneFor(asked: string, { logdir }: Overview): Promise<Scene> {
  const [query, key] = [JSON.parse(asked), `epochs.slots:${logdir}`];
  query.view.colours = view.colours.peek() || (localStorage.getItem(key) ?? "");
  const reply = await ask<Scene>("scene", JSON.stringify(query));
  localStorage.setItem(key, reply.colours);
  return reply;
}

/** Start polling. Returns a function that has the logdir scanned at once. */
export function follow(): () => void {
  let [shown, staged] = ["", ""];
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
    const [asked, colours] = [question.peek(), view.colours.peek()];
    const query = JSON.stringify({ given: given.peek() });
    const wanted = `${status.version} ${!status.loading} ${query}`;
    const fresh = wanted === shown ? null : await ask<Overview>("overview", query);
    const known = fresh ?? overview.peek();
    const isStale = fresh || asked !== staged || colours !== scene.peek()?.colours;
    const next = isStale && known ? await sceneFor(asked, known) : null;
    [shown, staged] = [wanted, asked];
    batch(() => {
      if (fresh) overview.value = fresh;
      if (next) scene.value = next;
      if (next && colours === view.colours.peek()) view.colours.value = next.colours;
      staging.value = staged !== question.peek();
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
    const isRecoloured = view.colours.value !== scene.peek()?.colours;
    staging.value = question.value !== staged;
    if (staging.peek() || isRecoloured) wake();
  });
  loop();
  return () => {
    scan = true;
    wake();
  };
}
