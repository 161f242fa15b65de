// Building elements. Text is always set as text, and never parsed as HTML.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  fill(node, ...children);
  return node;
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter((child) => child !== false && child != null));
}

export const classes = (base, flags) => [base, ...Object.keys(flags).filter((name) => flags[name])].join(" ");
export const capitalised = (words) => words[0].toUpperCase() + words.slice(1).replaceAll("_", " ");
