// The part of a plane that a pane shows. Each pair is for rows, and then for columns. A position in
// the plane counts samples from its corner, so the middle of the first sample is at 0.5.
import { clamp } from "./numbers.js";

export const both = (part) => [part(0), part(1)];

export class Viewport {
  screen = [0, 0]; // in CSS pixels
  size = [1, 1]; // of the plane
  aspect = 1; // a sample's height over its width; 0 stretches the plane over the pane
  zoom = 1;
  middle = [0.5, 0.5]; // as a share of the plane

  /** The pixels of the screen for one sample. */
  get scale() {
    const [down, across] = both((axis) => this.screen[axis] / this.size[axis] * this.zoom);
    const least = Math.min(down / this.aspect, across);
    return this.aspect ? [least * this.aspect, least] : [down, across];
  }

  toScreen(point) {
    return both((axis) =>
      (point[axis] - this.middle[axis] * this.size[axis]) * this.scale[axis] + this.screen[axis] / 2
    );
  }

  toPlane(pixel) {
    return both((axis) =>
      (pixel[axis] - this.screen[axis] / 2) / this.scale[axis] + this.middle[axis] * this.size[axis]
    );
  }

  /** The sample at a point, or the nearest. */
  sampleAt(point) {
    return both((axis) => clamp(Math.floor(point[axis]), 0, this.size[axis] - 1));
  }

  /** Top, left, bottom and right of what is seen, with a share of the screen around it. */
  box(margin = 0) {
    const corner = (share, round) => {
      const point = this.toPlane(both((axis) => this.screen[axis] * share));
      return both((axis) => clamp(round(point[axis]), 0, this.size[axis]));
    };
    return [...corner(-margin, Math.floor), ...corner(1 + margin, Math.ceil)];
  }

  /** An axis that fits on the screen stays centered. */
  pan(pixels) {
    this.middle = both((axis) => {
      const extent = this.scale[axis] * this.size[axis];
      const reach = Math.min(this.screen[axis] / extent / 2, 0.5);
      return clamp(this.middle[axis] - pixels[axis] / extent, reach, 1 - reach);
    });
  }

  /** The point stays where it is on the screen. */
  zoomBy(factor, point) {
    const before = this.toScreen(point);
    this.zoom = clamp(this.zoom * factor, 1, Math.max(Math.max(...this.size) / 8, 1));
    const after = this.toScreen(point);
    this.pan(both((axis) => before[axis] - after[axis]));
  }

  reveal(point) {
    const pixel = this.toScreen(point);
    this.pan(both((axis) => clamp(pixel[axis], 24, this.screen[axis] - 24) - pixel[axis]));
  }
}
