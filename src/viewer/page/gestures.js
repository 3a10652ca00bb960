// What the mouse and the keys do in a pane.
import { state, update } from "./state.js";
import { both } from "./viewport.js";

/** A press that moves fewer pixels than this is a click. */
const CLICK_PIXELS = 4;
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** Draws the tool's line or box between two points, or removes it if there are none. */
function applyTool(pane, from, to) {
  const ends = from && [from, to].map((point) => pane.view.sampleAt(point));
  if (state.tool === "profile") {
    const [first, last] = ends?.map((sample) => sample.map((at) => at + 0.5)) ?? [];
    state.profile = ends ? { pane, from: first, to: last } : null;
  } else if (state.tool === "region") {
    const span = (axis) => [
      Math.min(ends[0][axis], ends[1][axis]),
      Math.max(ends[0][axis], ends[1][axis]) + 1,
    ];
    pane.chooseRegion?.(ends && both(span));
  }
}

function toggleEnlarged(pane) {
  pane.element.classList.toggle("enlarged");
}

function attachPointer(pane) {
  const { canvas, view } = pane;
  const pixelOf = (event) => [event.offsetY, event.offsetX];
  const footer = document.querySelector("footer");
  let press = null;
  canvas.onpointerdown = (event) => {
    if (event.button > 1 || !pane.shape) return;
    const pixel = pixelOf(event), pans = state.tool === "move" || event.button === 1;
    press = { pixel, point: view.toPlane(pixel), pans, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
    // A drag can add a line to the command, which must not move the picture under the pointer.
    footer.style.height = getComputedStyle(footer).height;
  };
  canvas.onlostpointercapture = () => footer.style.removeProperty("height");
  canvas.onpointermove = (event) => {
    const pixel = pixelOf(event), moved = press && both((axis) => pixel[axis] - press.pixel[axis]);
    if (press && (press.hasMoved ||= Math.hypot(...moved) >= CLICK_PIXELS)) {
      if (press.pans) view.pan(moved);
      else applyTool(pane, press.point, view.toPlane(pixel));
      press.pixel = pixel;
    }
    const point = view.toPlane(pixel);
    pane.pointer = point.every((at, axis) => at >= 0 && at < view.size[axis]) ? point : null;
    update();
  };
  canvas.onpointerup = () => {
    if (press && !press.hasMoved && press.pans) pane.cursor = press.point;
    else if (press && !press.hasMoved) applyTool(pane);
    press = null;
    update();
  };
  canvas.onpointerleave = canvas.onpointercancel = () => {
    pane.pointer = press = null;
    update();
  };
  canvas.ondblclick = () => toggleEnlarged(pane);
  canvas.addEventListener("wheel", (event) => {
    const pixels = (event.deltaY || event.deltaX) * (event.deltaMode ? 33 : 1);
    event.preventDefault();
    state.active = pane;
    if (event.shiftKey) pane.goTo(pane.index + Math.sign(pixels));
    else view.zoomBy(2 ** (-pixels / 400), view.toPlane(pixelOf(event)));
    update();
  }, { passive: false });
}

function attachKeys(pane) {
  const { view } = pane;
  let anchor = null; // where the line or the box that the keys are drawing begins

  function moveCursor(direction, stride) {
    pane.pointer = null;
    pane.cursor = both((axis) => pane.cursor[axis] + direction[axis] * stride);
    view.reveal(pane.cursor);
    if (anchor) applyTool(pane, anchor, pane.cursor);
  }

  pane.canvas.onkeydown = (event) => {
    const stride = event.shiftKey ? 10 : 1, zoomIn = () => view.zoomBy(1.5, pane.cursor);
    const action = event.key in ARROWS ? () => moveCursor(ARROWS[event.key], stride) : {
      PageUp: () => pane.goTo(pane.index - stride),
      PageDown: () => pane.goTo(pane.index + stride),
      "+": zoomIn,
      "=": zoomIn,
      "-": () => view.zoomBy(1 / 1.5, pane.cursor),
      "0": () => view.zoomBy(0, pane.cursor),
      Enter: () => toggleEnlarged(pane),
      " ": () => anchor = anchor ? null : pane.cursor,
      Escape: () => applyTool(pane, anchor = null),
    }[event.key];
    if (!action || !pane.shape || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    update();
  };
}

export function attachGestures(pane) {
  pane.element.addEventListener("focusin", () => {
    state.active = pane;
    update();
  });
  attachPointer(pane);
  attachKeys(pane);
}
