//! Predicting many chains in bounded memory.

use anyhow::{Result, ensure};
use base::Monitor;
use base::progress::Part;
use protein::Chain;

/// Gives `work` each batch in turn, with its share of the monitor.
pub fn in_batches(
    chains: &[Chain],
    whole: &dyn Monitor,
    mut work: impl FnMut(&[Chain], &dyn Monitor) -> Result<()>,
) -> Result<()> {
    let (total, mut done) = (chains.iter().map(Chain::len).sum(), 0);
    for batch in ensemble::runs(chains, ensemble::BATCH) {
        ensure!(!whole.cancelled(), ensemble::Error::Cancelled);
        let from = done;
        done += batch.iter().map(Chain::len).sum::<usize>();
        let part = Part::of(whole, from..done, total);
        work(batch, &part)?;
        part.progress(1.0);
    }
    Ok(())
}
