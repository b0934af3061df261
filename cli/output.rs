//! What commands that write files or JSON have in common.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// Refuses an output that would replace one of the command's own inputs.
pub fn spare<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    if let Some(target) = output.canonicalize().ok().filter(|path| path.is_file()) {
        let same = |input: &PathBuf| input.canonicalize().is_ok_and(|input| input == target);
        ensure!(
            !inputs.into_iter().any(same),
            "{} is an input; choose another name for the output",
            output.display()
        );
    }
    Ok(())
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(value)?)?)
}

pub fn print(value: &(impl serde::Serialize + std::fmt::Display), json: bool) -> Result<()> {
    match json {
        true => print_json(value),
        false => Ok(write!(io::stdout(), "{value}")?),
    }
}
