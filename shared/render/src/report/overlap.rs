//! The report's account of test chains that the model has, in effect, already seen.

use pipeline::prediction::{Column, Overlap};

use super::tables::{head, row, scores};
use crate::svg::{Markup, escape, put};

pub fn verdict(overlap: &Overlap) -> String {
    let found = match (overlap.relatives.len(), &overlap.homologous) {
        (0, Some(_)) => {
            "No chain is identical, nearly identical or homologous to a training chain."
        }
        (0, None) => "No chain is identical or nearly identical to a training chain.",
        _ => {
            r#"<b class="warning">The scores above include chains with a relative in training.</b> Quote those without them."#
        }
    };
    match overlap.unchecked() {
        None => found.into(),
        Some(reason) => format!("{found} Homologues were not checked ({}).", escape(reason)),
    }
}

pub fn tables(out: &mut Markup, overlap: &Overlap, columns: &[Column]) {
    if overlap.relatives.is_empty() {
        return;
    }
    let mut rows = Vec::new();
    for (name, division) in overlap.divisions().filter(|(_, d)| d.chains > 0) {
        for (side, summary) in [("Only", &division.only), ("Without", &division.without)] {
            rows.extend(summary.iter().map(|s| (format!("{side} {name} chains"), s)));
        }
    }
    scores(out, columns, "", rows);
    put!(out, r#"<details class="relatives">"#);
    put!(out, "<summary>Each chain and its relative</summary>");
    head(out, ["Chain", "Kinship", "Training chain"]);
    for relative in &overlap.relatives {
        let cells = [&relative.kinship.to_string(), &relative.training_id];
        row(out, &relative.id, cells);
    }
    put!(out, "</table></details>");
}
