//! What every picture shares: the palette, the type and the way markup is written.

use std::fmt::{self, Write};

use protein::State;

/// The width of one residue.
pub const CELL: f64 = 14.0;

pub const INK: &str = "#1d2733";
pub const MUTED: &str = "#5f6b7a";
pub const FAINT: &str = "#a9b2bd";
pub const RULE: &str = "#e3e7ec";

pub const SANS: &str = "system-ui, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif";
pub const MONO: &str = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

/// Red and blue stay apart for the colour-blind, and the shapes say the same in grey.
pub fn colour(state: State) -> &'static str {
    ["#d1435b", "#2b7bba", "#8a94a0"][state.index()]
}

pub fn name(state: State) -> &'static str {
    ["helix", "strand", "coil"][state.index()]
}

/// SVG or HTML being written. Text that came from a user goes in through `escape`.
#[derive(Default)]
pub struct Markup(pub String);

impl Markup {
    pub fn add(&mut self, text: fmt::Arguments) {
        self.0.write_fmt(text).expect("a string always takes more");
    }
}

macro_rules! put {
    ($out:expr, $($format:tt)+) => {
        $out.add(format_args!($($format)+))
    };
}
pub(crate) use put;

/// Safe between tags and in a quoted attribute.
pub use html_escape::encode_quoted_attribute as escape;

/// A whole picture on white. `label` is read to those who cannot see it.
pub fn document(width: f64, height: f64, label: &str, body: &Markup) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" aria-label="{}" font-family="{SANS}" font-size="11" fill="{MUTED}">
<rect width="{width}" height="{height}" fill="white"/>
{}</svg>
"#,
        escape(label),
        body.0
    )
}
