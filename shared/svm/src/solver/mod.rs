//! The two-class solver: SMO on blocks of the worst violators, with no kernel cache.
//!
//! It ends with every row active and up to date, so its gap is over all of them.

mod advance;
mod block;
mod dual;
mod folds;
mod group;
mod key;
mod pace;
mod round;
mod select;
mod shelf;
mod state;
mod stopping;
mod turns;

pub(crate) use self::folds::{Folds, LANES};
pub(crate) use self::state::{Problem, Solver};
pub(crate) use self::stopping::STOP_SHARE;
pub(crate) use self::turns::take_turns;
