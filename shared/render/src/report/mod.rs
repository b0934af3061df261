//! An evaluation as one page that needs no other file and runs no script.

mod charts;
mod class;
mod comparison;
mod layout;
mod overlap;
mod tables;

use ensemble::{Model, Recipe};
use pipeline::prediction::{Column, Evaluation, UNKNOWN_OVERLAP};

pub use self::class::{search_report, validation_report};
pub use self::layout::STYLE;

use self::layout::{card, page, tile};
use crate::{
    chain::Sheet,
    svg::{Markup, escape, put},
};

/// Residues in a row of the worst chains, by the class that shows it on such a screen.
const COLUMNS: [(&str, usize); 2] = [("wide", 60), ("narrow", 20)];

const MCC: &str = "MCC is the Matthews correlation: 1 is perfect, and 0 is no better than chance.";

/// `subject` says what was scored on, such as the corpus's file name. Files of predictions have no model.
pub fn report(evaluation: &Evaluation, model: Option<&Model>, subject: &str) -> String {
    let (all, outline) = (&evaluation.overall, model.map(Model::outline));
    let source = model.map_or("Predictions read from files.".into(), |model| {
        let (chains, seed) = (model.outline().corpus.chains, model.outline().seed);
        let checksum = model.checksum().to_string();
        format!("Model <code>{checksum:.12}</code>, trained on {chains} chains with seed {seed}.")
    });
    let note = format!(
        "{} chains, {} labelled residues. {source}",
        all.chains, all.residues
    );
    page("evaluation", subject, &note, |out| {
        sections(out, evaluation, outline.map(|own| &own.recipe))
    })
}

fn sections(out: &mut Markup, evaluation: &Evaluation, recipe: Option<&Recipe>) {
    tiles(out, evaluation);
    if !evaluation.unscored.is_empty() {
        let note = format!(
            r#"<b class="warning">The scores leave out {} chain(s)</b> that no prediction fits."#,
            evaluation.unscored.len()
        );
        card(out, "Chains not scored", &note, |out| {
            put!(
                out,
                "<details><summary>Each chain and the reason</summary><ul>"
            );
            for own in &evaluation.unscored {
                put!(out, "<li>{}: {}", escape(&own.id), escape(&own.reason));
            }
            put!(out, "</ul></details>");
        });
    }
    if let Some(comparison) = &evaluation.difference {
        comparison::cards(out, comparison);
    }
    // Next to the scores, because it says whether to believe them.
    let (found, columns) = (
        evaluation.overlap.as_ref(),
        Column::all_of(&evaluation.overall),
    );
    let unknown = || format!(r#"<b class="warning">Overlap is unknown:</b> {UNKNOWN_OVERLAP}."#);
    let verdict = found.map_or_else(unknown, overlap::verdict);
    card(out, "Overlap with training", &verdict, |out| {
        if let Some(found) = found {
            overlap::tables(out, found, &columns);
        }
    });

    put!(out, r#"<div class="pair">"#);
    let note = match recipe {
        Some(_) => {
            "A dot is a chain. A line is the Q3 of a bin: the chains of one range of lengths, which \
             the model predicts with classifiers of their own."
        }
        None => "A dot is a chain.",
    };
    card(out, "Q3 by chain length", note, |out| {
        charts::by_length(out, evaluation, recipe);
    });
    if let Some(calibration) = &evaluation.calibration {
        let note = "A bar is the share of residues that are right. A ring is the share that their \
                    probabilities promise.";
        card(out, "Accuracy against confidence", note, |out| {
            charts::by_confidence(out, calibration);
        });
    }
    let note = "Counts of residues, shaded by their share of the row. Recall is the share of a row that is \
                right, and precision that of a column.";
    card(out, "Confusion matrix", note, |out| {
        tables::confusion(out, &evaluation.overall);
    });
    if recipe.is_some() {
        let note = "A member is one classifier, a support vector machine. Each bin's members vote on its own chains.";
        card(out, "Scores by bin", note, |out| {
            let bins = evaluation.per_bin.iter();
            let rows = bins.filter_map(|bin| Some((bin.name.clone(), bin.scores.as_ref()?)));
            // Half a page has room for the three-state scores alone.
            tables::scores(out, &columns[..3], "bin", rows);
        });
    }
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
}

fn tiles(out: &mut Markup, evaluation: &Evaluation) {
    let (all, bounds) = (&evaluation.overall, evaluation.intervals.as_ref());
    let interval = |bounds: Option<[f64; 2]>, decimals: usize| match bounds {
        Some([low, high]) => {
            format!("95% interval {low:.decimals$}&nbsp;to&nbsp;{high:.decimals$}")
        }
        None => "one chain gives no interval".into(),
    };
    put!(out, r#"<dl class="tiles">"#);
    let scores = [
        (
            "Q3",
            "Residues whose state is right: helix, strand or coil.",
            Some(all.q3),
            bounds.map(|b| b.q3),
        ),
        (
            "Q3 per chain",
            "The same, with short and long chains counting alike.",
            Some(all.mean_q3),
            bounds.map(|b| b.mean_q3),
        ),
        (
            "SOV'99",
            "Segment overlap: how well whole helices, strands and loops are placed.",
            Some(all.sov99),
            bounds.map(|b| b.sov99),
        ),
        (
            "Q8",
            "Residues whose state is right, out of DSSP's eight.",
            all.q8,
            bounds.and_then(|b| b.q8),
        ),
    ];
    for (name, meaning, value, bounds) in scores {
        let Some(value) = value else { continue };
        tile(
            out,
            name,
            &percent(value, 1),
            &format!("{}<br>{meaning}", interval(bounds, 1)),
        );
    }
    if let Some(mcc) = all.disorder_mcc {
        let note = interval(bounds.and_then(|b| b.disorder_mcc), 2);
        tile(
            out,
            "Disorder MCC",
            &format!("{mcc:.2}"),
            &format!("{note}<br>{MCC}"),
        );
    }
    if let Some(calibration) = &evaluation.calibration {
        let note = "How far the probabilities are from the share that is right. Lower is better.";
        tile(out, "Calibration error", &percent(calibration.ece, 1), note);
    }
    put!(out, "</dl>\n");
}

fn percent(value: f64, decimals: usize) -> String {
    format!("{value:.decimals$}<small>%</small>")
}

fn worst(out: &mut Markup, evaluation: &Evaluation) {
    for (scores, chain, prediction) in &evaluation.worst {
        let pictures = COLUMNS.map(|(class, columns)| {
            let mut sheet = Sheet::new(columns, true);
            sheet.has_confidence = evaluation.calibration.is_some();
            sheet.add(chain, prediction, 0..chain.len());
            format!(r#"<div class="{class}">{}</div>"#, sheet.finish())
        });
        // A long chain would push the others off the screen.
        let open = if chain.len() <= 600 { " open" } else { "" };
        put!(
            out,
            r#"<details{open}><summary><b>{}</b> <span class="note">{} residues, Q3 {:.1}, SOV'99 {:.1}</span></summary>{}</details>"#,
            escape(chain.id()),
            chain.len(),
            scores.q3,
            scores.sov99,
            pictures.concat()
        );
    }
}
