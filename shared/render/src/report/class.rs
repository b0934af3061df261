//! The pages of a class model's search and of a cross-validation.

use gasvm::{Evolution, FEATURE_NAMES, FEATURES, Generation, Scores, Training, Validation};

use protein::Class;

use super::charts::{ACCENT, BOTTOM, LEFT, RIGHT, TOP, WIDTH, below, finish, rule};
use super::layout::{card, page, tile};
use super::{MCC, percent, tables};
use crate::svg::{FAINT, INK, Markup, RULE, document, put};

/// `subject` names the table.
pub fn search_report(training: &Training, subject: &str) -> String {
    let (table, search, seed) = (&training.table, &training.search, training.settings.seed);
    let note = format!(
        "{table}. Seed {seed}, {search}.<br>The best fitness is {:.2}%. It is optimistic: \
         <code>psrsm class cv</code> estimates the accuracy on new chains.",
        search.evolution.fitness
    );
    page("class model", subject, &note, |out| {
        put!(out, r#"<div class="pair">"#);
        searches(out, &search.evolution, &[]);
        put!(out, "</div>\n");
    })
}

pub fn validation_report(validation: &Validation, subject: &str) -> String {
    let (table, settings) = (&validation.table, &validation.settings);
    let note = format!("{table}. {} folds, seed {}.", settings.folds, settings.seed);
    page("class cross-validation", subject, &note, |out| {
        put!(out, r#"<dl class="tiles three">"#);
        for (title, meaning, scores) in validation.scores.titled() {
            tile(out, title, &percent(scores.accuracy, 2), meaning);
        }
        let effect = &validation.weights_effect;
        put!(
            out,
            r#"</dl><p class="card verdict">{effect}</p><div class="pair">"#
        );
        let nested = validation.nested_searches.iter();
        let nested: Vec<_> = nested.map(|search| &search.evolution).collect();
        searches(out, &validation.search.evolution, &nested);
        put!(out, "</div>\n");
        for (title, _, scores) in validation.scores.titled() {
            let (correct, chains, mcc) = (scores.correct, table.chains, scores.mcc);
            let note = format!("{correct} of {chains} chains are right; MCC {mcc:.3}. {MCC}");
            card(out, title, &note, |out| confusion(out, scores));
        }
    })
}

fn searches(out: &mut Markup, whole: &Evolution, nested: &[&Evolution]) {
    let notes = match nested {
        [] => [
            "Each feature is scaled to 0–1, then multiplied by its weight.",
            "Cross-validated accuracy of the fittest chromosome (green) and the mean (black).",
        ],
        _ => [
            "A bar is the search on all folds, a dot a nested one. Where dots scatter, the data \
             leave the weight open.",
            "The fittest chromosome (green) and the mean (black) of the search on all folds. \
             Grey: the fittest of each nested search.",
        ],
    };
    card(out, "Weights", notes[0], |out| weights(out, whole, nested));
    card(out, "Fitness by generation", notes[1], |out| {
        fitness(out, whole, nested)
    });
}

fn weights(out: &mut Markup, whole: &Evolution, nested: &[&Evolution]) {
    const ROW: f64 = 17.0;
    let (left, bottom) = (148.0, 4.0 + ROW * FEATURES as f64);
    let x = |weight: f64| left + (RIGHT - left) * weight;
    let mut chart = Markup::default();
    for tick in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let (x, y) = (x(tick), bottom + 16.0);
        put!(chart, r#"<path d="M{x} 0V{bottom}" stroke="{RULE}"/>"#);
        put!(
            chart,
            r#"<text x="{x}" y="{y}" text-anchor="middle">{tick}</text>"#
        );
    }
    for (feature, name) in FEATURE_NAMES.iter().enumerate() {
        let (p, weight) = (feature + 1, whole.weights[feature]);
        let (y, end) = (2.0 + ROW * (feature as f64 + 0.5), x(weight));
        put!(chart, r#"<text y="{y}" dy="4">p{p}</text>"#);
        put!(
            chart,
            r#"<text x="28" y="{y}" dy="4" fill="{INK}">{name}</text>"#
        );
        put!(
            chart,
            r#"<path d="M{left} {y}H{end:.1}" stroke="{ACCENT}" "#
        );
        put!(chart, r#"stroke-opacity=".75" stroke-width="11">"#);
        put!(chart, "<title>p{p}: {weight:.3}</title></path>");
        for x in nested.iter().map(|search| x(search.weights[feature])) {
            put!(chart, r#"<circle cx="{x:.1}" cy="{y}" r="2.2" "#);
            put!(chart, r#"fill="{INK}" fill-opacity=".6"/>"#);
        }
    }
    let svg = document(WIDTH, bottom + 22.0, "The weight of each feature", &chart);
    put!(out, r#"<div class="chart">{svg}</div>"#);
}

fn fitness(out: &mut Markup, whole: &Evolution, nested: &[&Evolution]) {
    let all = || nested.iter().chain([&whole]).map(|own| &own.generations);
    let lowest = all()
        .flatten()
        .map(|g| g.best)
        .fold(whole.fitness, f64::min);
    let lowest = whole
        .generations
        .iter()
        .map(|g| g.mean)
        .fold(lowest, f64::min);
    let highest = all().flatten().map(|g| g.best).fold(lowest, f64::max);
    let step = round_step(highest - lowest);
    let low = ((lowest / step).ceil() as usize).saturating_sub(1) * step as usize;
    let high = ((highest / step).ceil() as usize).max(1) * step as usize;
    let y = |percent: f64| TOP + (BOTTOM - TOP) * (high as f64 - percent) / (high - low) as f64;
    let mut chart = Markup::default();
    for percent in (low..=high).step_by(step as usize) {
        rule(&mut chart, percent, y(percent as f64));
    }

    let last = all().map(Vec::len).max().unwrap_or(1);
    let x = |generation: usize| LEFT + (RIGHT - LEFT) * generation as f64 / last as f64;
    for tick in (0..=last).step_by(round_step(last as f64) as usize) {
        below(&mut chart, x(tick), 1.0, &tick.to_string());
    }
    let mut line = |search: &Evolution, of: fn(&Generation) -> f64, colour: &str, width: f64| {
        put!(
            chart,
            r#"<path fill="none" stroke="{colour}" stroke-width="{width}" "#
        );
        put!(
            chart,
            r#"stroke-linecap="round" stroke-linejoin="round" d="M"#
        );
        for (number, generation) in (1..).zip(&search.generations) {
            put!(chart, "{:.1} {:.1} ", x(number), y(of(generation)));
        }
        // Makes a dot of a search that stopped in its first generation.
        put!(chart, r#"h0"/>"#);
    };
    nested
        .iter()
        .for_each(|search| line(search, |g| g.best, FAINT, 1.0));
    line(whole, |g| g.mean, INK, 1.5);
    line(whole, |g| g.best, ACCENT, 3.0);
    finish(out, chart, "Fitness by generation", "generation");
}

/// A round whole number that cuts the span into six parts or fewer.
fn round_step(span: f64) -> f64 {
    let mut steps = (0..6).flat_map(|power| [1.0, 2.0, 5.0].map(|step| step * 10f64.powi(power)));
    steps.find(|step| 6.0 * step >= span).unwrap_or(span)
}

fn confusion(out: &mut Markup, scores: &Scores) {
    // Symbols, so that the table fits a phone.
    let symbol = |class: Class| ["α", "β", "α/β", "α+β"][class as usize];
    let predicted = (scores.classes.iter()).map(|own| format!("as {}", symbol(own.class)));
    let ends = ["Right", "MCC"].map(String::from);
    tables::head(
        out,
        ["Class".into()].into_iter().chain(predicted).chain(ends),
    );
    for (own, counts) in scores.classes.iter().zip(&scores.confusion) {
        tables::heat_row(
            out,
            own.class.name(),
            counts.iter().map(|&count| count as u64),
        );
        put!(out, "<td>{:.1}%<td>{:.3}", own.accuracy, own.mcc);
    }
    put!(out, "</table>");
}
