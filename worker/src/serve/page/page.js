// The form: from a press of Predict to a result or a reason.

import * as input from "./input.js";
import { hideResult, showResult } from "./result.js";
import * as server from "./server.js";
import { $, count, element } from "./text.js";

let pending = null;
let clock = null;

// Asked often, since the server may have been given another model.
async function describeModel() {
  const model = await server.model();
  $("model").textContent = `Model ${model.checksum.slice(0, 12)}, trained on ${count(model.chains, "chain")}.`;
  $("hint").textContent = model.needsProfile
    ? "A PSI-BLAST ASCII PSSM, or an alignment of the protein's family. For this model a sequence alone is not enough."
    : "Protein sequences: FASTA, plain or numbered text, or whole GenPept and UniProt records.";
  return model;
}

function setBusy(request, status) {
  pending = request;
  $("form").classList.toggle("busy", Boolean(request));
  $("cancel").hidden = !request;
  $("status").textContent = status;
  $("elapsed").textContent = "";
  clearInterval(clock);
  const began = Date.now();
  if (request) clock = setInterval(() => ($("elapsed").textContent = `${Math.round((Date.now() - began) / 1000)} s so far`), 1000);
}

// One file that cannot be used does not cost the others.
async function predictEach(sources, signal) {
  const all = { chains: [], warnings: [], skipped: 0 };
  for (const source of sources) {
    try {
      const { chains, warnings, skipped } = await server.predict(source, signal);
      const file = sources.length > 1 ? source.name : undefined;
      all.chains = all.chains.concat(chains.map((chain) => ({ ...chain, file })));
      all.warnings = all.warnings.concat(warnings);
      all.skipped += skipped;
    } catch (error) {
      if (sources.length === 1 || !(error instanceof server.Refusal)) throw error;
      all.warnings.push(`Skipped ${source.name}. ${error.message}`);
    }
  }
  return all;
}

// `gather` gives the sources and any remark on them.
async function predict(gather) {
  pending?.abort();
  const request = new AbortController();
  setBusy(request, "Predicting…");
  hideResult();
  $("warnings").hidden = true;
  $("error").textContent = "";
  try {
    const [sources, remark = ""] = await gather();
    await describeModel();
    const { chains, warnings, skipped } = await predictEach(sources, request.signal);
    $("warnings").replaceChildren();
    for (const textContent of warnings) $("warnings").append(element("li", { textContent }));
    $("warnings").hidden = !warnings.length;
    if (!chains.length) throw new Error("That input holds no chain that can be predicted.");
    const heading = await showResult(chains);
    if (request.signal.aborted) return;
    const residues = chains.reduce((sum, chain) => sum + chain.seq.length, 0);
    const left = skipped ? `; skipped ${count(skipped, "record")}` : "";
    setBusy(null, `Predicted ${count(residues, "residue")} in ${count(chains.length, "chain")}${left}.${remark}`);
    heading.focus({ preventScroll: true });
    if (warnings.length || remark) $("status").scrollIntoView({ block: "start" });
    else heading.closest("section").scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (request.signal.aborted) return;
    setBusy(null, "");
    $("error").textContent = error.message;
    if (error.message.includes("token")) $("token").focus();
  }
}

const predictInput = () => predict(async () => [await input.sources()]);

function use(files) {
  if (files.length) predict(() => input.setFiles(files).then(input.sources).then((sources) => [sources]));
}

$("form").onsubmit = (event) => {
  event.preventDefault();
  predictInput();
};
$("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
};
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  use([...$("file").files]);
  $("file").value = "";
};
$("example").onclick = () => predict(async () => {
  const example = await server.example((await describeModel()).needsProfile);
  if (!input.isEmpty()) return [[example], " This is the example; your own input is still above."];
  input.setText(example.body, example.name);
  return [[example]];
});
$("cancel").onclick = () => {
  pending?.abort();
  setBusy(null, "Cancelled.");
  $("predict").focus();
};

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("form").classList.toggle("dragging", type === "dragover");
    if (type === "drop") use([...event.dataTransfer.files]);
  });
}

// A prediction says what is wrong if the server cannot be reached.
const refresh = () => describeModel().catch(() => {});
addEventListener("focus", refresh);
refresh();
