// Puts the page together for its mode.
import { startCommand } from "./command.js";
import { goBack, startControls } from "./controls.js";
import { ctMode } from "./ct.js";
import { byId, choice, element } from "./dom.js";
import { fitGray, startGrayPanel } from "./gray.js";
import { startLoader } from "./loader.js";
import { octMode } from "./oct.js";
import { Pane } from "./pane.js";
import { newProfilePlot } from "./plot.js";
import { startRun } from "./run.js";
import { onUpdate, setup, state, update } from "./state.js";
import { volumeMode } from "./volume.js";
import { isArriving, watchServer } from "./watch.js";

function startHeader(mode) {
  const name = setup.input === "-"
    ? "Standard input"
    : setup.input?.replace(/\/+$/, "").split("/").at(-1) ?? "Array";
  Object.assign(byId("name"), { textContent: name, title: setup.input ?? "" });
  document.title = `${name} · Tomolith`;
  const chooseTool = choice(byId("tools"), (tool) => {
    state.tool = tool;
    update();
  });
  chooseTool("move");
  byId("compare").onclick = () => {
    byId("compare").ariaPressed = state.compares = !state.compares;
    update();
  };
  byId("help").onclick = () => byId("keys").showModal();
  byId("theme").onclick = () => {
    const { style } = document.documentElement;
    const isDark = style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  };
  document.onkeydown = (event) => {
    const isTyping = event.target.matches("input:not([type]), select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    ({
      m: () => chooseTool("move"),
      p: () => chooseTool("profile"),
      r: () => mode.outputChanges && chooseTool("region"),
      c: () => byId("compare")?.click(),
      z: goBack,
      a: fitGray,
      "?": () => byId("help").click(),
    })[event.key.toLowerCase()]?.();
  };
  onUpdate(() => byId("facts").textContent = mode.facts().filter(Boolean).join(" · "));
}

function startRemarks() {
  let last;
  onUpdate(() => {
    // What the first inspection said may no longer hold once a setting has changed.
    const sources = [
      Object.keys(state.changes).length ? {} : setup.details,
      state.summary,
      setup,
      state.status.run,
    ];
    const all = (kind) => [...new Set(sources.flatMap((source) => source[kind] ?? []))];
    // A scan that is still arriving is bound to have too few views.
    const warnings = isArriving() ? [] : all("warnings");
    const notes = [...isArriving() ? all("warnings") : [], ...all("notes")];
    // The header names the device, and gives the reason for it when asked.
    const isOfDevice = (text) => text.startsWith("running on");
    const sentences = [...warnings, ...notes.filter((text) => !isOfDevice(text))];
    byId("facts").title = notes.find(isOfDevice) ?? "";
    const message = byId("message"),
      fault = state.outage || state.status.arrival?.message || state.fault;
    if (message.textContent !== fault) message.textContent = fault;
    message.hidden = !fault;
    message.classList.toggle("passing", isArriving() && !state.active.current.picture);
    if (`${warnings.length} ${sentences}` === last) return;
    last = `${warnings.length} ${sentences}`;
    byId("remarks").hidden = !sentences.length;
    byId("remarks").lastElementChild.replaceChildren(
      ...sentences.map((text, i) =>
        element("li", i < warnings.length ? { class: "warning" } : {}, text)
      ),
    );
  });
}

function startPanes({ columns, order = columns.flat() }) {
  const panes = order.filter((it) => it instanceof Pane);
  const findNeeds = () => [...new Set([state.active, ...order])].flatMap((it) => it.needs());
  const isLoading = startLoader(findNeeds, panes.map((it) => it.current));
  state.active = panes[0];
  onUpdate(() => {
    byId("panes").ariaBusy = isLoading();
    for (const pane of panes) pane.draw(pane.needs().some(Boolean));
  });
  const parts = [[...columns[0], newProfilePlot()], ...columns.slice(1)];
  byId("panes").append(
    ...parts.map((column) =>
      element("div", { class: "column" }, ...column.map((it) => it.element))
    ),
  );
  return isLoading;
}

const mode = { ct: ctMode, oct: octMode, volume: volumeMode }[setup.mode]();
const isLoading = startPanes(mode);
startHeader(mode);
startGrayPanel();
startRemarks();
const removeAll = (selector) =>
  document.querySelectorAll(selector).forEach((part) => part.remove());
if (mode.featured) startControls(mode.featured);
else removeAll("#tuning, #compare");
if (mode.outputChanges) {
  startCommand(mode.outputChanges);
  startRun(mode.outputChanges);
} else removeAll("#more, footer, [value=region]");
update();

watchServer(mode, isLoading);
