// What the user has given: text in the box, or files. It outlasts a reload of the page.

import { $ } from "./text.js";

// A larger file is sent without being shown, because it would make the box sluggish.
const LARGEST_SHOWN = 1 << 20;

let files = []; // Chosen or dropped, and not since typed over.
// `name` is that of the file in the box, `typed` what it displaced, and `hidden` files that are not in the box.
let kept = { text: "", name: "query", typed: "", hidden: [] };

function update(changes) {
  kept = { ...kept, ...changes };
  if ($("text").value !== kept.text) $("text").value = kept.text;
  const lost = files.length ? [] : kept.hidden;
  $("files").textContent = lost.length
    ? `A browser forgets files when the page is reloaded: choose ${lost.join(", ")} again.`
    : files.length ? `Using ${files.map((file) => file.name).join(", ")}.` : "";
  $("restore").hidden = !kept.typed;
  $("source").hidden = !$("files").textContent && !kept.typed;
  try {
    sessionStorage.setItem("input", JSON.stringify(kept));
  } catch {
    // The browser has no room for it, or allows no storage.
  }
}

async function read(file) {
  try {
    return await file.arrayBuffer();
  } catch {
    throw new Error(`${file.name} cannot be read. It is a folder, or has changed or moved since you chose it; choose it again.`);
  }
}

export const isEmpty = () => !files.length && !$("text").value.trim();

export function setText(text, name = "query") {
  files = [];
  update({ text, name, hidden: [] });
}

export async function setFiles(chosen) {
  const [first] = chosen;
  const isShown = chosen.length === 1 && first.size <= LARGEST_SHOWN && !first.name.endsWith(".gz");
  const text = isShown ? new TextDecoder().decode(await read(first)) : "";
  const typed = kept.name === "query" && kept.text.trim() ? kept.text : kept.typed;
  files = chosen;
  update({ text, name: first.name, typed, hidden: isShown ? [] : chosen.map((file) => file.name) });
}

// Each with a `name` and a `body`.
export async function sources() {
  if (isEmpty()) throw new Error("There is nothing to predict yet. Paste your proteins, choose a file, or try the example.");
  if (!files.length) return [{ name: kept.name, body: $("text").value }];
  return Promise.all(files.map(async (file) => ({ name: file.name, body: await read(file) })));
}

$("text").oninput = () => setText($("text").value);
$("restore").onclick = () => {
  setText(kept.typed);
  update({ typed: "" });
  $("text").focus();
};

try {
  update(JSON.parse(sessionStorage.getItem("input")));
} catch {
  // The browser allows no storage.
}
