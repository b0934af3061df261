//! The report's charts, which have percent up the side.

use ensemble::{Partition, Recipe};
use pipeline::prediction::{Calibration, ChainScores, Evaluation};

use crate::svg::{INK, Markup, RULE, document, escape, put};

pub const WIDTH: f64 = 440.0;
pub const LEFT: f64 = 38.0;
pub const RIGHT: f64 = WIDTH - 14.0;
pub const TOP: f64 = 10.0;
pub const BOTTOM: f64 = 240.0;
/// Neither a helix's colour nor a strand's.
pub const ACCENT: &str = "#2a9d8f";

/// Grid lines from `floor` to 100%, and the function from percent to height.
pub fn grid(out: &mut Markup, floor: usize) -> impl Fn(f64) -> f64 + use<> {
    let y = move |percent| TOP + (BOTTOM - TOP) * (100.0 - percent) / (100 - floor) as f64;
    for percent in (floor..=100).step_by(20) {
        rule(out, percent, y(percent as f64));
    }
    y
}

/// A grid line with its label.
pub fn rule(out: &mut Markup, percent: usize, y: f64) {
    let x = LEFT - 6.0;
    put!(out, r#"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="{RULE}"/>"#);
    put!(out, r#"<text x="{x}" y="{y:.1}" dy="4" "#);
    put!(out, r#"text-anchor="end">{percent}%</text>"#);
}

/// Text on the given line below the axis.
pub fn below(out: &mut Markup, x: f64, line: f64, text: &str) {
    let y = BOTTOM + 16.0 * line;
    put!(out, r#"<text x="{x:.1}" y="{y}" "#);
    put!(out, r#"text-anchor="middle">{text}</text>"#);
}

/// Takes each dot's place, and the text that pointing at it shows.
pub fn dots(out: &mut Markup, dots: impl ExactSizeIterator<Item = (f64, f64, String)>) {
    let opacity = (6.0 / (dots.len() as f64).sqrt()).clamp(0.15, 0.8);
    put!(out, r#"<g fill="{ACCENT}" fill-opacity="{opacity:.2}">"#);
    for (x, y, title) in dots {
        put!(out, r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.2">"#);
        put!(out, "<title>{}</title></circle>", escape(&title));
    }
    put!(out, "</g>");
}

pub fn finish(out: &mut Markup, mut chart: Markup, label: &str, axis: &str) {
    below(&mut chart, (LEFT + RIGHT) / 2.0, 3.2, axis);
    let svg = document(WIDTH, BOTTOM + 58.0, label, &chart);
    put!(out, r#"<div class="chart">{svg}</div>"#);
}

pub fn by_length(out: &mut Markup, evaluation: &Evaluation, recipe: Option<&Recipe>) {
    let chains = &evaluation.per_chain;
    let lengths = || chains.iter().map(|chain| chain.length);
    let low = lengths().min().unwrap_or(1) as f64 / 1.5;
    let high = lengths().max().unwrap_or(1) as f64 * 1.5;
    let x = |length: f64| LEFT + (RIGHT - LEFT) * (length / low).ln() / (high / low).ln();

    let mut chart = Markup::default();
    let lowest = chains.iter().map(|chain| chain.q3).fold(40.0, f64::min);
    let y = grid(&mut chart, lowest as usize / 20 * 20);
    let steps: &[usize] = if high / low < 300.0 { &[1, 2, 5] } else { &[1] };
    let ticks = (0..6).flat_map(|power| steps.iter().map(move |step| step * 10usize.pow(power)));
    for tick in ticks.filter(|&tick| (low..=high).contains(&(tick as f64))) {
        below(&mut chart, x(tick as f64), 1.0, &tick.to_string());
    }

    let title = |chain: &ChainScores| format!("{}: {:.1}%", chain.id, chain.q3);
    dots(
        &mut chart,
        chains
            .iter()
            .map(|own| (x(own.length as f64), y(own.q3), title(own))),
    );
    // Random bins span all lengths, and their lines would say nothing about length.
    for bin in (evaluation.per_bin.iter())
        .filter(|_| recipe.is_some_and(|own| own.partition == Partition::Length))
    {
        let own = chains.iter().filter(|chain| chain.bin == Some(bin.bin));
        let own = own.map(|chain| chain.length);
        if let (Some(scores), Some(from), Some(to)) = (&bin.scores, own.clone().min(), own.max()) {
            let (from, to, y) = (x(from as f64) - 3.0, x(to as f64) + 3.0, y(scores.q3));
            put!(chart, r#"<path d="M{from:.1} {y:.1}H{to:.1}" "#);
            put!(chart, r#"stroke="{INK}" stroke-width="2.5"/>"#);
        }
    }
    let axis = "chain length (log scale)";
    finish(out, chart, "Q3 by chain length", axis);
}

pub fn by_confidence(out: &mut Markup, calibration: &Calibration) {
    let mut chart = Markup::default();
    let y = grid(&mut chart, 0);
    let step = (RIGHT - LEFT) / 10.0;
    let centre = |confidence: usize| LEFT + (confidence as f64 + 0.5) * step;
    (0..10).for_each(|level| below(&mut chart, centre(level), 1.0, &level.to_string()));

    let residues: u64 = calibration.levels.iter().map(|level| level.residues).sum();
    for level in &calibration.levels {
        let (x, top, ring) = (centre(level.confidence), y(level.q3), y(level.probability));
        let (left, count, q3) = (x - 13.0, level.residues, level.q3);
        put!(
            chart,
            r#"<path d="M{left:.1} {BOTTOM}V{top:.1}h26V{BOTTOM}z" "#
        );
        put!(chart, r#"fill="{ACCENT}" fill-opacity=".75">"#);
        put!(chart, "<title>{q3:.1}% of {count} residues</title></path>");
        put!(chart, r#"<circle cx="{x:.1}" cy="{ring:.1}" r="4" "#);
        put!(chart, r#"fill="white" stroke="{INK}" stroke-width="2"/>"#);
        let share = 100.0 * count as f64 / residues as f64;
        below(&mut chart, x, 1.9, &format!("{share:.0}%"));
    }
    let axis = "confidence, and its share of the residues";
    finish(out, chart, "Accuracy against confidence", axis);
}
