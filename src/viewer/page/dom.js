// Small helpers for the document. Texts become text nodes, and never markup.

export const byId = (id) => document.getElementById(id);

function fill(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Tells the height and the width of an element whenever they change. Both are 0 if it is hidden. */
export function watchSize(watched, onSize) {
  new ResizeObserver(([{ contentRect }]) => onSize([contentRect.height, contentRect.width]))
    .observe(watched);
}

/** Makes a group's buttons choose one value. Returns a function that chooses it too. */
export function choice(group, onChoice) {
  const choose = (value) => {
    for (const button of group.children) button.ariaPressed = button.value === value;
    onChoice(value);
  };
  for (const button of group.children) button.onclick = () => choose(button.value);
  return choose;
}
