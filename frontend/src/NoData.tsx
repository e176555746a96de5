import type { Overview } from "./api";
import { Notices } from "./Notices";

const EXAMPLE = `from tb_epochs_plugin import EpochLogger

with EpochLogger("logs/baseline") as log:
    for epoch in range(10):
        for x, y in batches:
            log.step({"loss": update(x, y)}, samples=len(x))
        log.end_epoch()`;

/** The page for a logdir that is missing or holds nothing to draw. */
export function NoData({ logdir, logdir_missing }: Overview) {
  return (
    <main class="no-data">
      <h1>{logdir_missing ? "The log directory does not exist" : "No metrics have been logged"}</h1>
      <p>
        TensorBoard is reading <code>{logdir}</code>. Charts appear here as soon as a training
        writes to it.
      </p>
      <Notices />
      <ul>
        <li>
          If you expected data, check that <code>--logdir</code> names a directory with{" "}
          <code>tfevents</code> files or a trainer’s CSV log somewhere below it.
        </li>
        <li>
          To see the tab at work, run <code>tb-epochs demo</code>.
        </li>
        <li>To log a training of your own:</li>
      </ul>
      <pre>{EXAMPLE}</pre>
    </main>
  );
}
