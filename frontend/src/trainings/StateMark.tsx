import type { State, Training } from "../api";
import { formatDuration } from "../format";
import { secondsLeft, secondsSilent } from "./running";

const MEANINGS: Record<State, string> = {
  diverged: "Its train loss has ended in NaN or Inf.",
  silent: "It has been quiet for unusually long. It may have hung, crashed or stopped early.",
  running: "It wrote as lately as its own rhythm leads one to expect.",
  finished: "It reached its planned end, or its log says that it ended.",
};
/** Seconds. A longer silence is no news, so it is shown without alarm. */
const LONG_AGO = 86_400;

/** No finer than matters, since a row has little room. */
function roughly(seconds: number): string {
  const unit = seconds < 60 ? 1 : seconds < 36_000 ? 60 : 3600;
  return formatDuration(Math.round(seconds / unit) * unit);
}

function wording(training: Training, state: State): string {
  if (state === "silent") return `silent ${roughly(secondsSilent(training) ?? 0)}`;
  const left = secondsLeft(training);
  return left === null ? state : `≈${roughly(left)} left`;
}

/** A training's state in its colour. A running one tells its time left, if that is known. */
export function StateMark({ training }: { training: Training }) {
  const { state } = training;
  if (state === null) return null;
  const isOld = state === "silent" && (training.seconds_silent ?? 0) > LONG_AGO;
  return (
    <span class={`state ${state}${isOld ? " old" : ""}`} title={MEANINGS[state]}>
      {isOld ? state : wording(training, state)}
    </span>
  );
}
