// Tells of the residue that is pointed at, tapped, or reached with the arrow keys.

import { $, EIGHT_STATES, percent } from "./text.js";

const STATES = { H: "helix", E: "strand", C: "coil" };

let chain = null;
let current = null;

// The picture has an unseen rectangle over each row.
const rows = () => [...$("picture").querySelectorAll("rect[data-first]")];
const span = (row) => [Number(row.dataset.first), Number(row.dataset.count)];

export function showResidues(shown) {
  if (shown !== chain) current = null;
  chain = shown;
  if (current !== null) point(current);
  else $("residue").textContent = "Point at a residue, tap it, or use the arrow keys on the picture.";
}

function point(index) {
  current = Math.max(0, Math.min(chain.seq.length - 1, index));
  const [helix, strand, coil] = chain.probabilities[current].map(percent);
  const eight = chain.ss8 ? ` (${EIGHT_STATES[chain.ss8[current]]})` : "";
  const disorder = chain.p_disorder ? `; disorder ${percent(chain.p_disorder[current])}` : "";
  $("residue").textContent = `Residue ${current + 1}, ${chain.seq[current]}: ${STATES[chain.ss[current]]}${eight}, `
    + `confidence ${chain.confidence[current]}. Helix ${helix}, strand ${strand}, coil ${coil}${disorder}.`;

  const row = rows().findLast((own) => span(own)[0] <= current);
  const [first, count] = span(row);
  const mark = row.cloneNode();
  const width = row.width.baseVal.value / count;
  mark.removeAttribute("data-first");
  mark.x.baseVal.value += (current - first) * width;
  mark.width.baseVal.value = width;
  $("mark")?.remove();
  mark.id = "mark";
  row.after(mark);
}

function follow({ target, clientX }) {
  if (!target.matches("rect[data-first]")) return;
  const [[first, count], { left, width }] = [span(target), target.getBoundingClientRect()];
  point(first + Math.min(count - 1, Math.floor((count * (clientX - left)) / width)));
}

$("picture").onpointermove = follow;
$("picture").onpointerdown = follow;
$("picture").onfocus = () => point(current ?? 0);
$("picture").onkeydown = (event) => {
  const row = span(rows()[0])[1];
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -row, ArrowDown: row, Home: -Infinity, End: Infinity }[event.key];
  if (!step) return;
  event.preventDefault();
  point(current + step);
  $("mark").scrollIntoView({ block: "nearest" });
};
