// Gray windows, and the panel with the histogram that sets them.
import { byId } from "./dom.js";
import { clamp, rounded, shown, typedNumber } from "./numbers.js";
import { sortedSample } from "./picture.js";
import { onUpdate, state, update } from "./state.js";

const BARS = 128;

const quantile = (sorted, share) => sorted[Math.round(share * (sorted.length - 1))] ?? 0;

/** The window of some panes. `shares` are the quantiles that become black and white. */
export class GrayWindow {
  black = 0;
  white = 0;
  isAutomatic = true;
  isDue = false; // it is to fit the next picture in any case
  onSet = () => {};

  constructor(name, shares = [0.005, 0.995]) {
    Object.assign(this, { name, shares });
  }

  fitting(picture) {
    const sorted = sortedSample(picture);
    let [black, white] = this.shares.map((share) => quantile(sorted, share));
    if (black === white) [black, white] = [quantile(sorted, 0), quantile(sorted, 1)];
    // The server's limits keep metal from blackening the rest of a slice.
    const [least, most] = picture.limits ?? [];
    if (least < most && most < white) [black, white] = [Math.max(black, least), most];
    return { black, white };
  }

  fit(picture) {
    Object.assign(this, this.fitting(picture), { isAutomatic: true });
  }

  set(black, white) {
    if (!(black < white) || !Number.isFinite(white - black)) return;
    Object.assign(this, { black, white, isAutomatic: false });
    this.onSet();
  }

  /** It stays still while settings are compared, unless they move the values far out of it. */
  consider(pane, settings) {
    this.lead ??= pane;
    if (!this.isAutomatic || pane !== this.lead) return;
    const { picture } = pane.current, { black, white } = this.fitting(picture);
    const width = this.white - this.black;
    const isFar = Math.abs(black - this.black) + Math.abs(white - this.white) > 0.6 * width;
    const isWhole = pane.overview?.picture === picture;
    const isNew = settings !== this.settings && (isWhole || white - black < width / 50);
    if (this.isDue || (isFar && isNew) || white - black > 3 * width) this.fit(picture);
    Object.assign(this, { settings, isDue: false });
  }
}

export function fitGray() {
  const { gray, current } = state.active;
  if (current.picture) gray.fit(current.picture);
  gray.onSet();
  update();
}

/** The bars are as tall as the logarithm of their counts, as air would dwarf all else. */
function barsPath(sorted, [low, high]) {
  const counts = new Array(BARS).fill(0);
  for (const value of sorted) {
    const bar = Math.floor((value - low) / (high - low) * BARS);
    if (bar >= 0 && bar < BARS) counts[bar]++;
  }
  const tallest = Math.log(2 + Math.max(...counts)) * 1.1;
  const steps = counts.map((count) => `V${(1 - Math.log1p(count) / tallest).toFixed(3)}h1`);
  return `M0 1${steps.join("")}V1z`;
}

export function startGrayPanel() {
  const histogram = byId("histogram"), [band, bars] = histogram.children;
  const fields = { black: byId("black"), white: byId("white") };
  let span = [0, 1], dragged = null, drawn = {};

  const valueOf = (event) => {
    const { left, width } = histogram.getBoundingClientRect();
    return rounded(span[0] + (event.clientX - left) / width * (span[1] - span[0]), 5);
  };
  histogram.onpointerdown = (event) => {
    const { black, white } = state.active.gray;
    dragged = valueOf(event) < (black + white) / 2 ? "black" : "white";
    histogram.setPointerCapture(event.pointerId);
    histogram.onpointermove(event);
  };
  histogram.onpointermove = (event) => dragged && setEnd(dragged, valueOf(event));
  histogram.onlostpointercapture = () => dragged = null;

  function setEnd(end, value) {
    const { gray } = state.active, ends = { ...gray, [end]: value };
    gray.set(ends.black, ends.white);
    update();
  }

  for (const [end, field] of Object.entries(fields)) {
    field.onchange = () => {
      setEnd(end, typedNumber(field.value));
      field.value = shown(state.active.gray[end]);
    };
    field.onkeydown = (event) => {
      const { gray } = state.active, step = { ArrowUp: 0.02, ArrowDown: -0.02 }[event.key];
      if (!step) return;
      setEnd(end, gray[end] + step * (gray.white - gray.black));
      field.value = shown(gray[end]);
    };
  }
  byId("gray-auto").onclick = fitGray;

  onUpdate(() => {
    const { gray, current: { picture } } = state.active;
    byId("gray-of").textContent = gray.name;
    if (!picture) return;
    const sorted = sortedSample(picture);
    if (!dragged) {
      const low = Math.min(quantile(sorted, 0.001), gray.black);
      const high = Math.max(quantile(sorted, 0.999), gray.white), margin = (high - low) / 12 || 1;
      span = [low - margin, high + margin];
    }
    if (drawn.picture !== picture || drawn.span !== String(span)) {
      bars.setAttribute("d", barsPath(sorted, span));
      drawn = { picture, span: String(span) };
    }
    const place = (value) => clamp((value - span[0]) / (span[1] - span[0]), 0, 1) * BARS;
    band.setAttribute("x", place(gray.black));
    band.setAttribute("width", place(gray.white) - place(gray.black));
    for (const [end, field] of Object.entries(fields)) {
      if (field !== document.activeElement) field.value = shown(gray[end]);
    }
  });
}
