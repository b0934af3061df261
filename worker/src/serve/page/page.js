// The server reads the input, draws the pictures and writes the files; this only shows them.

const $ = (id) => document.getElementById(id);

const FORMATS = {
  svg: "This picture",
  horiz: "PSIPRED's horizontal format",
  ss2: "PSIPRED's vertical format",
  fasta: "The states, as FASTA",
  tsv: "A table with a row per residue",
  json: "States, confidences and probabilities",
};
const CLASSES = {
  "all-alpha": "mostly helices",
  "all-beta": "mostly strands",
  "alpha/beta": "helices and strands in turn, as around a parallel sheet",
  "alpha+beta": "helices and strands, mostly in separate regions",
  none: "neither helix nor strand is predicted",
};
const TRACKS = {
  AA: "the residue",
  Pred: "H helix, E strand, C coil",
  SS8: "H alpha helix, G 3-10 helix, I pi helix, E strand, B bridge, T turn, S bend, C loop",
  Conf: "confidence from 0 to 9",
  Dis: "the probability of disorder, in tenths",
};
// A larger file is sent without being shown, because it would make the box sluggish.
const LARGEST_SHOWN = 1 << 20;

let file = null; // Chosen or dropped, and not since typed over.
let answer = null;
let pending = null;

const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// Pasted text has no name for a message to give, and a file's name keeps its case.
function sentence(message) {
  const text = message.replace(/(^|^skipped |\n  )query[:,] /g, "$1");
  return `${file && text.startsWith(file.name) ? text[0] : text[0].toUpperCase()}${text.slice(1)}.`;
}

function headers() {
  // A header cannot hold other characters, and neither can a token.
  const token = $("token").value.replace(/[^!-~]/g, "");
  return token ? { Authorization: `Bearer ${token}` } : {};
}

// As many tens of residues as fit at full size, up to the usual 60.
function columns() {
  const width = $("form").clientWidth;
  return width < 680 ? (width < 450 ? 20 : 30) : Math.min(60, Math.floor((width - 110) / 140) * 10);
}

async function explain(response) {
  if (response.status === 401) {
    $("token-row").hidden = false;
    $("token").focus();
    return $("token").value
      ? "That token is not the right one. Check it and try again."
      : "This server needs an access token. Whoever runs it can give you one.";
  }
  const { error } = await response.json().catch(() => ({}));
  if (!error) return `Something between you and the server answered with error ${response.status}.`;
  if (response.status === 400) return `That input cannot be used. ${sentence(error)}`;
  if (response.status === 413) return `That is too much for this server: ${error}.`;
  return `${error[0].toUpperCase()}${error.slice(1)}.`;
}

function setBusy(request, status) {
  pending = request;
  $("form").classList.toggle("busy", Boolean(request));
  $("cancel").hidden = !request;
  $("status").textContent = status;
}

async function predict() {
  pending?.abort();
  const request = new AbortController();
  setBusy(request, "Predicting…");
  $("result").hidden = true;
  $("warnings").hidden = true;
  $("error").textContent = "";
  let problem;
  try {
    problem = await send(request.signal);
  } catch {
    problem = "The server did not answer. Check that it is still running, then try again.";
  }
  if (request.signal.aborted) return;
  setBusy(null, "");
  if (problem) $("error").textContent = problem;
  else show();
}

// Sets `answer`, or returns what went wrong.
async function send(signal) {
  if (!file && !$("text").value.trim()) {
    $("text").focus();
    return "There is nothing to predict yet. Paste a file's text, choose a file, or try the example.";
  }
  const query = new URLSearchParams({ columns: columns(), name: file?.name ?? "query" });
  const body = file ?? $("text").value;
  const response = await fetch(`v1/predict?${query}`, { method: "POST", headers: headers(), body, signal });
  if (!response.ok) return explain(response);
  answer = await response.json();
  if (!answer.chains.length) return "That input holds no chains.";
  if (!$("model").textContent) describeModel();
}

