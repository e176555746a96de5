/** The colours of what is no training's, and the line style of what is no split's. */

export const ABANDONED_DASH = [2, 2];

export function inkOf(dark: boolean) {
  return dark
    ? { text: "#e8eaed", faint: "#b4b8bd", grid: "#404040", rule: "#595959", paper: "#303030" }
    : { text: "#212121", faint: "#616161", grid: "#efefef", rule: "#d4d4d4", paper: "#ffffff" };
}

export type Ink = ReturnType<typeof inkOf>;
export const FONT_FAMILY = "Roboto, Noto, system-ui, sans-serif";
