use std::env;
use std::path::{Path, PathBuf};

use crate::{Gate, Output, kind};
use anyhow::{Result, bail};

/// Allows a corpus as an output. With its name forgotten, `-o g/*` makes the first input the output,
/// and only the order of the arguments shows that.
pub fn allow(gate: &mut Gate, path: &Path, inputs: &[PathBuf]) -> Result<Output> {
    let output = gate.allow(path, &kind::CORPUS)?;
    let is_neighbour =
        |next: &PathBuf| next.parent() == path.parent() && next.is_file() && inputs.contains(next);
    let mut rest = env::args_os()
        .map(PathBuf::from)
        .skip_while(|own| own != path);
    if path.metadata().is_ok_and(|file| file.len() > 0)
        && let Some(next) = rest.nth(1).filter(is_neighbour)
    {
        bail!(
            "{} is not replaced, since it may be an input like {}, with the output's name \
             forgotten; to replace it, name the output after the inputs",
            path.display(),
            next.display()
        );
    }
    Ok(output)
}
