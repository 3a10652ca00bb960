// A pane shows one plane of a space, and knows which picture it needs for that.
import { element, watchSize } from "./dom.js";
import { drawPane } from "./drawing.js";
import { attachGestures } from "./gestures.js";
import { Layer } from "./loader.js";
import { shown } from "./numbers.js";
import { covers, valueAt } from "./picture.js";
import { state, update } from "./state.js";
import { both, Viewport } from "./viewport.js";

/** A picture that takes longer than this is preceded by a coarse one. */
const SLOW_MS = 150;

/** Three named axes that panes share. The cursor starts in the middle. */
export const newSpace = (...names) => ({ names, cursor: [null, null, null], region: null });

/** A narrow pane leaves the name out. */
const named = (name, index) => [element("span", { class: "axis-name" }, `${name} `), index];

export class Pane {
  view = new Viewport();
  current = new Layer();
  previous = new Layer();
  overview = null; // the last picture of the whole plane, which shows while a detail is fetched
  pointer = null; // in the plane
  milliseconds = 0; // that the last fine picture took
  finished = -Infinity; // when it came
  arrived = state.status.arrival?.changes; // which state of a followed source it shows

  /**
   * `axes` are those of `space` along which the planes follow each other (or null), the rows and
   * the columns. `changesFor` gives the changes that the plane is made with. The hook `onPicture`
   * sees each new picture first, and `air` gives the value of air in a CT slice.
   */
  constructor(options) {
    Object.assign(
      this,
      { changesFor: (changes) => changes, unit: () => "", sharpness: 1 },
      options,
    );
    this.canvas = element("canvas", { tabindex: 0, role: "img", "aria-label": this.title });
    this.position = element("span");
    this.slider = element("input", { type: "range", "aria-label": `${this.title}: position` });
    this.divider = element("input", { type: "range", class: "divider", "aria-label": "Divider" });
    this.readout = element("p", { class: "readout" });
    this.element = element(
      "section",
      { class: "pane", id: this.plane },
      element("h2", {}, this.title, this.position, this.slider),
      element("div", { class: "well" }, this.canvas, this.divider),
      this.readout,
    );
    this.divider.step = "0.5";
    this.divider.oninput = update;
    this.slider.oninput = () => this.goTo(this.slider.valueAsNumber);
    watchSize(this.canvas, (size) => {
      this.view.screen = size;
      update();
    });
    attachGestures(this);
  }

  get index() {
    return this.space.cursor[this.axes[0]] ?? null;
  }

  /** The sample under the cursor, which is its middle as a point. */
  get cursor() {
    return both((axis) => (this.space.cursor[this.axes[1 + axis]] ?? 0) + 0.5);
  }

  set cursor(point) {
    this.view.sampleAt(point).forEach((at, axis) => this.space.cursor[this.axes[1 + axis]] = at);
  }

  get isShown() {
    return this.view.screen.every((pixels) => pixels >= 1);
  }

  get compares() {
    return state.compares && this.previous.picture !== null;
  }

  goTo(index) {
    if (this.axes[0] === null || !this.shape) return;
    this.space.cursor[this.axes[0]] = Math.min(Math.max(index, 0), this.shape[0] - 1);
    update();
  }

  planeWith(changes) {
    const { plane, index } = this;
    return { plane, index, changes: this.changesFor(changes), arrived: this.arrived };
  }

  /** What to fetch, the more urgent first. */
  needs() {
    if (!this.isShown) {
      this.current.failure = null;
      return [];
    }
    const before = state.previous && this.planeWith(state.previous);
    if (before && this.current.shows(before)) Object.assign(this.previous, this.current);
    const needs = [this.need(this.current, this.planeWith(state.changes))];
    return before && state.compares ? [...needs, this.need(this.previous, before)] : needs;
  }

  need(layer, plane) {
    const { view } = this, isCurrent = layer.shows(plane);
    const density = Math.max(devicePixelRatio, this.sharpness);
    const scale = both((axis) => view.scale[axis] * density);
    const isSharp = (bin, axis) => bin === 1 || bin * scale[axis] <= 1.501;
    if (isCurrent && covers(layer.picture, view.box()) && layer.picture.bin.every(isSharp)) {
      layer.failure = null;
      return null;
    }
    const box = this.shape && view.box(isCurrent ? 0.2 : 0);
    const isSlow = this.milliseconds > SLOW_MS;
    const isDraft = layer.picture ? this.drafts && isSlow && !isCurrent : this.startsCoarse;
    const coarseness = this.milliseconds > 4 * SLOW_MS || !layer.picture ? 4 : 2;
    const screen = both((axis) => {
      const span = box ? box[2 + axis] - box[axis] : view.screen[axis] * density;
      const fine = box ? scale[axis] : 1;
      return span * (isDraft ? Math.min(fine, 1) / coarseness : fine);
    });
    const accept = (picture, milliseconds) => {
      if (!isDraft) Object.assign(this, { milliseconds, finished: performance.now() });
      this.onPicture?.(picture, layer === this.current);
      if (layer === this.current) this.take(picture, plane);
    };
    return layer.need(
      plane,
      { box, screen, air: this.air?.(plane.changes) },
      accept,
      isSlow && !isDraft,
    );
  }

  take(picture, plane) {
    const { shape, spacing } = picture, { view, space } = this;

    this.shape = shape;
    this.axes.forEach((axis, i) => {
      if (axis !== null) {
        space.cursor[axis] = Math.min(space.cursor[axis] ?? shape[i] >> 1, shape[i] - 1);
      }
    });
    if (plane.index === null && this.axes[0] !== null) {
      this.current.key = JSON.stringify({ ...plane, index: picture.index });
    }
    const hasSpacing = spacing[0] > 0 && spacing[1] > 0;
    view.size = shape.slice(1);
    const aspect = hasSpacing ? spacing[0] / spacing[1] : 1;
    this.isSliver = shape[1] * aspect < shape[2] / 25;
    view.aspect = this.isSliver || this.stretches?.(hasSpacing) ? 0 : aspect;
    if (covers(picture, [0, 0, ...view.size])) this.overview = { picture, key: this.current.key };
    if (picture.summary && !this.isAside) state.summary = picture.summary;
    this.gray.consider(this, JSON.stringify([plane.changes, plane.arrived]));
  }

  describePoint() {
    const point = this.pointer ?? this.cursor, sample = this.view.sampleAt(point);
    const [row, column] = both((axis) =>
      named(this.space.names[this.axes[1 + axis]], sample[axis])
    );
    const layers = this.compares ? [this.previous, this.current] : [this.current];
    const values = layers.map(({ picture }) => shown(valueAt(picture, point) ?? NaN));
    return [`${values.join(" → ")} ${this.unit()} at `, ...row, ", ", ...column];
  }

  draw(isBusy) {
    const planes = this.shape?.[0] ?? 1;
    this.element.ariaBusy = isBusy;
    this.element.classList.toggle("active", this === state.active);
    this.element.style.setProperty("--done", `${100 * (state.status?.fraction ?? 0)}%`);
    this.slider.hidden = planes < 2;
    Object.assign(this.slider, { max: planes - 1, value: this.index });
    const name = this.space.names[this.axes[0]];
    const position = name === this.title ? [this.index] : named(name, this.index);
    this.position.replaceChildren(...planes < 2 ? [this.caption?.() ?? ""] : position);
    this.divider.hidden = !this.compares;
    if (!this.current.picture || !this.isShown) return;
    this.readout.replaceChildren(...this.describePoint());
    drawPane(this);
  }
}
