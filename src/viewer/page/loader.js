// Fetches the pictures that the page lacks, one at a time and the most wanted first.
import { askPicture, Unreachable } from "./api.js";
import { onUpdate, state, update } from "./state.js";

const RETRY_MS = 1000;

// A quick request that is no longer the most wanted may go on for a moment. Otherwise a slider that
// keeps moving would cancel every picture. A slow one waits until the slider rests.
const PATIENCE_MS = 400, REST_MS = 150;

/** A place for one picture. Its `key` tells which plane and settings it shows. */
export class Layer {
  picture = null;
  key = "";
  asked = ""; // the whole request
  failure = null; // a key, and the server's message for it

  /**
   * What to fetch so that it shows `plane`, or null. `view` has the members of the request that do
   * not change the values, and `accept` gets the picture and the milliseconds that it took.
   */
  need(plane, view, accept, isSlow = false) {
    const key = JSON.stringify(plane), request = { ...plane, ...view };
    const asked = JSON.stringify(request);
    if (this.failure?.key !== key) this.failure = null;
    if (this.failure || this.asked === asked) return null;
    return { layer: this, key, request, asked, accept, isSlow };
  }

  shows(plane) {
    return this.key === JSON.stringify(plane);
  }
}

/** `findNeeds` gives what all layers need, in order. `layers` are those whose failures count. */
export function startLoader(findNeeds, layers) {
  let underWay = null, timer = null;

  async function fetchPicture(need) {
    const mine = underWay = { ...need, started: performance.now(), stop: new AbortController() };
    try {
      const picture = await askPicture(need.request, mine.stop.signal);
      Object.assign(need.layer, { picture, key: need.key, asked: need.asked });
      need.accept(picture, performance.now() - mine.started);
      state.outage = "";
    } catch (error) {
      if (underWay !== mine) return;
      if (mine.stop.signal.aborted) underWay = null;
      else if (error instanceof Unreachable) {
        state.outage = error.message;
        update();
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      } else need.layer.failure = { key: need.key, message: error.message };
    }
    if (underWay === mine) underWay = null;
    load();
    update();
  }

  function load() {
    const [need] = findNeeds().filter(Boolean);
    clearTimeout(timer);
    timer = null;
    state.fault = layers.find((layer) => layer.failure)?.failure.message ?? "";
    if (need?.layer === underWay?.layer && need?.asked === underWay?.asked) return;
    const wait = Math.max(
      underWay && !underWay.isSlow ? underWay.started + PATIENCE_MS : 0,
      need?.isSlow ? state.changedAt + REST_MS : 0,
    ) - performance.now();
    if (wait > 0) timer = setTimeout(load, wait);
    else if (need) fetchPicture(need);
    else underWay.stop.abort();
  }

  onUpdate(load);
  return () => underWay !== null || timer !== null;
}
