import { render as mount } from "preact";
import { App } from "./App";
import { follow } from "./follow";
import { fontFaces, keepViewInUrl, mirrorTheme, onReloadButton } from "./host";

/** The bundled style sheet; the build fills it in. */
declare const STYLES: string;

/** TensorBoard calls this once, inside the tab's frame. */
export function render(): void {
  document.documentElement.lang = "en";
  document.title = "Epochs";
  document.head.appendChild(document.createElement("style")).textContent = fontFaces() + STYLES;
  mirrorTheme();
  keepViewInUrl();
  onReloadButton(follow());
  mount(<App />, document.body.appendChild(document.createElement("div")));
}
