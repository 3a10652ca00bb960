// The mode of an OCT recording: a B-scan, the en-face view, and one A-scan with its spectrum.
import { GrayWindow } from "./gray.js";
import { rounded, typedNumber } from "./numbers.js";
import { newSpace, Pane } from "./pane.js";
import { LinePlot } from "./plot.js";
import { deviceText, flag, onUpdate, setFlag, setup, state } from "./state.js";

const ALL = 2 ** 40;

const term = (label, part, reach) => ({
  label,
  part,
  rest: [0, 0],
  reach: () => reach,
  step: 0.25,
  rival: "dispersion-polynomial",
});

const FEATURED = {
  background: { title: "Background" },
  dispersion: { title: "Dispersion", sliders: [term("D2", 0, 60), term("D3", 1, 30)] },
  window: { title: "Window" },
  "fixed-pattern": { title: "No fixed pattern" },
  range: { title: "Range" },
  depths: { title: "Depth range" },
  "en-face": { title: "En-face output" },
};

const span = (text) => text?.split(":").map(typedNumber);

/** Pictures come as values, to which the page applies the range itself. */
function withValues(changes) {
  const isLinear = /^linear$/i.test(flag("output-values", changes));
  const { "output-values": _, range: __, ...others } = changes;
  return { ...others, "output-values": isLinear ? "linear" : null, range: null };
}

/** The B-scan has all depths, so that the range can be drawn on it. */
function forBscan(changes) {
  const { depths: _, "en-face": __, "surface-slab": ___, ...others } = withValues(changes);
  const end = span(flag("depths", changes))?.[1], { samples, pad } = state.summary;
  const depths = end > samples * pad / 2 ? `0:${end}` : null;
  return { ...others, depths, "en-face": null, "surface-slab": null };
}

function forEnFace(changes) {
  return { ...withValues(changes), flatten: null, "en-face": flag("en-face", changes) ?? "mean" };
}

/** A pipe is read only once, so its spectra come from the job, just before the transform. */
function spectrumLine({ space: { cursor }, arrived }) {
  const index = cursor[0] * state.summary.repeats,
    line = cursor[2] * state.summary["ascan-repeats"];
  if (!state.status.arrival) {
    return {
      plane: { plane: "spectra", index },
      box: [line, 0, line + 1, ALL],
      caption: `${line}, as recorded`,
    };
  }
  const volumeSteps = setup.controls.filter(({ section }) => section === "Volume");
  const changes = {
    ...forBscan(state.changes),
    ...Object.fromEntries(volumeSteps.map(({ name }) => [name, null])),
    depths: null,
    "output-values": "raw",
  };
  return {
    plane: { plane: "bscan", index, changes, arrived },
    box: [0, line, ALL, line + 1],
    caption: `${line}, before the FFT`,
  };
}

/** The flag --range and the gray window of what the job writes follow each other. */
function linkRange(windows) {
  const written = () => windows[flag("en-face") ? 1 : 0];
  let last = null;
  for (const gray of windows) {
    gray.onSet = () => {
      if (gray !== written()) return;
      last = gray.isAutomatic ? null : `${rounded(gray.black, 5)}:${rounded(gray.white, 5)}`;
      setFlag("range", last, true);
    };
  }
  onUpdate(() => {
    if (flag("range") === last) return;
    const [black, white] = span(last = flag("range")) ?? [], gray = written();
    if (black < white) Object.assign(gray, { black, white, isAutomatic: false });
    else if (gray.lead) gray.fit(gray.lead.current.picture);
  });
}

export function octMode() {
  const space = newSpace("B-scan", "depth", "A-scan");
  const unit = () => state.summary["output-values"] === "db" ? "dB" : "";
  const grays = [
    new GrayWindow("of the B-scan", [0.2, 0.9995]),
    new GrayWindow("of the en-face view"),
  ];
  linkRange(grays);
  const bscan = new Pane({
    title: "B-scan",
    plane: "bscan",
    axes: [0, 1, 2],
    space,
    unit,
    gray: grays[0],
    changesFor: forBscan,
    stretches: () => true,
    sharpness: 4, // so that a thin reflection does not fall between the rows that are sent
    chooseRegion: (spans) => setFlag("depths", spans?.[0].join(":") ?? null, true),
  });
  const enFace = new Pane({
    title: "En face",
    plane: "en-face",
    axes: [null, 0, 2],
    space,
    unit: () => flag("en-face") === "surface" ? "" : unit(),
    gray: grays[1],
    changesFor: forEnFace,
    stretches: (hasSpacing) => !hasSpacing,
    isAside: true,
    caption: () =>
      `${flag("en-face") ?? "mean"} of ${
        flag("depths") ? `depths ${flag("depths")}` : "all depths"
      }`,
  });
  const ascan = new LinePlot("ascan", "A-scan", () =>
    bscan.shape && {
      plane: bscan.planeWith(state.changes),
      box: [0, space.cursor[2], ALL, space.cursor[2] + 1],
      caption: `${space.cursor[2]}, ${unit() || "values"} by depth`,
    });
  const spectrum = new LinePlot("spectrum", "Spectrum", () => bscan.shape && spectrumLine(bscan));
  onUpdate(() => {
    const [first, end] = span(flag("depths")) ?? [];
    space.region = flag("depths") && [null, [first || 0, end || bscan.shape?.[1]], null];
    enFace.element.hidden = !(bscan.shape?.[0] > 1);
  });
  return {
    columns: [[bscan], [enFace, ascan, spectrum]],
    order: [bscan, ascan, spectrum, enFace],
    featured: FEATURED,
    growing: { pane: bscan, things: "B-scans" },
    facts: () => [
      "OCT",
      bscan.shape &&
      `${bscan.shape[0]} × ${bscan.shape[2]} A-scans of ${state.summary.samples} samples`,
      deviceText(),
    ],
    outputChanges: () => state.changes,
  };
}
