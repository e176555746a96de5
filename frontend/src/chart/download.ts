/** A chart as a file. */

import type { ChartQuery } from "../api";
import type { Ink } from "../palette";
import { request } from "../routes";
import type { Figure } from "./figure";
import { pictureOf } from "./picture";

function save(blob: Blob, name: string, extension: string): void {
  const href = URL.createObjectURL(blob);
  const download = `${name.replace(/[^\p{L}\p{N}_-]+/gu, "_")}.${extension}`;
  Object.assign(document.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
}

/** Every point, whatever the zoom. */
export async function saveCsv(query: ChartQuery): Promise<void> {
  const response = await request("csv", JSON.stringify({ ...query, range: null }));
  save(await response.blob(), query.metric, "csv");
}

export async function savePng(name: string, caveat: string, figure: Figure, ink: Ink) {
  const picture = await pictureOf(name, caveat, figure, ink);
  save(await picture.convertToBlob(), `${name} by ${figure.axis}`, "png");
}
