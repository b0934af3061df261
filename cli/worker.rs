use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;
use std::{io, process, thread};

use anyhow::{Context, bail};
use clap::builder::RangedU64ValueParser;
use ensemble::Model;
use worker::{Ending, Limits, Options};

/// Compute tasks for a run, until it ends
///
/// A worker needs only the run's access file. It may start before the coordinator, and finds it
/// again after a restart or a lost connection.
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm worker --join model.psrsm.run/access.json")]
pub struct Args {
    /// The run's access file: access.json in its run directory, or a copy
    #[arg(long, value_name = "ACCESS_FILE")]
    join: PathBuf,
    /// Cores to use [default: all that the machine, its control group and Slurm allow]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<usize>,
    /// Memory for tasks, such as 800M or 4G [default: 90% of what those allow]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
    /// Dial this HOST:PORT, not the one in the access file, as through a tunnel
    #[arg(long, value_name = "ADDR")]
    address: Option<String>,
    /// Give up after this long without a coordinator
    #[arg(long, value_name = "SECONDS", default_value = "3600", value_parser = parse_seconds)]
    patience: Duration,
    /// Answer health checks at IP:PORT, without TLS
    #[arg(long, value_name = "ADDR")]
    health: Option<SocketAddr>,
    /// Started by a coordinator: exit when stdin closes
    #[arg(long, hide = true)]
    local: bool,
    /// When the run ends, fetch its model and serve it at HOST:PORT, as `psrsm serve` does
    #[arg(long, value_name = "ADDR", value_parser = crate::cli::serve::parse_address)]
    serve: Option<SocketAddr>,
    #[command(flatten)]
    serving: crate::cli::serve::Serving,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if args.local {
        thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            base::cleanup::before_exit();
            process::exit(0);
        });
    }
    let limits = match (args.threads, args.memory) {
        (Some(cores), Some(memory)) => Limits { cores, memory },
        (cores, memory) => {
            let allowed = Limits::detect();
            Limits {
                cores: cores.unwrap_or(allowed.cores),
                memory: memory.unwrap_or(allowed.memory),
            }
        }
    };
    let server = args.serve.map(|address| args.serving.bind(address));
    let server = server.transpose()?;
    let run_dir = args.join.parent().filter(|_| args.local);
    let options = Options {
        results: run_dir.map(|path| pipeline::RunDir::at(path).results()),
        access: args.join,
        address: args.address,
        limits,
        patience: args.patience,
        health: args.health,
        wants_model: server.is_some(),
    };
    match (worker::join(options, crate::cli::signals::stop())?, server) {
        (Ending::Finished(model), Some(server)) => {
            let bytes = model.context(
                "the run ended without sending a model; serve its file with `psrsm serve`",
            )?;
            let model = Model::from_bytes("the coordinator's model", bytes)?.into();
            server.serve_predictor(crate::Predictor { model, class: None })?;
        }
        (Ending::Finished(_), None) => tracing::info!("the run has finished"),
        (Ending::Failed(cause), _) => bail!("the run failed: {cause}"),
        // Its coordinator starts another, or has had the same signal and says so.
        (Ending::Stopped(_), _) if args.local => {}
        // Once one worker has succeeded, a Kubernetes job never starts another.
        (Ending::Stopped(error), _) => return Err(error.context("left the run")),
    }
    Ok(())
}

pub fn thread_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=4096)
}

pub fn parse_seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// As Slurm reads a size: powers of 1024, and M if there is no unit.
pub fn parse_memory(text: &str) -> Result<u64, &'static str> {
    let text = text.to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit.trim_end_matches(['I', 'B']) {
        "K" => Some(10),
        "M" => Some(20),
        "G" => Some(30),
        "T" => Some(40),
        _ => unit.is_empty().then_some(20),
    };
    let bytes = shift
        .zip(number.trim().parse::<f64>().ok())
        .map(|(shift, n)| (n * (1u64 << shift) as f64) as u64);
    bytes
        .filter(|&bytes| bytes > 0)
        .ok_or("expected a size such as 800M or 4G")
}
