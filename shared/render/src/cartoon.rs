//! Helices as ribbons, strands as arrows and coil as a line.

use protein::State;

use crate::svg::{CELL, FAINT, Markup, colour, put};

/// Half the height of a helix and of an arrowhead.
const RADIUS: f64 = 9.0;
/// Half the width of a helix's ribbon.
const RIBBON: f64 = 3.5;
const FAR_SIDE: &str = "#f0a6b2";

/// Draws `states` from `left` along the line at `y`; `None` is a residue with no label. `next` is
/// the state after the last, so that a strand that goes on in the next row gets no head here.
pub fn draw(out: &mut Markup, states: &[Option<State>], next: Option<State>, left: f64, y: f64) {
    let mut from = left;
    let mut segments = states.chunk_by(PartialEq::eq).peekable();
    while let Some(segment) = segments.next() {
        let to = from + segment.len() as f64 * CELL;
        let goes_on = segments.peek().is_none() && next == segment[0];
        match segment[0] {
            Some(State::Helix) => helix(out, from, to, y, segment.len()),
            Some(State::Strand) => strand(out, from, to, y, !goes_on),
            Some(State::Coil) => put!(
                out,
                r#"<path d="M{from} {y}H{to}" stroke="{}" stroke-width="2.5"/>"#,
                colour(State::Coil)
            ),
            None => put!(
                out,
                r#"<path d="M{from} {y}H{to}" stroke="{FAINT}" stroke-dasharray="2 5"/>"#
            ),
        }
        from = to;
    }
}

fn helix(out: &mut Markup, from: f64, to: f64, y: f64, residues: usize) {
    // The ribbon starts and ends on the axis, and in between touches top and bottom in turn.
    let bends = residues.max(2);
    let (first, last) = (from + RIBBON / 2.0, to - RIBBON / 2.0);
    let step = (last - first) / bends as f64;
    let bend = |n: usize| {
        (
            first + (n as f64 + 0.5) * step,
            y + [-RADIUS, RADIUS][n % 2],
        )
    };
    let points: Vec<_> = [(first, y)]
        .into_iter()
        .chain((0..bends).map(bend))
        .chain([(last, y)])
        .collect();

    for (side, fill) in [FAR_SIDE, colour(State::Helix)].into_iter().enumerate() {
        put!(out, r#"<path fill="{fill}" d=""#);
        for pair in points.windows(2).skip(side).step_by(2) {
            let ((x0, y0), (x1, y1)) = (pair[0], pair[1]);
            let (dx, dy, width) = (x1 - x0, y1 - y0, 2.0 * RIBBON);
            // Level at a bend and steep on the axis, like a sine.
            let ease = |at: f64| if at == y { 0.0 } else { 0.42 * dx };
            let (a, b) = (ease(y0), ease(y1));
            put!(out, "M{:.1} {y0}", x0 - RIBBON);
            put!(out, "c{a:.1} 0 {:.1} {dy} {dx:.1} {dy}h{width}", dx - b);
            put!(
                out,
                "c{:.1} 0 {:.1} {up} {:.1} {up}z",
                -b,
                a - dx,
                -dx,
                up = -dy
            );
        }
        put!(out, r#""/>"#);
    }
}

fn strand(out: &mut Markup, from: f64, to: f64, y: f64, head: bool) {
    const BODY: f64 = 4.5;
    let (top, bottom, neck) = (y - BODY, y + BODY, to - 11.0);
    let fill = colour(State::Strand);
    put!(out, r#"<path fill="{fill}" d="M{from} {top}"#);
    if head {
        let (above, below, tip) = (y - RADIUS, y + RADIUS, to + 1.5);
        put!(out, "H{neck}V{above}L{tip} {y}L{neck} {below}");
    } else {
        put!(out, "H{to}");
    }
    put!(out, r#"V{bottom}H{from}z"/>"#);
}
