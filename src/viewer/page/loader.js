// Fetches the pictures that the page lacks, one at a time and the most wanted first.
import { askPicture, Unreachable } from "./api.js";
import { onUpdate, state, update } from "./state.js";

const RETRY_MS = 1000;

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
  need(plane, view, accept, patience = 400) {
    const key = JSON.stringify(plane), request = { ...plane, ...view };
    const asked = JSON.stringify(request);
    if (this.failure?.key !== key) this.failure = null;
    if (this.failure || this.asked === asked) return null;
    return { layer: this, key, request, asked, accept, patience };
  }

  shows(plane) {
    return this.key === JSON.stringify(plane);
  }
}

/** `findNeeds` gives what all layers need, in order. `layers` are those whose failures count. */
export function startLoader(findNeeds, layers) {
  let underWay = null, timer, outage = "";

  async function fetchPicture(need) {
    const mine = underWay = { ...need, started: performance.now() };
    try {
      const picture = await askPicture(need.request);
      Object.assign(need.layer, { picture, key: need.key, asked: need.asked });
      need.accept(picture, performance.now() - mine.started);
      outage = "";
    } catch (error) {
      if (underWay !== mine) return;
      if (error instanceof Unreachable) {
        outage = error.message;
        update();
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      } else need.layer.failure = { key: need.key, message: error.message };
    }
    if (underWay === mine) underWay = null;
    load();
    update();
  }

  // A request that is no longer the most wanted may go on for a moment. Otherwise a slider that
  // keeps moving would cancel every picture.
  function load() {
    const [need] = findNeeds().filter(Boolean);
    clearTimeout(timer);
    state.fault = outage || (layers.find((layer) => layer.failure)?.failure.message ?? "");
    if (!need || (need.layer === underWay?.layer && need.asked === underWay.asked)) return;
    const wait = underWay ? underWay.started + underWay.patience - performance.now() : 0;
    if (wait > 0) timer = setTimeout(load, wait);
    else fetchPicture(need);
  }

  onUpdate(load);
  return () => underWay !== null;
}
