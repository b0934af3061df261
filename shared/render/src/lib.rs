//! Results as people see them: predictions as text or SVG, and an evaluation as one HTML page.
//! The command line, the server and the web page all draw with this code.

mod cartoon;
mod chain;
mod format;
mod gff;
mod picture;
mod report;
mod svg;
mod tables;
mod writer;

pub use format::Format;
pub use picture::{Columns, Picture, Residues};
pub use report::{STYLE, report, search_report, validation_report};
pub use writer::Writer;
