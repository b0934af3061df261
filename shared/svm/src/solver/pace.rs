//! How much one round attempts. The constants were tuned on protein profiles; they change the
//! time that a solution takes, not the gap that it reaches.

use super::block::{MAX_BLOCK, Stop};
use super::stopping::BLOCK_STEPS;

/// This few active rows are simply solved as one block.
const WHOLE: usize = 512;

/// Every row that moves costs a column of kernel values, so a round normally moves only a few
/// dozen of the very worst rows. A problem that this does not solve in two passes is badly
/// conditioned, and gets ever larger and more exact rounds.
pub(super) struct Pace {
    /// Rows in the block.
    pub block: usize,
    /// How many of them may be free rows of the last block, which stops a zigzag between blocks.
    pub kept: usize,
    /// The block's residuals are multiplied by this, so that its steps overshoot. Later steps
    /// cancel most of what a step does to its neighbours, which makes the exact step too short.
    overshoot: f64,
    level: f64,
    /// The most rows that may move.
    pub moved: usize,
    steps: usize,
}

impl Pace {
    /// `passes` is how often the average row has moved so far.
    pub fn new(active: usize, passes: f64) -> Self {
        let level = (passes / 2.0).max(1.0);
        let moved = (0.3 * (active as f64).sqrt() * level * level).min(MAX_BLOCK as f64) as usize;
        // Whole groups of columns keep the kernel's registers full.
        let moved = moved.max(16).next_multiple_of(8);
        // A block's matrix grows with its square, so large easy rounds get fewer spare rows.
        let spare = if level > 1.0 {
            3 * moved + 16
        } else {
            (3 * moved + 16).min(moved + 144)
        };
        let block = (moved + spare).next_multiple_of(32).min(MAX_BLOCK);
        if active <= block.max(WHOLE) {
            // Each end of the gap gets half of the block.
            let (block, steps) = (2 * active, BLOCK_STEPS * active);
            return Self {
                block,
                kept: 0,
                overshoot: 1.0,
                level: 40.0,
                moved: active,
                steps,
            };
        }
        let (kept, overshoot) = if level > 1.0 {
            (block / 2, 1.55)
        } else {
            (0, 1.38)
        };
        Self {
            block,
            kept,
            overshoot,
            level,
            moved,
            steps: active,
        }
    }

    pub fn overshoot(&self, residual: f64) -> f64 {
        self.overshoot * residual
    }

    /// When to stop choosing rows to move, and when to stop settling those among themselves,
    /// which costs no further column.
    pub fn stops(&self, gap: f64, least: f64) -> [Stop; 2] {
        [0.4, 0.25].map(|share| Stop {
            gap: (self.overshoot(share * gap) / self.level).max(least),
            moved: self.moved,
            steps: self.steps,
        })
    }
}
