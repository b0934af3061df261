//! Logs on stderr. Every crate logs through `tracing`; this decides what the lines look like.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use clap::ValueEnum;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

#[derive(clap::Args, Clone, Copy, Default)]
#[command(next_help_heading = "Logging")]
#[group(id = "logging")]
pub struct Args {
    /// Format of the log on stderr
    #[arg(
        long,
        global = true,
        value_enum,
        default_value_t,
        env = "PSRSM_LOG_FORMAT"
    )]
    #[arg(value_name = "FORMAT")]
    log_format: Format,
    /// Log only warnings and errors, and show no progress
    #[arg(short, long, global = true)]
    quiet: bool,
    /// Log details too
    #[arg(short, long, global = true, conflicts_with = "quiet")]
    verbose: bool,
}

#[derive(ValueEnum, Clone, Copy, Default, PartialEq)]
enum Format {
    #[default]
    Text,
    Json,
}

static CHOSEN: OnceLock<Args> = OnceLock::new();

/// Libraries whose own logs describe frames and handshakes, not the user's job.
const CHATTY: [&str; 7] = [
    "h2",
    "hyper",
    "hyper_util",
    "rustls",
    "tonic",
    "tower",
    "axum",
];

pub fn start(args: Args) {
    CHOSEN.get_or_init(|| args);
    if args.log_format == Format::Text && !args.quiet && io::stderr().is_terminal() {
        crate::cli::progress::draw_bars();
    }
    let level = match (args.quiet, args.verbose) {
        (true, _) => Level::WARN,
        (_, true) => Level::DEBUG,
        _ => Level::INFO,
    };
    let filter = Targets::new()
        .with_default(level)
        .with_targets(CHATTY.map(|target| (target, Level::ERROR)));
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(|| AboveBars)
        .with_ansi(false)
        .log_internal_errors(false);
    let layer = match args.log_format {
        Format::Text => layer.event_format(Plain).boxed(),
        Format::Json => layer.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry()
        .with(layer)
        .with(filter)
        .init();
}

/// The flags that make another psrsm, which shares our stderr, log only what we would not.
pub fn flags_for_child() -> Vec<&'static str> {
    let args = CHOSEN.get().copied().unwrap_or_default();
    let format = match args.log_format {
        Format::Text => "--log-format=text",
        Format::Json => "--log-format=json",
    };
    vec![format, if args.verbose { "--verbose" } else { "--quiet" }]
}

/// The message alone, after `warning:` or `error:` where that applies.
struct Plain;

impl<S, N> FormatEvent<S, N> for Plain
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        match *event.metadata().level() {
            Level::ERROR => write!(writer, "error: ")?,
            Level::WARN => write!(writer, "warning: ")?,
            _ => {}
        }
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}

/// Stderr, with the progress bars lifted off the screen during each write.
struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        crate::cli::progress::suspend(|| io::stderr().write_all(line))?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
