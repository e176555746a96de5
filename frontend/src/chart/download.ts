/** A chart as a file. */

import type { CsvQuery } from "../api";
import { request } from "../routes";
import type { Figure } from "./figure";
import { pictureOf } from "./Picture";

/** A PNG has this many pixels for each of the picture's. */
const DENSITY = 2;

export function fileName(name: string): string {
  return name.replace(/[^\p{L}\p{N}_-]+/gu, "_");
}

export function save(blob: Blob, name: string, extension: string): void {
  const href = URL.createObjectURL(blob);
  const download = `${fileName(name)}.${extension}`;
  // To Firefox a link in the frame would navigate it, which TensorBoard's security policy forbids.
  const page = frameElement?.ownerDocument ?? document;
  Object.assign(page.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
}

/** Every point, whatever the zoom. */
export async function saveCsv(query: CsvQuery): Promise<void> {
  const response = await request("csv", JSON.stringify({ ...query, range: null }));
  save(await response.blob(), query.drawn ? `${query.metric} as drawn` : query.metric, "csv");
}

export async function saveSvg(name: string, figure: Figure): Promise<void> {
  const blob = new Blob([pictureOf(name, figure)], { type: "image/svg+xml" });
  save(blob, `${name} by ${figure.axis}`, "svg");
}

export async function savePng(name: string, figure: Figure): Promise<void> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(pictureOf(name, figure))}`;
  await image.decode();
  const sheet = new OffscreenCanvas(image.width * DENSITY, image.height * DENSITY);
  sheet.getContext("2d")?.drawImage(image, 0, 0, sheet.width, sheet.height);
  save(await sheet.convertToBlob(), `${name} by ${figure.axis}`, "png");
}
