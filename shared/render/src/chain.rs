//! A chain in rows: the cartoon above its sequence, and confidence below.

use std::ops::Range;

use protein::{Chain, Prediction, State};

use crate::{
    cartoon,
    svg::{CELL, FAINT, INK, MONO, MUTED, Markup, RULE, colour, document, escape, name, put},
};

const MARGIN: f64 = 16.0;
/// Room for the tracks' names.
const GUTTER: f64 = 64.0;
const CARTOON: f64 = 24.0;
const BARS: f64 = 20.0;
/// Far from each state's colour.
const DISORDER: &str = "#c98a1b";

/// Chains drawn one below another.
pub(crate) struct Sheet {
    body: Markup,
    columns: usize,
    /// Whether to draw the labels too, and mark where the prediction differs.
    labels: bool,
    /// False for predictions that came without probabilities.
    pub has_confidence: bool,
    ids: Vec<String>,
    longest: usize,
    y: f64,
}

impl Sheet {
    pub fn new(columns: usize, labels: bool) -> Self {
        Self {
            body: Markup::default(),
            columns,
            labels,
            has_confidence: true,
            ids: Vec::new(),
            longest: 0,
            y: MARGIN,
        }
    }

    pub fn add(&mut self, chain: &Chain, prediction: &Prediction, residues: Range<usize>) {
        self.ids.push(chain.id().into());
        self.longest = self.longest.max(residues.len());
        if !self.labels {
            self.heading(chain, prediction, &residues);
        }
        let labels = chain.labels().filter(|_| self.labels);
        let tracks = Tracks {
            sequence: chain.seq(),
            labels: labels.map(|labels| labels.states().collect()),
            states: prediction.states().iter().copied().map(Some).collect(),
            confidences: prediction.confidences().collect(),
            ss8: prediction.ss8(),
            disorder: prediction.disorder(),
        };
        for start in residues.clone().step_by(self.columns) {
            self.row(&tracks, start..residues.end.min(start + self.columns));
        }
        self.y += 8.0;
    }

    pub fn finish(self) -> String {
        let label = match self.ids.as_slice() {
            [id] => format!("Predicted secondary structure of {id}"),
            ids => format!("Predicted secondary structure of {} chains", ids.len()),
        };
        let width = self.left() + self.shown(self.longest) as f64 * CELL + MARGIN;
        document(width, self.y, &label, &self.body)
    }

    /// The columns that a picture of a chain of this length is wide.
    fn shown(&self, length: usize) -> usize {
        length.max(30).min(self.columns)
    }

    /// On a narrow screen the tracks go unnamed.
    fn left(&self) -> f64 {
        MARGIN + if self.columns < 40 { 0.0 } else { GUTTER }
    }

