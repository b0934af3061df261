//! What commands that print text or JSON have in common.

use std::io::{self, Write};

use anyhow::Result;

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(value)?)?)
}

pub fn print(value: &(impl serde::Serialize + std::fmt::Display), json: bool) -> Result<()> {
    match json {
        true => print_json(value),
        false => Ok(write!(io::stdout(), "{value}")?),
    }
}
