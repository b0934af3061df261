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
    let residues = |chains: &[Chain]| chains.iter().map(Chain::len).sum::<usize>() as f64;
    let (total, mut done) = (residues(chains), 0.0);
    for batch in ensemble::batches(chains.iter().cloned().map(anyhow::Ok)) {
        ensure!(!whole.cancelled(), ensemble::Error::Cancelled);
        let (batch, from) = (batch?, done / total);
        done += residues(&batch);
        let to = done / total;
        work(&batch, &Part { whole, from, to })?;
        whole.progress(to);
    }
    Ok(())
}
