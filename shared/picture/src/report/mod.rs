//! An evaluation as one page that needs no other file and runs no script.

mod charts;
mod tables;

use ensemble::{Evaluation, Model};

use crate::{
    chain::{COLUMNS, Sheet},
    svg::{Markup, escape, put},
};

/// The rules that the report and the web page share.
pub const STYLE: &str = include_str!("../base.css");

/// `subject` says what was scored, such as the corpus's file name.
pub fn report(evaluation: &Evaluation, model: &Model, subject: &str) -> String {
    let (all, outline, subject) = (&evaluation.overall, model.outline(), escape(subject));
    let out = &mut Markup::default();
    put!(
        out,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>psrsm evaluation: {subject}</title>
<style>{STYLE}{}</style>
<main>
<header><p class="brand">psrsm evaluation</p><h1>{subject}</h1>
<p class="note">{} chains, {} labelled residues. Model <code>{:.12}</code>, trained on {} chains with seed {}.</p>
</header>
"#,
        include_str!("report.css"),
        all.chains,
        all.residues,
        model.checksum().to_string(),
        outline.corpus.chains,
        outline.seed,
    );
    tiles(out, evaluation);

    put!(out, r#"<div class="pair">"#);
    let note = "A dot is a chain. A line is the Q3 of a bin's residues.";
    card(out, "Q3 by chain length", note, |out| {
        charts::by_length(out, evaluation, &outline.recipe);
    });
    let note = "A bar is the share of residues that are right. A ring is the share that their \
                probabilities promise.";
    card(out, "Accuracy against confidence", note, |out| {
        charts::by_confidence(out, &evaluation.calibration);
    });
    let note = "Counts of residues, shaded by their share of the row.";
    card(out, "Confusion matrix", note, |out| {
        tables::confusion(out, all);
    });
    let note = "Each bin's members predict its own chains.";
    card(out, "Scores by bin", note, |out| {
        tables::bins(out, evaluation);
    });
    put!(out, "</div>\n");

    if let Some(matrix) = &evaluation.cross_bins {
        let note = "Q3 of each bin's members (rows) on each bin's chains (columns).";
        card(out, "Every bin on every bin", note, |out| {
            tables::crossed(out, evaluation, matrix);
        });
    }
    let note = "Helices are ribbons and strands are arrows. Yellow marks a wrong residue, and a \
                dotted line one with no label.";
    card(out, "The worst chains", note, |out| worst(out, evaluation));
    put!(out, "</main>\n</html>\n");
    std::mem::take(&mut out.0)
}

fn card(out: &mut Markup, title: &str, note: &str, content: impl FnOnce(&mut Markup)) {
    put!(out, r#"<section class="card"><h2>{title}</h2>"#);
    put!(out, r#"<p class="note">{note}</p><div class="scroll">"#);
    content(out);
    put!(out, "</div></section>\n");
}

fn tiles(out: &mut Markup, evaluation: &Evaluation) {
    let (all, bounds) = (&evaluation.overall, evaluation.intervals.as_ref());
    let interval = |bounds: Option<[f64; 2]>| match bounds {
        Some([low, high]) => format!("95% interval {low:.1}&nbsp;to&nbsp;{high:.1}"),
        None => "one chain gives no interval".into(),
    };
    let ece = evaluation.calibration.ece;
    put!(out, r#"<dl class="tiles">"#);
    for (name, value, note) in [
        ("Q3", all.q3, interval(bounds.map(|b| b.q3))),
        (
            "Q3 per chain",
            all.mean_q3,
            interval(bounds.map(|b| b.mean_q3)),
        ),
        ("SOV'99", all.sov99, interval(bounds.map(|b| b.sov99))),
        ("Calibration error", ece, "lower is better".into()),
    ] {
        put!(out, r#"<div class="card"><dt>{name}</dt>"#);
        put!(out, r#"<dd class="figure">{value:.1}<small>%</small></dd>"#);
        put!(out, r#"<dd class="note">{note}</dd></div>"#);
    }
    put!(out, "</dl>\n");
}

fn worst(out: &mut Markup, evaluation: &Evaluation) {
    for (scores, chain, prediction) in &evaluation.worst {
        let mut sheet = Sheet::new(COLUMNS, true);
        sheet.add(chain, prediction);
        // A long chain would push the others off the screen.
        let open = if chain.len() <= 10 * COLUMNS {
            " open"
        } else {
            ""
        };
        put!(
            out,
            r#"<details{open}><summary><b>{}</b> <span class="note">{} residues, Q3 {:.1}, SOV'99 {:.1}</span></summary>{}</details>"#,
            escape(chain.id()),
            chain.len(),
            scores.q3,
            scores.sov99,
            sheet.finish()
        );
    }
}
