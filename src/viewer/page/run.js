// The button that runs the whole job or cancels it, and how far the job is.
import { askFacts } from "./api.js";
import { byId } from "./dom.js";
import { flag, onUpdate, state, update } from "./state.js";
import { isArriving } from "./watch.js";

function describe({ state, fraction, seconds, message }, output) {
  const left = fraction > 0.02 ? `, ${Math.ceil(seconds * (1 / fraction - 1))} s left` : "";
  return {
    none: output ? "" : "To run here, start with -o",
    running: isArriving() ? "Runs after the last view" : `${Math.floor(100 * fraction)}%${left}`,
    done: `Wrote ${output} in ${seconds.toFixed(1)} s`,
    cancelled: "Cancelled",
    failed: message,
  }[state];
}

/** `outputChanges` gives the changes with which the whole job runs. */
export function startRun(outputChanges) {
  const button = byId("run"), progress = byId("run-progress"), label = byId("run-state");
  const output = flag("output");
  let refusal = "";
  button.onclick = async () => {
    const name = state.status.run.state === "running" ? "cancel" : "run";
    try {
      state.status = await askFacts(name, { changes: outputChanges() });
      refusal = "";
    } catch (error) {
      refusal = error.message;
    }
    update();
  };
  onUpdate(() => {
    const { run } = state.status, isRunning = run.state === "running";
    button.disabled = !output;
    button.textContent = isRunning ? "Cancel" : run.replaces ? "Run and replace" : "Run";
    button.classList.toggle("primary", !isRunning);
    button.title = output ? `Run the whole job, and write ${output}` : "";
    Object.assign(progress, { hidden: !isRunning, value: run.fraction });
    const text = refusal || describe(run, output);
    if (label.textContent !== text) label.textContent = text;
    label.classList.toggle("failed", refusal !== "" || run.state === "failed");
  });
}
