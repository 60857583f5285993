// What waits for a person and what runs, as several views count it. The past has neither.
import { isReadOnly } from "./base/route.js";
import { useView } from "./base/views.js";

const LIVE_MILLISECONDS = 700;

/** The open runs and the newest others. */
export function useRuns({ isAside = false } = {}) {
  return useView(!isReadOnly() && "runs", { isAside, every: ({ runs }) => runs.some((run) => run.live) && LIVE_MILLISECONDS });
}

/** @param {any} inbox */
function countIn({ runs, reviews, requests, clashes, proposed, held, pull_requests }) {
  return [runs.flatMap((run) => run.needs), reviews, requests, clashes, proposed, held, pull_requests].flat().length;
}

export function useWaiting() {
  const { data: inbox } = useView(!isReadOnly() && "inbox", { isAside: true });
  const live = useRuns({ isAside: true }).data?.runs.filter((run) => run.live) ?? [];
  return {
    waiting: inbox ? countIn(inbox) : 0,
    parked: new Set(inbox?.runs.map((run) => run.ticket)),
    live,
    liveRuns: new Map(live.map((run) => [run.ticket, run])),
  };
}
