// Small helpers for the page's words and elements.

export const $ = (id) => document.getElementById(id);

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const share = (chain, state) => [...chain.ss].filter((own) => own === state).length / chain.ss.length;

// Pasted text has no name for a message to give, and a file's name keeps its case.
export function sentence(message, name) {
  const text = message.replace(/(^|^skipped |\n  )query[:,] /g, "$1");
  return `${text.startsWith(name) ? text[0] : text[0].toUpperCase()}${text.slice(1)}.`;
}

export const EIGHT_STATES = {
  H: "alpha helix", G: "3-10 helix", I: "pi helix", E: "strand", B: "bridge", T: "turn", S: "bend", C: "loop",
};
