// Line plots: a profile, an A-scan and a spectrum.
import { element, shape, watchSize } from "./dom.js";
import { Layer } from "./loader.js";
import { lengthText, roundStep, shown } from "./numbers.js";
import { valueAt } from "./picture.js";
import { onUpdate, state, update } from "./state.js";
import { both } from "./viewport.js";

const MARGIN = { left: 52, right: 16, top: 6, bottom: 22 };

function ticks(low, high, most) {
  const step = roundStep((high - low) / most * 2.4), first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

export class Plot {
  size = [0, 0];

  constructor(id, title) {
    this.caption = element("span");
    this.svg = shape("svg", { class: "plot", role: "img", "aria-label": title });
    this.element = element(
      "section",
      { class: "pane", id },
      element("h2", {}, title, this.caption),
      element("div", { class: "well" }, this.svg),
    );
    watchSize(this.svg.parentElement, (size) => {
      this.size = size;
      update();
    });
  }

  /** The curves run from 0 to `length`. A second one is that of the previous setting. */
  draw(curves, length) {
    const [height, width] = this.size;
    const finite = curves.flatMap((curve) => [...curve].filter(Number.isFinite));
    if (!finite.length || !length || width < 100 || height < 40) return this.svg.replaceChildren();
    let [low, high] = [Math.min, Math.max].map((end) => finite.reduce((a, b) => end(a, b)));
    const room = (high - low) / 20 || Math.abs(high) / 20 || 1;
    [low, high] = [low - room, high + room];
    const right = width - MARGIN.right, bottom = height - MARGIN.bottom;
    const x = (at) => MARGIN.left + at / length * (right - MARGIN.left);
    const y = (value) => bottom - (value - low) / (high - low) * (bottom - MARGIN.top);
    const label = (value, x, y, anchor) =>
      shape("text", { x, y, "text-anchor": anchor }, shown(value));
    const path = (curve) => {
      const points = Array.from(
        curve,
        (value, i) => [x(i / (curve.length - 1 || 1) * length), y(value)],
      );
      const drawn = points.filter((point) => Number.isFinite(point[1]));
      return drawn.map((point, i) => (i ? "L" : "M") + point.map((at) => at.toFixed(1))).join("");
    };
    this.svg.replaceChildren(
      ...ticks(low, high, height / 32).flatMap((value) => [
        shape("path", {
          class: "grid",
          d: `M${MARGIN.left} ${Math.round(y(value)) + 0.5}H${right}`,
        }),
        label(value, MARGIN.left - 6, y(value) + 4, "end"),
      ]),
      ...ticks(0, length, width / 60).map((at) => label(at, x(at), height - 7, "middle")),
      ...curves.map((curve, i) =>
        shape("path", { class: i ? "curve previous" : "curve", d: path(curve) })
      ).reverse(),
    );
  }
}

/** A plot of one row or column that the server gives. `line` gives its plane, box and caption. */
export class LinePlot extends Plot {
  current = new Layer();

  constructor(id, title, line) {
    super(id, title);
    this.line = line;
    onUpdate(() => {
      const values = this.current.picture?.values;
      const { size } = this;
      if (!values || (this.drawn?.values === values && this.drawn.size === size)) return;
      this.draw([values], values.length - 1);
      this.drawn = { values, size };
    });
  }

  needs() {
    const { plane, box, caption } = this.line() ?? {};
    const accept = () => this.caption.textContent = caption;
    const need = plane && this.current.need(plane, { box }, accept), { failure } = this.current;
    if (failure && !state.fault) this.caption.textContent = failure.message;
    return [need];
  }
}

/** The values along the line that was drawn, from the pictures on the screen. */
export function newProfilePlot() {
  const plot = new Plot("profile", "Profile");
  plot.element.hidden = true;
  onUpdate(() => {
    // It comes with its tool, so that the pane does not shrink under a line that is being drawn.
    plot.element.hidden = !state.profile && state.tool !== "profile";
    if (!state.profile) {
      plot.caption.textContent = "Drag a line in a pane";
      return plot.draw([], 0);
    }
    const { pane, from, to } = state.profile, { spacing } = pane.current.picture;
    const run = both((axis) => to[axis] - from[axis]), steps = Math.max(...run.map(Math.abs), 1);
    const isInMm = both((axis) => spacing[axis] || !run[axis]).every(Boolean);
    const length = Math.hypot(...both((axis) => run[axis] * (isInMm ? spacing[axis] : 1)));
    const curve = ({ picture }) =>
      Array.from({ length: steps + 1 }, (_, i) => {
        return valueAt(picture, both((axis) => from[axis] + run[axis] * i / steps));
      });
    const extent = isInMm ? lengthText(length) : `${shown(length)} samples`;
    plot.caption.textContent = `${pane.unit() || "values"} along ${extent}${
      pane.compares ? "; dashed: previous" : ""
    }`;
    const unit = !isInMm || length >= 0.1 ? 1 : length >= 1e-3 ? 1e3 : 1e6;
    plot.draw([pane.current, ...pane.compares ? [pane.previous] : []].map(curve), length * unit);
  });
  return plot;
}
