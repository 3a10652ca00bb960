// The settings as a command line, a Python call or an INI file.
import { isOn } from "./controls.js";
import { byId, choice, element } from "./dom.js";
import { listParts } from "./numbers.js";
import { onUpdate, setup, state, update } from "./state.js";

const forShell = (word) =>
  /^[\w.,:/@%+=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function shellWords([name, text]) {
  if (setup.kinds[name] === "switch") return [isOn(text) ? `--${name}` : `--${name}=no`];
  return text.split("\n").flatMap((line) => [name === "output" ? "-o" : `--${name}`, line]);
}

function commandLine(flags) {
  const input = setup.input?.replace(/^-(?=.)/, "./-") ?? "INPUT";
  return ["tomolith", setup.mode, input, ...flags.flatMap(shellWords)].map(forShell).join(" ");
}

function pythonCall(flags) {
  const keywords = [
    ...setup.arrays.map((name) => [name, "..."]),
    ...flags.map(([name, text]) => [name, JSON.stringify(text)]),
  ].map(([name, value]) => `, ${name.replaceAll("-", "_")}=${value}`);
  return `tomolith.${setup.mode === "ct" ? "reconstruct" : "reconstruct_oct"}(source${
    keywords.join("")
  })`;
}

/** In a file, 20,5 could be one number, so the numbers of a list get decimal points. */
function iniValue(name, text) {
  const parts = listParts(text);
  if (setup.kinds[name] === "numbers" && parts.every((part) => Number.isFinite(Number(part)))) {
    return parts.map((part) => /^[-+]?\d+$/.test(part) ? `${part}.0` : part).join(",");
  }
  return /[#;]|^[\s"']|\s$/.test(text) ? `"${text}"` : text;
}

/** What a line of such a file cannot hold stays on the command line. */
function iniFile(flags) {
  const fits = ([, text]) => !/\n|\s;|"/.test(text);
  const call = commandLine([["config", "settings.ini"], ...flags.filter((it) => !fits(it))]);
  const lines = flags.filter(fits).map(([name, text]) => `${name} = ${iniValue(name, text)}`);
  return [`# ${call.replaceAll("\n", "\n# ")}`, `[${setup.mode}]`, ...lines].join("\n");
}

/** A scan that is whole need not be waited for. A pipe can be read in no other way. */
function endOfFollowing() {
  const isOver = state.status.arrival?.complete && !setup.pipe && !("expect" in setup.flags);
  return isOver ? { follow: null, "idle-time": null } : {};
}

/** `outputChanges` gives the changes with which the whole job runs. */
export function startCommand(outputChanges) {
  const shown = byId("command"), copy = byId("copy");
  let form;
  if (!setup.input) byId("forms").firstElementChild.textContent = "Python";
  choice(byId("forms"), (chosen) => {
    form = chosen === "ini" ? iniFile : setup.input ? commandLine : pythonCall;
    update();
  })("command");
  copy.onclick = async () => {
    getSelection().selectAllChildren(shown);
    const copied = navigator.clipboard.writeText(shown.textContent);
    copy.textContent = await copied.then(() => "Copied", () => "Selected");
    setTimeout(() => copy.textContent = "Copy", 1500);
  };
  onUpdate(() => {
    const output = setup.input ? { output: "volume.tif" } : {};
    const all = Object.entries({
      ...output,
      ...setup.flags,
      ...outputChanges(),
      ...endOfFollowing(),
    });
    const text = form(all.filter(([, text]) => text !== null));
    // A line does not break at the hyphens of a flag.
    const parts = text.split(/(--[a-z-]+)/).map((part, i) =>
      i % 2 ? element("span", {}, part) : part
    );
    if (shown.textContent !== text) shown.replaceChildren(...parts);
  });
}
