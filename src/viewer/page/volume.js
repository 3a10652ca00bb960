// The three planes of a volume, and the mode that shows a stored one.
import { byId, element } from "./dom.js";
import { GrayWindow } from "./gray.js";
import { lengthText } from "./numbers.js";
import { newSpace, Pane } from "./pane.js";
import { onUpdate, setup, state } from "./state.js";

export const TIME_POINT = {
  title: "Time point",
  sliders: [{ span: () => [0, state.summary.volumes - 1], step: 1 }],
};

/** A volume of one slice has only the first. */
export function volumePanes(options) {
  const shared = {
    space: newSpace("slice", "line", "column"),
    gray: new GrayWindow("of the slices"),
  };
  const panes = [
    { title: "Axial", plane: "axial", axes: [0, 1, 2] },
    { title: "Coronal", plane: "coronal", axes: [1, 0, 2] },
    { title: "Sagittal", plane: "sagittal", axes: [2, 0, 1] },
  ].map((own) => new Pane({ ...own, ...shared, ...options }));
  onUpdate(() => {
    for (const pane of panes.slice(1)) pane.element.hidden = panes[0].shape?.[0] === 1;
  });
  return panes;
}

export function volumeFacts({ shape, current }) {
  const voxel = current.picture?.spacing[1];
  return shape && `${shape.join(" × ")} voxels${voxel ? ` of ${lengthText(voxel)}` : ""}`;
}

/** The settings that Tomolith stored with a volume of its own. */
function showRecord(settings = {}) {
  const set = Object.entries(settings).filter(([, value]) => value !== false);
  byId("record").hidden = !set.length;
  byId("record").lastElementChild.append(
    ...set.flatMap((
      [name, value],
    ) => [element("dt", {}, name), element("dd", {}, value === true ? "yes" : String(value))]),
  );
}

export function volumeMode() {
  const { format, type, metadata } = setup.details;
  const slope = metadata?.["value-slope"] ?? 1, intercept = metadata?.["value-intercept"] ?? 0;
  const isClinical = format === "DICOM series" && (metadata?.modality ?? "CT") === "CT";
  const isInHu = isClinical || metadata?.settings?.hounsfield > 0;
  showRecord(metadata?.settings);
  if (!metadata) {
    setup.notes = [
      "this is shown as a volume; for projections or spectra, start with --mode ct or --mode oct",
    ];
  }
  const panes = volumePanes({
    startsCoarse: true,
    unit: () => isInHu ? "HU" : "",
    air: () =>
      isInHu || metadata?.content === "volume"
        ? ((isInHu ? -1000 : 0) - intercept) / slope
        : undefined,
    onPicture({ values, limits = [] }) {
      if (slope === 1 && !intercept) return;
      for (const list of [values, limits]) {
        list.forEach((value, i) => list[i] = value * slope + intercept);
      }
    },
  });
  return {
    columns: [panes.slice(0, 1), panes.slice(1)],
    featured: setup.details.volumes > 1 && { "time-point": TIME_POINT },
    facts: () => ["Volume", volumeFacts(panes[0]), type, format],
  };
}
