// The controls, one for each flag in the server's list. A mode brings a few to the front.
import { byId, element } from "./dom.js";
import { listParts, rounded, typedNumber } from "./numbers.js";
import { flag, onUpdate, setChanges, setFlag, setRegion, setup, state } from "./state.js";

/** What the job used for a flag, as it would be typed. */
function used(name) {
  const value = state.summary[`nearest-${name}`] ?? state.summary[name] ?? "";
  return String([value].flat().map((it) => typeof it === "number" ? rounded(it, 6) : it));
}

export const isOn = (text) => /^(yes|true|on|1)$/i.test(text);

/** Each gives an input, and a function that shows the flag's text in it. */
const FIELDS = {
  switch({ name }) {
    const input = element("input", { type: "checkbox" });
    input.onchange = () => {
      const isOnByItself = name in setup.flags || setup.details[name];
      setFlag(name, input.checked ? "yes" : isOnByItself ? "no" : null);
    };
    return [input, (text) => input.checked = isOn(text ?? setup.details[name])];
  },
  choice({ name, words }) {
    const unset = element("option", { value: "" });
    const input = element("select", {}, unset, ...words.map((word) => element("option", {}, word)));
    input.onchange = () => setFlag(name, input.value || null);
    return [input, (text) => {
      const label = text || !used(name) ? "default" : `${used(name)} (default)`;
      if (unset.text !== label) unset.text = label;
      if (input.value !== (text ?? "").toLowerCase()) input.value = (text ?? "").toLowerCase();
    }];
  },
  text({ name, words }) {
    const input = element("input", {
      list: `words-${name}`,
      autocomplete: "off",
      spellcheck: false,
    });
    const options = words.map((word) => element("option", { value: word.replace(":W", ":16") }));
    if (words.length > 1) {
      document.body.append(element("datalist", { id: `words-${name}` }, ...options));
    }
    let last;
    input.onchange = () => setFlag(name, input.value.trim() || null);
    return [input, (text) => {
      if (text !== last) input.value = (last = text) ?? "";
      input.placeholder = used(name);
    }];
  },
};

/**
 * A slider for a number, or for the `part` of a list whose other numbers are `rest` by default. It
 * spans `span`, or `reach` to either side of the value. With `isLog`, the span is of the logarithm.
 */
function slider(name, title, { label, part, rest, span, reach, step, isLog, rival }) {
  const input = element("input", {
    type: "range",
    step,
    "aria-label": `${title} ${label ?? "slider"}`,
  });
  const numbers = () => {
    const text = /^[-+.,;\de ]+$/i.test(flag(name)) ? flag(name) : used(name);
    if (!rest) return [typedNumber(text)];
    const parts = listParts(text).map(typedNumber);
    return parts.some(Number.isNaN) ? [...rest] : Object.assign([...rest], parts);
  };
  let isDragged = false;
  input.oninput = () => {
    const all = numbers();
    all[part ?? 0] = isLog ? rounded(10 ** input.valueAsNumber, 3) : input.valueAsNumber;
    setFlag(name, String(all), isDragged, rival);
    isDragged = true;
  };
  input.onchange = () => isDragged = false;
  const show = () => {
    const number = numbers()[part ?? 0], value = isLog ? Math.log10(number) : number;
    if (span) [input.min, input.max] = span();
    else if (
      !isDragged &&
      !(input.max - input.min === 2 * reach() && value > +input.min && value < +input.max)
    ) {
      const middle = Math.round(value || 0);
      [input.min, input.max] = [middle - reach(), middle + reach()];
    }
    if (!isDragged) input.value = Number.isFinite(value) ? value : isLog ? input.min : 0;
  };
  return [element("div", { class: "slider" }, label ?? "", input), show];
}

function control(option, { title = option.name, sliders = [], when = () => true } = {}) {
  const { name, argument, help } = option, id = `flag-${name}`;
  const [input, showText] = (FIELDS[setup.kinds[name]] ?? FIELDS.text)(option);
  const made = sliders.map((it) => slider(name, title, it));
  const back = element(
    "button",
    { type: "button", class: "quiet", "aria-label": `Reset ${title}` },
    "↺",
  );
  const row = element(
    "div",
    { class: "control", title: `--${name} ${argument ?? ""}\n${help}` },
    element("label", { for: id }, title),
    Object.assign(input, { id, disabled: setup.arrays.includes(name) }),
    back,
    ...made.map(([bar]) => bar),
  );
  back.onclick = () => {
    setFlag(name, setup.flags[name] ?? null);
    input.focus();
  };
  onUpdate(() => {
    row.hidden = !when() && !(name in state.changes);
    row.classList.toggle("changed", name in state.changes);
    showText(flag(name));
    for (const [, show] of made) show();
  });
  return row;
}

export function goBack() {
  if (state.previous) setChanges(state.previous);
}

/** `featured` has the title, the sliders and the condition of each flag that comes first. */
export function startControls(featured) {
  const options = new Map(setup.controls.map((option) => [option.name, option]));
  const first = Object.keys(featured).filter((name) => options.has(name));
  byId("controls").append(...first.map((name) => control(options.get(name), featured[name])));
  const others = setup.controls.filter(({ name }) => !(name in featured));
  for (const section of new Set(others.map((option) => option.section))) {
    const rows = others.filter((option) => option.section === section).map((it) => control(it));
    byId("more").append(element("details", {}, element("summary", {}, section), ...rows));
  }
  byId("undo").onclick = goBack;
  byId("reset").onclick = () => {
    setChanges({});
    setRegion(null);
  };
  onUpdate(() => {
    byId("undo").disabled = byId("compare").disabled = !state.previous;
    byId("reset").disabled = !Object.keys(state.changes).length && !state.region;
  });
}
