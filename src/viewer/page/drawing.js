// Drawing a pane: its pictures, and the marks on top of them.
import { lengthText, roundStep } from "./numbers.js";
import { rendered } from "./picture.js";
import { state } from "./state.js";
import { both } from "./viewport.js";

const CURSOR = "#6bb2ec", PROFILE = "#5fd4b0", REGION = "#e8b765", LABEL = "#f2f4f6";
const RIM = "#000a";

function drawPicture(pen, pane, picture) {
  const { view } = pane, [top, left] = view.toScreen(picture.corner);
  const pixel = both((axis) => picture.bin[axis] * view.scale[axis]);
  // Samples show as squares once they are large enough to be told apart.
  pen.imageSmoothingEnabled = picture.bin[1] > 1 || Math.min(...pixel) < 4;
  const [height, width] = both((axis) => picture.count[axis] * pixel[axis]);
  pen.drawImage(rendered(picture, pane.gray), left, top, width, height);
}

/** Marks have a dark rim, so that they show on white too. */
function drawLine(pen, color, ...pixels) {
  pen.beginPath();
  for (const [y, x] of pixels) pen.lineTo(x, y);
  for (const [strokeStyle, lineWidth] of [[RIM, 3], [color, 1.5]]) {
    Object.assign(pen, { strokeStyle, lineWidth }).stroke();
  }
}

function drawLabel(pen, text, [y, x], textAlign) {
  Object.assign(pen, { fillStyle: LABEL, strokeStyle: RIM, lineWidth: 3, textAlign });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

function drawPrevious(pen, pane) {
  const [height, width] = pane.view.screen, split = width * pane.divider.value / 100;
  pen.save();
  pen.beginPath();
  pen.rect(0, 0, split, height);
  pen.clip();
  pen.clearRect(0, 0, split, height);
  drawPicture(pen, pane, pane.previous.picture);
  pen.restore();
  return () => {
    drawLine(pen, LABEL, [0, split], [height, split]);
    drawLabel(pen, "previous", [18, split - 8], "right");
    drawLabel(pen, "now", [18, split + 8], "left");
  };
}

/** Ticks at the edges and a small open cross leave the image itself in view. */
function drawCursor(pen, pane) {
  const [y, x] = pane.view.toScreen(pane.cursor), [height, width] = pane.view.screen;
  for (const [from, to] of [[0, 8], [y - 11, y - 4], [y + 4, y + 11], [height - 8, height]]) {
    drawLine(pen, CURSOR, [from, x], [to, x]);
  }
  for (const [from, to] of [[0, 8], [x - 11, x - 4], [x + 4, x + 11], [width - 8, width]]) {
    drawLine(pen, CURSOR, [y, from], [y, to]);
  }
}

function drawRegion(pen, { view, space, axes }) {
  const spans = both((axis) => space.region?.[axes[1 + axis]]);
  if (!spans[0] && !spans[1]) return;
  const [[top, left], [bottom, right]] = both((end) =>
    view.toScreen(both((axis) => spans[axis]?.[end] ?? end * view.size[axis]))
  );
  drawLine(pen, REGION, [top, left], [top, right], [bottom, right], [bottom, left], [top, left]);
}

/** A stretched plane has an upright bar too, if that spacing is known. */
function drawScale(pen, { view, current, space, axes }) {
  const { spacing } = current.picture, corner = [view.screen[0] - 14, 14];
  const hasUpright = !view.aspect && spacing[0] > 0;
  for (const axis of hasUpright ? [0, 1] : [1]) {
    const unit = spacing[axis] || 1;
    const length = roundStep(view.screen[axis] / 5 / view.scale[axis] * unit);
    const pixels = length / unit * view.scale[axis];
    const count = `${length} ${space.names[axes[1 + axis]]}${length === 1 ? "" : "s"}`;
    const end = axis ? [corner[0], corner[1] + pixels] : [corner[0] - pixels, corner[1]];
    const place = axis
      ? [corner[0] - 7, corner[1] + (hasUpright ? 7 : 0)]
      : [end[0] - 6, end[1] - 2];

    drawLine(pen, LABEL, corner, end);
    drawLabel(pen, spacing[axis] ? lengthText(length) : count, place, "left");
  }
}

/** Whether the pane would look as it does, which saves much time where no GPU draws the page. */
function isDrawn(pane) {
  const { view, gray, cursor, space, divider } = pane,
    { from, to } = state.profile?.pane === pane ? state.profile : {};
  const marks = [
    view,
    gray.black,
    gray.white,
    cursor,
    space.region,
    divider.value,
    from,
    to,
    devicePixelRatio,
  ];
  const last = pane.drawn;
  pane.drawn = [
    pane.current.picture,
    pane.compares && pane.previous.picture,
    JSON.stringify(marks),
  ];
  return pane.drawn.every((part, i) => part === last?.[i]);
}

export function drawPane(pane) {
  if (isDrawn(pane)) return;
  const { canvas, view, current, overview } = pane, pen = canvas.getContext("2d");
  [canvas.height, canvas.width] = both((axis) => Math.round(view.screen[axis] * devicePixelRatio));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.imageSmoothingQuality = "medium";
  if (overview?.key === current.key && overview.picture !== current.picture) {
    drawPicture(pen, pane, overview.picture);
  }
  drawPicture(pen, pane, current.picture);
  const drawDivider = pane.compares ? drawPrevious(pen, pane) : null;
  Object.assign(pen, { font: `12px ${getComputedStyle(canvas).fontFamily}`, lineJoin: "round" });
  drawDivider?.();
  drawCursor(pen, pane);
  drawRegion(pen, pane);
  if (state.profile?.pane === pane) {
    drawLine(pen, PROFILE, view.toScreen(state.profile.from), view.toScreen(state.profile.to));
  }
  drawScale(pen, pane);
  if (pane.isSliver && !pane.compares) {
    drawLabel(pen, "stretched", [22, 12], "left");
  }
}
