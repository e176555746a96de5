/** A chart as a file. */

import type { ChartQuery } from "../api";
import { FONT_FAMILY, type Ink } from "../palette";
import { request } from "../routes";
import type { Figure } from "./figure";

const [MARGIN, ROW, SAMPLE] = [12, 18, 24];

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

/** The drawn chart, with a title above and a legend below. */
export async function savePng(title: string, chart: HTMLCanvasElement, figure: Figure, ink: Ink) {
  const { clientWidth: width, clientHeight: height } = chart;
  const sheet = new OffscreenCanvas(1, 1);
  const pen = sheet.getContext("2d") as OffscreenCanvasRenderingContext2D;
  pen.font = `12px ${FONT_FAMILY}`;

  const entries = figure.traces
    .filter(({ faint }) => !faint)
    .map((trace) => ({ ...trace, text: `${trace.line.training} ${trace.line.split}` }))
    .sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true }));
  const widest = Math.max(0, ...entries.map(({ text }) => pen.measureText(text).width));
  const column = SAMPLE + 6 + widest + MARGIN;
  const columns = Math.max(1, Math.floor(width / column));
  const legendTop = 2 * MARGIN + ROW + height;

  sheet.width = (Math.max(width, column) + 2 * MARGIN) * devicePixelRatio;
  sheet.height = (legendTop + Math.ceil(entries.length / columns) * ROW + 4) * devicePixelRatio;
  pen.fillStyle = ink.paper;
  pen.fillRect(0, 0, sheet.width, sheet.height);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.drawImage(chart, MARGIN, MARGIN + ROW, width, height);
  Object.assign(pen, { fillStyle: ink.text, textBaseline: "middle", lineWidth: 2 });
  pen.font = `500 14px ${FONT_FAMILY}`;
  pen.fillText(title, MARGIN, MARGIN + 6);
  pen.font = `12px ${FONT_FAMILY}`;
  for (const [i, { text, colour, dash }] of entries.entries()) {
    const [x, y] = [MARGIN + (i % columns) * column, legendTop + Math.floor(i / columns) * ROW];
    pen.strokeStyle = colour;
    pen.setLineDash(dash);
    pen.stroke(new Path2D(`M${x} ${y}h${SAMPLE}`));
    pen.fillText(text, x + SAMPLE + 6, y);
  }
  save(await sheet.convertToBlob(), title, "png");
}
