use std::io::{self, Write};
use std::path::PathBuf;

use coordinator::status::{State, Status, Tasks};

use crate::cli::run_display::{count, megabytes, seconds};

/// Show a run's tasks, workers and time left
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm status model.psrsm.run")]
pub struct Args {
    /// The run directory
    run_dir: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let status = Status::read(&args.run_dir)?;
    let mut out = io::stdout().lock();
    if args.json {
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&status)?)?);
    }
    let state = match status.state {
        State::Running => &format!("running ({})", status.phase),
        State::Finished => "finished",
        State::Failed => "failed",
        State::Stopped => "stopped; the same command resumes it",
        State::Planned => "planned for `psrsm task`",
    };
    writeln!(out, "state      {state}")?;
    if let Some(error) = status.error.filter(|_| status.state == State::Failed) {
        writeln!(out, "error      {error}")?;
    }
    let Tasks {
        total,
        done,
        running,
        waiting,
    } = status.tasks;
    writeln!(
        out,
        "tasks      {done} of {total} done, {running} running, {waiting} waiting"
    )?;
    if let Some(progress) = status.progress {
        writeln!(out, "progress   {:.0}%", (100.0 * progress).floor())?;
    }
    if let Some(left) = status.seconds_left {
        writeln!(out, "time left  {}", seconds(left))?;
    }
    if status.state == State::Running {
        writeln!(out, "workers    {}", status.workers.len())?;
    }
    for worker in status.workers {
        writeln!(
            out,
            "  {}: {}, {}",
            worker.name,
            count(worker.cores, "core"),
            megabytes(worker.memory)
        )?;
        for task in worker.tasks {
            let percent = (100.0 * task.progress).floor();
            writeln!(
                out,
                "    {}: {percent:.0}% on {}",
                task.name,
                count(task.threads, "thread")
            )?;
        }
    }
    Ok(())
}
