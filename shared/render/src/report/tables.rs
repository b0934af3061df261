//! The report's tables.

use pipeline::prediction::{Column, Evaluation};
use protein::{State, score::Summary};

use crate::svg::{Markup, escape, name, put};

fn percent(value: Option<f64>) -> String {
    value.map_or("–".into(), |value| format!("{value:.1}"))
}

pub fn head<T: AsRef<str>>(out: &mut Markup, columns: impl IntoIterator<Item = T>) {
    put!(out, "<table><tr>");
    for column in columns {
        put!(out, r#"<th scope="col">{}"#, escape(column.as_ref()));
    }
}

pub fn row<T: AsRef<str>>(out: &mut Markup, title: &str, cells: impl IntoIterator<Item = T>) {
    put!(out, r#"<tr><th scope="row">{}"#, escape(title));
    for cell in cells {
        put!(out, "<td>{}", escape(cell.as_ref()));
    }
}

/// Counts, shaded by their share of the row.
pub fn heat_row(out: &mut Markup, title: &str, counts: impl Iterator<Item = u64> + Clone) {
    let total = counts.clone().sum::<u64>().max(1);
    row(out, title, [""; 0]);
    for count in counts {
        let shade = 0.6 * count as f64 / total as f64;
        let style = format!("background:rgb(42 157 143 / {shade:.2})");
        put!(out, r#"<td class="heat" style="{style}">{count}"#);
    }
}

pub fn confusion(out: &mut Markup, all: &Summary) {
    head(out, ["Label", "as helix", "as strand", "as coil", "Recall"]);
    for state in State::ALL {
        heat_row(out, name(state), all.confusion[state.index()].into_iter());
        put!(out, "<td>{}", percent(all.states[state.index()].recall));
    }
    let precisions = all.states.iter().map(|state| percent(state.precision));
    row(out, "Precision", precisions.chain([String::new()]));
    put!(
        out,
        r#"</table><p class="note">Helix and strand residues score {} inside a segment and {} at its ends."#,
        percent(all.internal_q3),
        percent(all.boundary_q3)
    );
    if let Some(short) = all.short_helices {
        put!(
            out,
            " {short:.1}% of predicted helices have one or two residues."
        );
    }
    put!(out, "</p>");
}

/// A row for each named group of chains.
pub fn scores<'a>(
    out: &mut Markup,
    columns: &[Column],
    title: &str,
    rows: impl IntoIterator<Item = (String, &'a Summary)>,
) {
    let names = columns.iter().map(|column| column.name);
    let rows = rows.into_iter().map(|(name, summary)| {
        let counts = [summary.chains.to_string(), summary.residues.to_string()];
        let cell = |column: &Column| match (column.value)(summary) {
            Some(value) if !column.is_percent => format!("{value:.2}"),
            value => percent(value),
        };
        (
            name,
            counts.into_iter().chain(columns.iter().map(cell)).collect(),
        )
    });
    stacked(
        out,
        title,
        &Vec::from_iter(["chains", "residues"].into_iter().chain(names)),
        rows,
    );
}

pub fn crossed(out: &mut Markup, evaluation: &Evaluation, matrix: &[Vec<Option<f64>>]) {
    let names = Vec::from_iter(evaluation.per_bin.iter().map(|bin| bin.name.as_str()));
    let cells = |row: &Vec<_>| row.iter().copied().map(percent).collect();
    let rows = names
        .iter()
        .map(|&name| name.into())
        .zip(matrix.iter().map(cells));
    stacked(out, "Members", &names, rows);
}

/// A table whose rows fold on a narrow screen, where each cell then shows its column's name.
pub fn stacked(
    out: &mut Markup,
    title: &str,
    columns: &[&str],
    rows: impl Iterator<Item = (String, Vec<String>)>,
) {
    put!(out, r#"<div class="stacked">"#);
    head(out, [&title].into_iter().chain(columns));
    for (name, cells) in rows {
        row(out, &name, [""; 0]);
        for (column, cell) in columns.iter().zip(cells) {
            put!(
                out,
                r#"<td data-column="{}">{}"#,
                escape(column),
                escape(&cell)
            );
        }
    }
    put!(out, "</table></div>");
}
