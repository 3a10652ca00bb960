// What the parts of the page share. Whoever changes it calls update(), and all parts then redraw.
import { askFacts } from "./api.js";

export const setup = {};

/** It is read again when a followed scan is whole, as the job has then found its axis. */
export async function readSetup() {
  Object.assign(setup, await askFacts("setup"));
  setup.details ??= {};
  // What the job found comes with 17 digits, of which the shortest form gives the same number.
  for (const [name, text] of Object.entries(setup.flags)) {
    if (/^[-\d.e;]+$/.test(text)) setup.flags[name] = text.replace(/\d+\.\d{12,}/g, Number);
  }
}

const status = await askFacts("status");
await readSetup();

// The changes and the region outlive a reload, in the address.
const stored = new URLSearchParams(location.hash.slice(1));

function storedChanges() {
  const known = [...stored].filter(([name]) => setup.controls.some((it) => it.name === name));
  return Object.fromEntries(known.map(([name, text]) => [name, text || null]));
}

function storedRegion() {
  const spans = stored.get("region")?.split(",").map((span) =>
    /^\d+:\d+$/.test(span) ? span.split(":").map(Number) : null
  );
  return spans?.some(Boolean) ? spans : null;
}

export const state = {
  changes: storedChanges(), // to the flags of the start; null takes one back
  region: storedRegion(), // for each axis of a CT volume, its first voxel and its end, or null
  changedAt: 0,
  previous: null, // the changes before the last
  summary: setup.details, // of the job that made the last picture
  status, // the server's last
  outage: "", // why the server cannot be asked
  fault: "", // why the pictures do not show these settings
  active: null, // the pane that was used last
  tool: "move",
  compares: false,
  profile: null, // a pane, and two points in it
};

const listeners = [];
let isDue = false;

export const onUpdate = (listener) => listeners.push(listener);

export function update() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    for (const listener of listeners) listener();
  });
}

/** A flag's text under some changes, or null if it is not set. */
export function flag(name, changes = state.changes) {
  return name in changes ? changes[name] : setup.flags[name] ?? null;
}

export const deviceText = () =>
  state.summary.device === "cpu" ? "on the CPU" : state.summary["device-name"];

let storing;

/** Browsers limit how often the address may change. */
function store() {
  clearTimeout(storing);
  storing = setTimeout(() => {
    const texts = Object.entries(state.changes).map(([name, text]) => [name, text ?? ""]);
    if (state.region) {
      texts.push([
        "region",
        String(Array.from(state.region, (span) => span?.join(":"))),
      ]);
    }
    history.replaceState(null, "", `#${new URLSearchParams(texts)}`);
  }, 200);
  update();
}

export function setRegion(region) {
  state.region = region;
  store();
}

/** With `goesOn`, it is a further step of one drag, which leaves the previous setting alone. */
export function setChanges(changes, goesOn = false) {
  if (JSON.stringify(changes) === JSON.stringify(state.changes)) return;
  if (!goesOn && !state.fault) state.previous = state.changes;
  Object.assign(state, { changes, changedAt: performance.now() });
  store();
}

/** `rival` is a flag that cannot be set together with this one. */
export function setFlag(name, text, goesOn = false, rival = null) {
  const changes = { ...state.changes, ...rival && { [rival]: null }, [name]: text };
  for (const key of [name, rival]) {
    if (changes[key] === (setup.flags[key] ?? null)) delete changes[key];
  }
  setChanges(changes, goesOn);
}
