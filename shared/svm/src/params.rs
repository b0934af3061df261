use crate::error::{Error, require};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Params {
    pub c: f64,
    /// The kernel is `exp(-gamma * |x - z|^2)`, with 7-bit values read as fractions of 127.
    pub gamma: f64,
    /// The largest gap, over all rows, that counts as solved.
    pub tolerance: f64,
}

impl Params {
    pub fn check(&self) -> Result<(), Error> {
        for (name, value, low, high) in [
            ("C", self.c, 1e-9, 1e9),
            ("gamma", self.gamma, 1e-12, 1e9),
            ("the tolerance", self.tolerance, 1e-8, 1.0),
        ] {
            require!(
                (low..=high).contains(&value),
                Input,
                "{name} is {value}; it must be between {low:e} and {high:e}"
            );
        }
        Ok(())
    }
}
