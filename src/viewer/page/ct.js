// The mode of a CT scan: three planes of its volume, a projection and a sinogram.
import { isOn } from "./controls.js";
import { GrayWindow } from "./gray.js";
import { listParts, rounded } from "./numbers.js";
import { newSpace, Pane } from "./pane.js";
import { deviceText, flag, onUpdate, setRegion, setup, state } from "./state.js";
import { TIME_POINT, volumeFacts, volumePanes } from "./volume.js";

const method = () => flag("method")?.toLowerCase() ?? state.summary.method ?? "fbp";
const isDirect = () => ["fbp", "fourier"].includes(method());
const hasPrior = () => ["tv", "mbir"].includes(method());
const isSeries = () => flag("series") !== null || setup.details.volumes > 0;
const hasPhase = () => flag("paganin") !== null;

/** How far a slider goes to either side: a share of the detector, and at least ten pixels. */
const reach = (pixels, parts) => Math.max(10, Math.round((pixels ?? 0) / parts));

const featured = (projection) => ({
  "time-point": { ...TIME_POINT, when: isSeries },
  center: {
    title: "Axis column",
    sliders: [{ reach: () => reach(projection.shape?.[2], 100), step: 0.1 }],
  },
  lean: {
    title: "Lean",
    sliders: [{ reach: () => 2, step: 0.02 }],
    when: () => !projection.element.hidden,
  },
  "center-row": {
    title: "Central row",
    sliders: [{ reach: () => reach(projection.shape?.[1], 25), step: 0.5 }],
    when: () => state.summary.geometry === "cone",
  },
  method: { title: "Method" },
  filter: { title: "Filter", when: isDirect },
  iterations: { title: "Iterations", when: () => !isDirect() },
  sharpness: { title: "Sharpness", sliders: [{ span: () => [-4, 4], step: 0.25 }], when: hasPrior },
  rings: { title: "Remove rings" },
  "ring-width": { title: "Stripe widths", when: () => isOn(flag("rings")) },
  "ring-snr": {
    title: "Stripe threshold",
    sliders: [{ span: () => [1, 8], step: 0.1 }],
    when: () => isOn(flag("rings")),
  },
  paganin: { title: "Paganin δ/β", sliders: [{ span: () => [0, 3.5], step: 0.05, isLog: true }] },
  energy: { title: "Energy, keV", when: hasPhase },
  distance: { title: "Distance, mm", when: hasPhase },
  "beam-hardening": {
    title: "Beam hardening",
    sliders: [{ label: "C2", part: 1, rest: [1, 0], span: () => [0, 0.5], step: 0.005 }],
  },
});

/** The flags that make the job's volume a box of the one on the screen. */
function regionFlags([slices, lines, columns], shape) {
  const flags = {}, { voxel, "volume-center": [x, y, z] } = state.summary;
  if (lines || columns) {
    const [[top, bottom], [left, right]] = [lines ?? [0, shape[1]], columns ?? [0, shape[2]]];
    const middle = [
      x + (left + right - shape[2]) / 2 * voxel,
      y - (top + bottom - shape[1]) / 2 * voxel,
    ];
    // Without a third number, the volume stays at the height that the job chose.
    if (listParts(flag("volume-center") ?? "").length === 3) middle.push(z);
    // A mask would be drawn anew about the region, and blank its corners.
    flags.mask = flags["mask-radius"] = null;
    flags.size = `${right - left}x${bottom - top}`;
    flags["volume-center"] = String(middle.map((mm) => rounded(mm, 10)));
  }
  const first = parseInt(state.summary.slices) || 0;
  if (slices) flags.slices = slices.map((slice) => first + slice).join(":");
  return flags;
}

/** A series is shown one volume at a time. */
function changesFor(changes) {
  return isSeries() ? { ...changes, "time-point": flag("time-point", changes) ?? "0" } : changes;
}

const air = (changes) => flag("hounsfield", changes) ? -1000 : 0;

function chooseRegion(spans) {
  const { axes } = this;
  setRegion(
    spans && Object.assign([...state.region ?? []], { [axes[1]]: spans[0], [axes[2]]: spans[1] }),
  );
}

/** A region stays on its voxels, and is cut where the volume has shrunk. */
function regionWithin(shape) {
  const spans = shape && state.region && shape.map((count, axis) => {
    const [first, end] = state.region[axis] ?? [];
    return first < Math.min(end, count) ? [first, Math.min(end, count)] : null;
  });
  return spans?.some(Boolean) ? spans : null;
}

export function ctMode() {
  const unit = () =>
    state.summary.hounsfield ? "HU" : axial.current.picture?.spacing[1] ? "/mm" : "/pixel";
  const [axial, ...upright] = volumePanes({ drafts: true, unit, chooseRegion, changesFor, air });
  const shared = {
    space: newSpace("view", "row", "column"),

    isAside: true,
    changesFor,
  };
  const projection = new Pane({
    title: "Projection",
    plane: "projection",
    gray: new GrayWindow("of the projection"),
    axes: [0, 1, 2],
    ...shared,
  });
  const sinogram = new Pane({
    title: "Sinogram",
    plane: "sinogram",
    gray: new GrayWindow("of the sinogram"),
    axes: [1, 0, 2],
    stretches: () => true,
    ...shared,
  });
  onUpdate(() => {
    projection.element.hidden = sinogram.shape?.[0] === 1;
    axial.space.region = regionWithin(axial.shape);
  });
  return {
    columns: [[axial], upright, [projection, sinogram]],
    featured: featured(projection),
    growing: { pane: projection, things: "views" },
    facts: () => [
      state.summary.geometry ? `CT, ${state.summary.geometry} beam` : "CT",
      projection.shape && `${projection.shape[0]} views`,
      isSeries() && state.summary.volumes && `${state.summary.volumes} time points`,
      volumeFacts(axial),
      deviceText(),
    ],
    outputChanges() {
      const { "time-point": _, ...changes } = state.changes, { region } = axial.space;
      return { ...changes, ...region && regionFlags(region, axial.shape) };
    },
  };
}
