/** Ties to the TensorBoard page around the tab: its fonts, theme, URL and reload button. */

import { effect, signal } from "@preact/signals";
import { choicesIn, choose, chosen, linkTo, type View } from "./view";

export const dark = signal(false);

/** TensorBoard serves its own fonts, which a frame does not inherit. */
export function fontFaces(): string {
  return [...parent.document.querySelectorAll("style")]
    .flatMap(({ sheet }) => [...(sheet?.cssRules ?? [])])
    .filter((rule) => rule.constructor.name === "CSSFontFaceRule")
    .map(({ cssText }) => cssText)
    .join("");
}

export function showTheme(isDark: boolean): void {
  document.documentElement.classList.toggle("dark", isDark);
  dark.value = isDark;
}

export function mirrorTheme(): void {
  const { body } = parent.document;
  const mirror = () => showTheme(body.classList.contains("dark-mode"));
  new MutationObserver(mirror).observe(body, { attributeFilter: ["class"] });
  mirror();
}

export function keepViewInUrl(): void {
  const read = () => choose(choicesIn(parent.location.href));
  const write = (choices: Partial<View>) =>
    parent.history.replaceState(parent.history.state, "", linkTo(parent.location.href, choices));
  read();
  parent.addEventListener("hashchange", read);
  effect(() => {
    // Browsers refuse history updates that come as fast as a slider moves.
    const timer = setTimeout(write, 100, chosen());
    return () => clearTimeout(timer);
  });
}

export function onReloadButton(reload: () => void): void {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type !== "experimental.DataReloaded") return;
    port1.postMessage(JSON.stringify({ ...message, payload: null, isReply: true }));
    reload();
  };
  parent.postMessage("experimental.bootstrap", location.origin, [port2]);
}
