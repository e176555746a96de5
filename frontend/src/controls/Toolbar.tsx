import { resetZoom } from "../chart/zoom";
import { ReportButton } from "../report/ReportButton";
import { view } from "../view";
import { AxisChoice } from "./AxisChoice";
import { FoldButton } from "./Folding";
import { PatternField } from "./PatternField";
import { Smoothing } from "./Smoothing";
import { Switch } from "./Switch";

export function Toolbar() {
  const isZoomed = view.zoom.value !== null || view.yRange.value.length > 0;
  return (
    <div class="toolbar">
      <FoldButton />
      <AxisChoice />
      <button
        type="button"
        class="tool"
        aria-pressed={view.logX.value}
        onClick={() => {
          view.logX.value = !view.logX.value;
        }}
      >
        log x
      </button>
      <Switch
        label="Values"
        options={[
          ["epoch", "Per epoch"],
          ["batch", "Per batch"],
          ["both", "Both"],
        ]}
        value={view.per.value}
        onChange={(per) => {
          view.per.value = per;
        }}
      />
      <div class="toolbar-rest">
        <Smoothing />
        <div class="toolbar-end">
          <button type="button" class="link" disabled={!isZoomed} onClick={() => resetZoom()}>
            Reset zoom
          </button>
          <PatternField label="Filter metrics" choice="metricFilter" />
          <ReportButton />
        </div>
      </div>
    </div>
  );
}
