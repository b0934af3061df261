//! Results for people to look at: a chain's prediction as SVG, and an evaluation as one HTML page.
//! The command line, the server and the web page all draw with this code.

mod cartoon;
mod chain;
mod output;
mod report;
mod svg;

pub use chain::{COLUMNS, draw};
pub use output::{Format, Writer};
pub use report::{STYLE, report, search_report, validation_report};
