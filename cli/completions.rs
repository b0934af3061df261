use std::io::{self, Write};

use clap_complete::Shell;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm completions bash > ~/.local/share/bash-completion/completions/psrsm")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args, mut command: clap::Command) -> anyhow::Result<()> {
    // `generate` panics on a write error, such as a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "psrsm", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
