// A sortable table with a row for each chain.

import { $, element, percent, share } from "./text.js";

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

// A name, a chain's value, and how that is shown. A column in which no chain has a value is left out.
const COLUMNS = [
  ["Chain", (chain) => chain.id],
  ["Length", (chain) => chain.seq.length],
  ["Helix", (chain) => share(chain, "H"), percent],
  ["Strand", (chain) => share(chain, "E"), percent],
  ["Coil", (chain) => share(chain, "C"), percent],
  ["Disordered", (chain) => chain.p_disorder && mean(chain.p_disorder.map((p) => p > 0.5)), percent],
  ["Confidence", (chain) => mean(chain.confidence), (value) => value.toFixed(1)],
  ["Class", (chain) => chain.class],
  ["Description", (chain) => chain.description],
  ["File", (chain) => chain.file],
];
const collator = new Intl.Collator("en", { numeric: true });

// `choose` gets the index of a chain that the user asks to see.
export function showSummary(chains, choose) {
  const columns = COLUMNS.filter(([, value]) => chains.some((chain) => value(chain) !== undefined));
  const rows = chains.map((chain, index) => {
    const values = columns.map(([, value]) => value(chain) ?? "");
    const cells = columns.map(([, , show = String], column) =>
      element("td", { textContent: show(values[column]), className: typeof values[column] }));
    cells[0].replaceChildren(element("button", { className: "link", textContent: chain.id, onclick: () => choose(index) }));
    const row = element("tr");
    row.append(...cells);
    return { values, row };
  });
  const fill = () => {
    $("rows").replaceChildren();
    for (const { row } of rows) $("rows").append(row);
  };
  const headings = columns.map(([name], column) => {
    const heading = element("th", { scope: "col", className: typeof rows[0].values[column] });
    const onclick = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      const order = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));
      rows.sort((a, b) => sign * order(a.values[column], b.values[column]));
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      fill();
    };
    heading.append(element("button", { className: "link", textContent: name, onclick }));
    return heading;
  });
  $("columns").replaceChildren(...headings);
  fill();
}
