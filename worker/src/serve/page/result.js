// Shows the predictions, one chain at a time, and offers them as files.

import { showResidues } from "./residue.js";
import { render } from "./server.js";
import { showSummary } from "./summary.js";
import { $, EIGHT_STATES, element, percent, share } from "./text.js";

// Each format's description, and the end of its file's name.
const FORMATS = {
  svg: ["The picture", "svg"],
  csv: ["A table with a row for each residue", "csv"],
  segments: ["A table with a row for each helix, strand and disordered stretch", "segments.tsv"],
  summary: ["A table with a row for each chain", "summary.tsv"],
  gff3: ["Features, for a sequence viewer", "gff3"],
  horiz: ["PSIPRED's horizontal format", "horiz"],
  ss2: ["PSIPRED's vertical format", "ss2"],
  fasta: ["The states, as FASTA", "fasta"],
  tsv: ["The table of residues, parted by tabs", "tsv"],
  json: ["Everything, at full precision", "json"],
};
const CLASSES = {
  "all-alpha": "folds of helices",
  "all-beta": "folds built on sheets",
  "alpha/beta": "folds with helices and strands in turn, as around a parallel sheet",
  "alpha+beta": "folds with helices and strands in separate regions",
};
const TRACKS = {
  AA: "the residue",
  Pred: "H helix, E strand, C coil",
  SS8: Object.entries(EIGHT_STATES).map((state) => state.join(" ")).join(", "),
  Conf: "confidence from 0 to 9",
  Dis: "the probability of disorder, in tenths",
};

let chains = [];
let drawn = null; // The chain and the row width that were last asked for.

const chosen = () => chains[$("chain").selectedIndex];

const reporting = (work) => () => work().catch((error) => {
  $("error").textContent = error.message;
  $("error").scrollIntoView({ block: "nearest" });
});

// As many tens of residues as fit at full size, up to the usual 60.
function columns() {
  const width = $("form").clientWidth;
  return width < 680 ? (width < 450 ? 20 : 30) : Math.min(60, Math.floor((width - 110) / 140) * 10);
}

export function hideResult() {
  $("result").hidden = $("summary").hidden = true;
  drawn = null;
}

// Returns the heading that the result begins with.
export async function showResult(predicted) {
  chains = predicted;
  $("chain").replaceChildren();
  for (const { id, description, file, seq } of chains) {
    $("chain").add(new Option(`${[id, description, file && `in ${file}`].filter(Boolean).join(" ")} (${seq.length})`));
  }
  $("chain").hidden = chains.length === 1;
  showSummary(chains, (index) => {
    $("chain").selectedIndex = index;
    reporting(showChain)().then(() => $("result-title").focus());
  });
  await showChain();
  $("result").hidden = false;
  $("summary").hidden = chains.length === 1;
  return $(chains.length === 1 ? "result-title" : "summary-title");
}

async function showChain() {
  const wanted = (drawn = { chain: chosen(), width: columns() });
  const { chain, width } = wanted;
  const picture = await render([chain], { format: "svg", columns: width });
  if (drawn !== wanted) return;
  $("picture").replaceChildren(new DOMParser().parseFromString(picture, "image/svg+xml").documentElement);
  showResidues(chain);
  $("class").hidden = !chain.class;
  $("class").textContent = describeClass(chain);
  showText(chain, width);
}

function describeClass(chain) {
  if (!CLASSES[chain.class]) return "No structural class is predicted, since no helix or strand is.";
  return `Predicted structural class: ${chain.class}, SCOP's class for ${CLASSES[chain.class]}. This comes from the `
    + `order and lengths of the segments as well as their shares (${percent(share(chain, "H"))} helix, `
    + `${percent(share(chain, "E"))} strand). It can be wrong, above all for a chain of several domains.`;
}

function showText({ seq, ss, ss8, confidence, p_disorder }, width) {
  const disorder = p_disorder?.map((p) => Math.min(9, Math.floor(10 * p)));
  const tracks = Object.entries({ AA: seq, Pred: ss, SS8: ss8, Conf: confidence, Dis: disorder }).filter(([, track]) => track);
  $("key").textContent = tracks.map(([label]) => `${label}: ${TRACKS[label]}.`).join(" ");
  const rows = [];
  for (let start = 0; start < seq.length; start += width) {
    const tens = Math.floor(Math.min(width, seq.length - start) / 10);
    const ruler = Array.from({ length: tens }, (_, ten) => String(start + 10 * (ten + 1)).padStart(10)).join("");
    const lines = tracks.map(([label, track]) => `${label.padStart(4)} ${[...track.slice(start, start + width)].join("")}`);
    rows.push([`     ${ruler}`, ...lines].join("\n"));
  }
  $("plain").textContent = rows.join("\n\n");
}

async function download(wanted, format, extension) {
  const stem = wanted.length === 1 ? wanted[0].id.replace(/[^\w-]+/g, "_").slice(0, 80) : "predictions";
  const href = URL.createObjectURL(new Blob([await render(wanted, { format })], { type: "application/octet-stream" }));
  element("a", { href, download: `${stem}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

for (const [group, wanted] of [["download", () => [chosen()]], ["download-all", () => chains]]) {
  for (const [format, [title, extension]] of Object.entries(FORMATS)) {
    const onclick = reporting(() => download(wanted(), format, extension));
    $(group).append(element("button", { title, textContent: format, onclick }));
  }
}
$("chain").onchange = reporting(showChain);
addEventListener("resize", () => {
  if (drawn && drawn.width !== columns()) reporting(showChain)();
});
