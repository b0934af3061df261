//! The report's account of the difference from a baseline.

use pipeline::prediction::{Comparison, Pair};

use super::charts::{LEFT, RIGHT, below, dots, finish, grid};
use super::layout::card;
use super::tables::stacked;
use crate::svg::{FAINT, Markup, put};

pub fn cards(out: &mut Markup, comparison: &Comparison) {
    put!(out, r#"<div class="pair">"#);
    let mut note = format!(
        "<b>{}</b> Both are scored on the same {} chains, so the interval is that of the difference itself.",
        comparison.verdict(),
        comparison.chains
    );
    if let Some(caveat) = comparison.caveat() {
        note += &format!(r#" <b class="warning">{caveat}</b>"#);
    }
    card(out, "Against the baseline", &note, |out| {
        let rows = comparison.rows().map(|(name, baseline, own, decimals)| {
            let interval = (own.low.zip(own.high))
                .map(|(low, high)| format!("{low:+.decimals$} to {high:+.decimals$}"));
            let cells = vec![
                format!("{baseline:.decimals$}"),
                format!("{:+.decimals$}", own.value),
                interval.unwrap_or("–".into()),
            ];
            (name.into(), cells)
        });
        stacked(out, "", &["baseline", "difference", "95% interval"], rows);
    });
    let pairs = &comparison.per_chain;
    let better = pairs.iter().filter(|own| own.q3 > own.baseline_q3).count();
    let worse = pairs.iter().filter(|own| own.q3 < own.baseline_q3).count();
    let note = format!(
        "A dot is a chain. Above the line it beats the baseline: {better} do, and {worse} lie below."
    );
    card(out, "Q3, chain by chain", &note, |out| {
        scatter(out, comparison)
    });
    put!(out, "</div>\n");
}

fn scatter(out: &mut Markup, comparison: &Comparison) {
    let (pairs, mut chart) = (&comparison.per_chain, Markup::default());
    let lowest = pairs
        .iter()
        .map(|own| own.q3.min(own.baseline_q3))
        .fold(60.0, f64::min);
    let floor = lowest as usize / 20 * 20;
    let y = grid(&mut chart, floor);
    let x = |percent: f64| {
        LEFT + (RIGHT - 6.0 - LEFT) * (percent - floor as f64) / (100 - floor) as f64
    };
    (floor..=100)
        .step_by(20)
        .for_each(|tick| below(&mut chart, x(tick as f64), 1.0, &format!("{tick}%")));
    let (from, to, end) = (y(floor as f64), y(100.0), x(100.0));
    put!(
        chart,
        r#"<path d="M{LEFT} {from}L{end} {to}" stroke="{FAINT}"/>"#
    );
    let dot = |own: &Pair| {
        let title = format!("{}: {:.1}% against {:.1}%", own.id, own.q3, own.baseline_q3);
        (x(own.baseline_q3), y(own.q3), title)
    };
    dots(&mut chart, pairs.iter().map(dot));
    finish(
        out,
        chart,
        "Q3 against the baseline's, chain by chain",
        "the baseline's Q3",
    );
}