    fn heading(&mut self, chain: &Chain, prediction: &Prediction, residues: &Range<usize>) {
        // Generous widths for a letter, because the viewer chooses the font.
        let room = self.shown(residues.len()) as f64 * CELL;
        let (out, y, title) = (&mut self.body, self.y + 14.0, cut(chain.id(), room / 10.0));
        put!(out, r#"<text x="{MARGIN}" y="{y}" fill="{INK}" "#);
        put!(out, r#"font-size="16" font-weight="600">{title}</text>"#);

        let mut y = y + 24.0;
        let (first, last, length) = (residues.start + 1, residues.end, chain.len());
        let part = format!("residues {first}-{last}; shares are of all {length}");
        let notes = [
            chain.description(),
            if residues.len() < length { &part } else { "" },
        ];
        for note in notes.into_iter().filter(|note| !note.is_empty()) {
            let (above, note) = (y - 5.0, cut(note, room / 7.0));
            put!(
                out,
                r#"<text x="{MARGIN}" y="{above}" font-size="12">{note}</text>"#
            );
            y += 20.0;
        }
        let percent = |count: usize| format!("{:.0}%", 100.0 * count as f64 / chain.len() as f64);
        let class = (prediction.class()).map(|class| ("structural class", class.to_string()));
        let disordered = prediction.disordered();
        let disordered =
            disordered.map(|all| ("disordered", percent(all.filter(|&is| is).count())));
        for (name, value) in class.into_iter().chain(disordered) {
            put!(out, r#"<text x="{MARGIN}" y="{}" font-size="13">"#, y - 3.0);
            put!(out, r#"{name} <tspan fill="{INK}" "#);
            put!(out, r#"font-weight="600">{value}</tspan></text>"#);
            y += 22.0;
        }
        for (state, x) in State::ALL.into_iter().zip([2.0, 100.0, 208.0]) {
            let x = MARGIN + x;
            cartoon::draw(out, &[Some(state); 2], None, x, y - 4.0);
            let count = prediction.states().iter().filter(|&&s| s == state).count();
            let share = percent(count);
            let (x, name) = (x + 2.0 * CELL + 6.0, name(state));
            put!(out, r#"<text x="{x}" y="{y}">{name} {share}</text>"#);
        }
        self.y = y + 20.0;
    }

    fn row(&mut self, tracks: &Tracks, residues: Range<usize>) {
        let left = self.left();
        let x = |residue: usize| left + (residue - residues.start) as f64 * CELL;
        let centre = |residue| x(residue) + CELL / 2.0;

        self.y += 10.0;
        let top = self.y + 4.0;
        let (out, y) = (&mut self.body, self.y);
        put!(out, r#"<g text-anchor="middle" font-size="10">"#);
        for residue in residues.clone().filter(|&r| r == 0 || r % 10 == 9) {
            let (x, number) = (centre(residue), residue + 1);
            put!(out, r#"<text x="{x}" y="{y}">{number}</text>"#);
        }
        put!(out, "</g>\n");
        self.y += 4.0;

        if let Some(labels) = &tracks.labels {
            let wrong = |&r: &usize| labels[r].is_some() && labels[r] != tracks.states[r];
            let (out, y, height) = (&mut self.body, self.y, 2.0 * CARTOON + 19.0);
            put!(out, r##"<path fill="#fdf0c8" d="M0 0"##);
            for residue in residues.clone().filter(wrong) {
                put!(out, "M{} {y}h{CELL}v{height}h-{CELL}z", x(residue));
            }
            put!(out, r#""/>"#);
            self.cartoon("label", labels, &residues);
        }
        self.cartoon("predicted", &tracks.states, &residues);

        self.letters(&tracks.sequence[residues.clone()], INK, 13);
        if let Some(ss8) = tracks.ss8 {
            self.letters(&ss8[residues.clone()], MUTED, 11);
            self.track_name("8 states", self.y);
        }

        if self.has_confidence {
            self.axis("confidence", residues.len());
            for state in State::ALL {
                let own = |r: usize| tracks.states[r] == Some(state);
                let tenths = |r| own(r).then(|| f64::from(tracks.confidences[r] + 1));
                self.bars(colour(state), residues.clone().map(tenths));
            }
        }
        if let Some(disorder) = tracks.disorder {
            self.axis("disorder", residues.len());
            let (half, right) = (self.y - BARS / 2.0, x(residues.end));
            put!(self.body, r#"<path d="M{left} {half}H{right}" "#);
            put!(self.body, r#"stroke="{FAINT}" stroke-dasharray="2 5"/>"#);
            let tenths = |&p: &f32| Some((20.0 * f64::from(p)).round() / 2.0);
            self.bars(DISORDER, disorder[residues.clone()].iter().map(tenths));
        }
        // The web page finds the residue under the pointer by these.
        let (first, count, height) = (residues.start, residues.len(), self.y - top);
        put!(
            self.body,
            r#"<rect data-first="{first}" data-count="{count}" x="{left}" y="{top}" "#
        );
        put!(
            self.body,
            r#"width="{}" height="{height}" fill="none"/>"#,
            count as f64 * CELL
        );
        self.y += 20.0;
    }

    fn letters(&mut self, letters: &str, fill: &str, size: usize) {
        self.y += 14.0;
        let (left, out, y) = (self.left(), &mut self.body, self.y);
        put!(out, r#"<g text-anchor="middle" fill="{fill}" "#);
        put!(out, r#"font-size="{size}" font-family="{MONO}">"#);
        for (column, letter) in letters.chars().enumerate() {
            let x = left + (column as f64 + 0.5) * CELL;
            put!(out, r#"<text x="{x}" y="{y}">{letter}</text>"#);
        }
        put!(out, "</g>\n");
    }

    /// Makes room for bars, and draws the line that they stand on.
    fn axis(&mut self, name: &str, columns: usize) {
        self.y += 7.0 + BARS;
        self.track_name(name, self.y - 5.0);
        let (left, out, y) = (self.left(), &mut self.body, self.y);
        let right = left + columns as f64 * CELL;
        put!(out, r#"<path d="M{left} {y}H{right}" stroke="{RULE}"/>"#);
    }

    /// For each column that has one, a bar of so many tenths of the full height.
    fn bars(&mut self, fill: &str, tenths: impl Iterator<Item = Option<f64>>) {
        let (left, out, y) = (self.left(), &mut self.body, self.y);
        put!(out, r#"<path fill="{fill}" opacity=".55" d="M0 0"#);
        for (column, tenths) in tenths.enumerate() {
            let Some(tenths) = tenths else { continue };
            let (x, height) = (left + column as f64 * CELL + 1.0, BARS * tenths / 10.0);
            put!(out, "M{x} {y}v-{height}h{}V{y}z", CELL - 2.0);
        }
        put!(out, "\"/>\n");
    }

    fn cartoon(&mut self, name: &str, states: &[Option<State>], residues: &Range<usize>) {
        let (left, axis) = (self.left(), self.y + CARTOON / 2.0);
        self.track_name(name, axis + 3.5);
        let next = states.get(residues.end).copied().flatten();
        cartoon::draw(&mut self.body, &states[residues.clone()], next, left, axis);
        self.y += CARTOON;
    }

    fn track_name(&mut self, name: &str, y: f64) {
        if self.left() > MARGIN {
            let out = &mut self.body;
            put!(
                out,
                r#"<text x="{MARGIN}" y="{y}" font-size="10">{name}</text>"#
            );
        }
    }
}

/// At most this many letters of a user's text, as markup.
fn cut(text: &str, letters: f64) -> String {
    let kept: String = text.chars().take(letters as usize).collect();
    escape(&kept).into_owned() + if kept.len() < text.len() { "…" } else { "" }
}

struct Tracks<'a> {
    sequence: &'a str,
    labels: Option<Vec<Option<State>>>,
    states: Vec<Option<State>>,
    confidences: Vec<u8>,
    ss8: Option<&'a str>,
    disorder: Option<&'a [f32]>,
}
