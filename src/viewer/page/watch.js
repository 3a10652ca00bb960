// Asks the server how things stand while any are under way, and follows a source that grows.
import { askFacts } from "./api.js";
import { byId } from "./dom.js";
import { Pane } from "./pane.js";
import { onUpdate, readSetup, state, update } from "./state.js";

const POLL_MS = 200;

/** A pane rests this many times as long as its picture took, before it takes in new views. */
const REST = 3;

export function isArriving() {
  const { arrival } = state.status;
  return Boolean(arrival) && !arrival.complete && !arrival.message;
}

/** The growing pane goes on to the newest plane, unless it was moved away from there. */
function takeInViews(panes, growing) {
  const { changes, views } = state.status.arrival;
  for (const pane of panes.filter(({ arrived }) => arrived !== changes)) {
    if (isArriving() && performance.now() - pane.finished < REST * pane.milliseconds) continue;
    pane.arrived = changes;
    pane.gray.isDue = !isArriving();
    if (pane !== growing || !views) continue;
    if (!(pane.index < Math.min(pane.newest, pane.shape?.[0] - 1))) {
      pane.space.cursor[0] = views - 1;
    }
    pane.newest = views - 1;
  }
}

function showArrival(things) {
  const { views, expected, message } = state.status.arrival;
  const count = `${views}${expected && isArriving() ? ` of ${expected}` : ""} ${things}`;
  const text = `${isArriving() ? "Live" : message ? "Stopped" : "Complete"}: ${count}`;
  Object.assign(byId("live"), { hidden: false, textContent: text });
}

export async function watchServer({ columns, growing }, isLoading) {
  const panes = columns.flat().filter((it) => it instanceof Pane);
  if (state.status.arrival) onUpdate(() => showArrival(growing.things));
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (
      !isLoading() && !state.status.arrival && state.status.run.state !== "running" && !state.outage
    ) continue;
    try {
      const status = await askFacts("status");
      const [now, before] = [status.arrival, state.status.arrival];
      if (now?.changes !== before?.changes && (now.complete || before.complete)) await readSetup();
      Object.assign(state, { status, outage: "" });
    } catch (error) {
      state.outage = error.message;
    }
    if (state.status.arrival && !isLoading()) takeInViews(panes, growing.pane);
    update();
  }
}
