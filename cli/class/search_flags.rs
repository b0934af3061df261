//! What `class train` and `class cv` have in common: the table, the search and the report.

use std::path::PathBuf;

use crate::{Gate, Output, kind};
use anyhow::Result;
use gasvm::{Settings, Table};
use protein::Class;

use crate::cli::worker::thread_count;

#[derive(clap::Args)]
pub struct SearchFlags {
    /// A TSV or CSV file with the columns class and ss, and perhaps id; - is stdin
    table: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Also write a self-contained page that plots the weights, and fitness by generation
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// They do not change the result [default: all cores]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<usize>,
    #[command(flatten)]
    search: Search,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
struct Search {
    /// Decides the folds and every random draw
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
    /// Folds of the cross-validation, each with its share of every class
    #[arg(long, value_name = "N", default_value_t = Settings::default().folds)]
    folds: usize,
    /// Take each chain's fold from this column of the table instead
    #[arg(long, value_name = "NAME", conflicts_with = "folds")]
    fold_column: Option<String>,
    /// The most generations, counting the random first one; 0 leaves every weight at 1
    #[arg(long, value_name = "N", default_value_t = Settings::default().generations)]
    generations: usize,
    /// Stop early at this fitness
    #[arg(long, value_name = "PERCENT", default_value_t = Settings::default().target)]
    target: f64,
    /// Chromosomes in a generation
    #[arg(long, value_name = "N", default_value_t = Settings::default().population)]
    population: usize,
    /// How many of the fittest may breed [default: 80% of the population]
    #[arg(long, value_name = "N")]
    parents: Option<usize>,
    /// How many of each new generation are drawn for mutation [default: 20% of the population]
    #[arg(long, value_name = "N")]
    mutants: Option<usize>,
    /// The chance of each of a mutant's bits to flip
    #[arg(long, value_name = "SHARE", default_value_t = Settings::default().mutation_rate)]
    mutation_rate: f64,
    /// Cuts in each crossover
    #[arg(long, value_name = "N", default_value_t = Settings::default().crossover_points)]
    crossover_points: usize,
    /// Bits of each weight
    #[arg(long, value_name = "N", default_value_t = Settings::default().bits)]
    bits: usize,
    /// Values of the SVM's penalty to choose from
    #[arg(short = 'C', long, short_alias = 'c', alias = "C", alias = "cost")]
    #[arg(value_name = "C,...", value_delimiter = ',', default_values_t = Settings::default().c)]
    c: Vec<f64>,
    /// Values of the kernel's gamma to choose from
    #[arg(long, value_name = "GAMMA,...", value_delimiter = ',')]
    #[arg(default_values_t = Settings::default().gamma)]
    gamma: Vec<f64>,
}

impl SearchFlags {
    pub fn gate(&self) -> Gate {
        Gate::new([&self.table])
    }

    /// Checks all that can be checked before the search, and starts its threads.
    pub fn start(&self, mut gate: Gate) -> Result<(Table, Settings, Report)> {
        let settings = self.search.settings();
        settings.check()?;
        let report = self.report.as_ref();
        let report = report.map(|path| gate.allow(path, &kind::REPORT));
        let name = self.table.file_name().unwrap_or_default();
        let report = Report {
            output: report.transpose()?,
            table_name: name.to_string_lossy().into(),
        };
        let table = Table::read(&self.table, self.search.fold_column.as_deref())?;
        let present = table.classes();
        for class in Class::ALL {
            if present.len() > 1 && !present.contains(&class) {
                tracing::warn!("no chain is {class}, so that class will never be predicted");
            }
        }
        let threads = self.threads.unwrap_or(0);
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build_global()?;
        Ok((table, settings, report))
    }
}

pub struct Report {
    output: Option<Output>,
    table_name: String,
}

impl Report {
    /// `page` is given the table's name, if a report was asked for.
    pub fn write(self, page: impl FnOnce(&str) -> String) -> Result<()> {
        let write = |output: Output| output.write(page(&self.table_name).as_bytes());
        Ok(self.output.map_or(Ok(()), write)?)
    }
}

impl Search {
    fn settings(&self) -> Settings {
        let usual = Settings::of_population(self.population);
        Settings {
            seed: self.seed,
            folds: self.folds,
            population: self.population,
            parents: self.parents.unwrap_or(usual.parents),
            crossover_points: self.crossover_points,
            mutants: self.mutants.unwrap_or(usual.mutants),
            mutation_rate: self.mutation_rate,
            bits: self.bits,
            generations: self.generations,
            target: self.target,
            c: self.c.clone(),
            gamma: self.gamma.clone(),
        }
    }
}
