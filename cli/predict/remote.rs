//! `predict --server`.

use std::path::PathBuf;

use crate::{Destination, Sink};
use anyhow::Result;
use pipeline::prediction::with_classes;
use protein::Chain;
use worker::serve::{Client, Token};

use crate::cli::progress::Progress;

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Remote {
    /// Ask this `psrsm serve` instead of opening a model
    #[arg(long, value_name = "URL")]
    #[arg(conflicts_with_all = ["ModelFlags", "ClusterFlags"])]
    server: Option<String>,
    /// Holds the server's token [default: $PSRSM_TOKEN]
    #[arg(long, value_name = "FILE", requires = "server")]
    pub token_file: Option<PathBuf>,
    /// Check an https server against this PEM certificate [default: the system's]
    #[arg(long, value_name = "FILE", requires = "server")]
    ca_cert: Option<PathBuf>,
}

impl Remote {
    pub fn connect(&self) -> Result<Option<Client>> {
        let connect = |url| {
            let token = Token::find(self.token_file.as_deref())?;
            Client::connect(url, token, self.ca_cert.as_deref())
        };
        self.server.as_deref().map(connect).transpose()
    }
}

pub fn predict(
    client: &Client,
    class: Option<&gasvm::Model>,
    chains: impl Iterator<Item = protein::Result<Chain>>,
    mut destination: Destination,
) -> Result<()> {
    let (total, progress, mut done) = (chains.size_hint().1, Progress::new("predicting"), 0);
    for batch in ensemble::batches(chains) {
        let batch = batch?;
        batch
            .iter()
            .try_for_each(|chain| destination.expect(chain))?;
        let predictions = with_classes(client.predict(&batch)?, class)?;
        let mut pairs = batch.iter().zip(&predictions);
        crate::cli::progress::suspend(|| {
            pairs.try_for_each(|(chain, own)| destination.write(chain, own))
        })?;
        done += batch.len();
        total.inspect(|&total| progress.count(done, total, "chains"));
    }
    destination.finish()
}
