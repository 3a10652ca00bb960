// The values of a picture from the server: looking them up, and turning them into grays.
import { both } from "./viewport.js";

/** The value at a point of the plane, or undefined. */
export function valueAt({ values, corner, bin, count }, point) {
  const [row, column] = both((axis) => Math.floor((point[axis] - corner[axis]) / bin[axis]));
  return column >= 0 && column < count[1] ? values[row * count[1] + column] : undefined;
}

/** Whether it holds a box, but for the samples at the rim that fill no bin. */
export function covers({ corner, bin, count }, box) {
  const holds = (axis) =>
    corner[axis] - bin[axis] < box[axis] &&
    corner[axis] + (count[axis] + 1) * bin[axis] > box[2 + axis];
  return holds(0) && holds(1);
}

/** Up to about 30,000 of its finite values, in ascending order. */
export function sortedSample(picture) {
  if (!picture.sorted) {
    const step = Math.floor(picture.values.length / 30000) | 1, sample = [];
    for (let i = 0; i < picture.values.length; i += step) sample.push(picture.values[i]);
    picture.sorted = Float32Array.from(sample.filter(Number.isFinite)).sort();
  }
  return picture.sorted;
}

/** A canvas of the picture in a gray window. */
export function rendered(picture, { black, white }) {
  const [height, width] = picture.count, { values } = picture;
  if (picture.window === `${black} ${white}`) return picture.canvas;
  const image = new ImageData(width, height), bytes = image.data, gain = 255 / (white - black);
  for (let i = 0, at = 0; i < values.length; i++, at += 4) {
    bytes[at] = bytes[at + 1] = bytes[at + 2] = (values[i] - black) * gain;
    bytes[at + 3] = 255;
  }
  picture.canvas ??= new OffscreenCanvas(width, height);
  picture.canvas.getContext("2d").putImageData(image, 0, 0);
  picture.window = `${black} ${white}`;
  return picture.canvas;
}
