//! GASVM: a chain's structural class from its string of states, by an SVM on 16 features whose
//! weights a genetic algorithm finds.
//!
//! ```text
//! Table::read(path, ..)?                        chains of known class, as features
//! cross_validate(&table, &settings, &monitor)?  how well the method does on them
//! Model::train(&table, &settings, &output, &monitor)?
//! Model::open(path)?.assign(strings)?
//! ```

mod error;
mod features;
mod genetic;
mod listing;
mod machine;
mod model;
mod samples;
mod scores;
mod search;
mod settings;
mod sheet;
mod strings;
mod table;
mod text;
mod validation;

pub use error::{Error, Result};
pub use features::{FEATURE_NAMES, FEATURES, Features, features};
pub use genetic::{Evolution, Generation};
pub use listing::Listing;
pub use model::{Description, Model, Training};
pub use scores::{ClassScores, Scores};
pub use search::Search;
pub use settings::Settings;
pub use strings::{Structure, read_structures};
pub use table::{Table, TableSummary};
pub use validation::{ChainOutcome, Protocols, Validation, WeightsEffect, cross_validate};