function show() {
  const { chains, files, warnings, skipped } = answer;
  const residues = chains.reduce((sum, chain) => sum + chain.seq.length, 0);
  const left = skipped ? `; skipped ${count(skipped, "record")}` : "";
  $("status").textContent = `Predicted ${count(residues, "residue")} in ${count(chains.length, "chain")}${left}.`;
  $("warnings").replaceChildren();
  for (const warning of warnings) {
    $("warnings").append(Object.assign(document.createElement("li"), { textContent: sentence(warning) }));
  }
  $("warnings").hidden = !warnings.length;
  $("chain").replaceChildren();
  for (const chain of chains) {
    $("chain").add(new Option(`${chain.id} (${chain.seq.length}${chain.class ? `, ${chain.class}` : ""})`));
  }
  $("chain").hidden = chains.length === 1;

  for (const link of $("downloads").querySelectorAll("a")) {
    URL.revokeObjectURL(link.href);
    link.remove();
  }
  const stem = chains.length === 1 ? chains[0].id.replace(/[^\w-]+/g, "_").slice(0, 80) : "prediction";
  for (const [format, title] of Object.entries(FORMATS)) {
    const href = URL.createObjectURL(new Blob([files[format]], { type: "application/octet-stream" }));
    const link = { href, title, download: `${stem}.${format}`, textContent: format };
    $("downloads").append(Object.assign(document.createElement("a"), link));
  }
  showChain();
  $("result").hidden = false;
  $("result-title").focus({ preventScroll: true });
  if (warnings.length) $("status").scrollIntoView({ block: "start" });
  else $("result").scrollIntoView({ block: "nearest" });
}

function showChain() {
  const index = $("chain").selectedIndex;
  const picture = new DOMParser().parseFromString(answer.pictures[index], "image/svg+xml");
  $("picture").replaceChildren(picture.documentElement);

  const { seq, ss, ss8, confidence, p_disorder, class: name } = answer.chains[index];
  $("class").hidden = !name;
  $("class").textContent = `Structural class ${name}: ${CLASSES[name]}.`;
  const disorder = p_disorder?.map((p) => Math.min(9, Math.floor(10 * p)));
  const tracks = Object.entries({ AA: seq, Pred: ss, SS8: ss8, Conf: confidence, Dis: disorder }).filter(([, track]) => track);
  $("key").textContent = tracks.map(([label]) => `${label}: ${TRACKS[label]}.`).join(" ");
  const [width, rows] = [columns(), []];
  for (let start = 0; start < seq.length; start += width) {
    const lines = tracks.map(([label, track]) => `${label.padStart(4)} ${[...track.slice(start, start + width)].join("")}`);
    rows.push([`     ${start + 1}`, ...lines].join("\n"));
  }
  $("plain").textContent = rows.join("\n\n");
}

async function use(chosen) {
  if (!chosen) return;
  try {
    const shown = chosen.size <= LARGEST_SHOWN && !chosen.name.endsWith(".gz");
    $("text").value = shown ? await chosen.text() : "";
  } catch {
    $("error").textContent = `${chosen.name} cannot be read. Is it a folder?`;
    return;
  }
  file = chosen;
  $("text").placeholder = `Using ${chosen.name}`;
  await predict();
}

async function describeModel() {
  const response = await fetch("v1/model", { headers: headers() });
  if (response.status === 401) $("token-row").hidden = false;
  if (!response.ok) return;
  const { checksum, corpus, recipe } = await response.json();
  $("model").textContent = `Model ${checksum.slice(0, 12)}, trained on ${count(corpus.chains, "chain")}.`;
  $("hint").textContent = recipe.channels.source === "pssm"
    ? "A PSI-BLAST ASCII PSSM, an alignment, or corpus records. For this model a sequence alone is not enough."
    : "Protein sequences: FASTA, plain or numbered text, or whole GenPept and UniProt records.";
}

$("form").onsubmit = (event) => {
  event.preventDefault();
  predict();
};
$("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
};
$("text").oninput = () => {
  file = null;
  $("text").placeholder = "";
};
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  use($("file").files[0]);
  $("file").value = "";
};
$("example").onclick = async () => {
  // If the example cannot be fetched, neither can a prediction, and that attempt says so.
  const example = await fetch("example.pssm").then((response) => response.blob(), () => "");
  use(new File([example], "ubiquitin.pssm"));
};
$("cancel").onclick = () => {
  pending?.abort();
  setBusy(null, "Cancelled.");
  $("predict").focus();
};
$("chain").onchange = showChain;

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("form").classList.toggle("dragging", type === "dragover");
    if (type === "drop") use(event.dataTransfer.files[0]);
  });
}

describeModel();
