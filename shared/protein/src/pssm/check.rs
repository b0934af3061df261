//! Whether a table of integers is PSI-BLAST's scores for its sequence, in our column order.
//!
//! The real figures quoted here are the extremes of 6,560 PSSMs from BLAST+ and `blastpgp`.

use std::ops::Range;

use crate::{AMINO_ACIDS, Chain, Result};

const COLUMNS: usize = AMINO_ACIDS.len();
/// Real scores reach 13.
const MAX_SCORE: i8 = 20;
/// A real chain's highest score is 6 or more, and BLOSUM62 gives each residue at least 4 for itself.
const MIN_HIGHEST: i8 = 3;
/// Real means lie between -3.4 and -0.6.
const MEANS: Range<f64> = -6.0..0.0;
/// A shorter chain is no evidence either way.
const MIN_RESIDUES: i32 = 12;
/// How often two amino acids must each occur to show that their columns are exchanged.
const MIN_OCCURRENCES: i32 = 8;

/// Passes a chain with no PSSM.
pub fn check(chain: &Chain) -> Result<()> {
    let Some(pssm) = chain.pssm() else {
        return Ok(());
    };
    let pssm = pssm.as_standard_layout();
    let scores = pssm.as_slice().expect("the layout is standard");
    // For each amino acid, how often it occurs and the sum of its rows.
    let (mut counts, mut sums) = ([0; COLUMNS], [[0; COLUMNS]; COLUMNS]);
    for (residue, row) in chain.seq().bytes().zip(scores.as_chunks::<COLUMNS>().0) {
        if let Some(own) = memchr::memchr(residue, AMINO_ACIDS) {
            counts[own] += 1;
            (sums[own].iter_mut().zip(row)).for_each(|(sum, &score)| *sum += i32::from(score));
        }
    }
    let (residues, total): (i32, i32) = (counts.iter().sum(), sums.as_flattened().iter().sum());
    let highest = scores.iter().copied().fold(i8::MIN, i8::max);
    let mean = f64::from(total) / f64::from(residues) / COLUMNS as f64;
    let is_usual = highest >= MIN_HIGHEST && MEANS.contains(&mean);
    if highest > MAX_SCORE || (residues >= MIN_RESIDUES && !is_usual) {
        return Err(chain.error(format!(
            "the PSSM is not PSI-BLAST's scores, which average -1 to -3 and reach 4 to 13: \
             these average {mean:.1} and reach {highest}; give the first 20 columns of its ASCII \
             PSSM, unscaled"
        )));
    }

    // A residue's own score leads its row's mean by 2.9 or more on average, and by about 1.3 if
    // the columns are in alphabetical order. A short chain's average is allowed its noise.
    let own: i32 = (0..COLUMNS).map(|column| sums[column][column]).sum();
    let lead = f64::from(own) / f64::from(residues) - mean;
    let unrelated = residues >= MIN_RESIDUES && lead < 2.0 - 2.0 / f64::from(residues).sqrt();
    let prefers = |a: usize, b: usize| {
        counts[a] >= MIN_OCCURRENCES && sums[a][b] - sums[a][a] > 2 * counts[a]
    };
    let exchanged = (0..COLUMNS).any(|a| (0..a).any(|b| prefers(a, b) && prefers(b, a)));
    if unrelated || exchanged {
        return Err(chain.error(
            "the PSSM's columns do not fit the sequence; it needs a row for each residue, with \
             PSI-BLAST's scores in the order ARNDCQEGHILKMFPSTWYV",
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, ArrayView2, Axis};

    use super::*;

    /// What is said of the example chains once their PSSMs are changed.
    fn refusals(change: impl Fn(ArrayView2<i8>) -> Array2<i8>) -> Vec<String> {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/test.jsonl.gz");
        let refusal = |chain: Chain| {
            let pssm = change(chain.pssm().unwrap());
            Some(check(&chain.with_pssm(pssm).unwrap()).err()?.to_string())
        };
        let chains = crate::corpus::read(path.as_ref()).unwrap();
        chains.into_iter().filter_map(refusal).collect()
    }

    fn in_order(order: &[u8; 20]) -> Vec<String> {
        let columns = order.map(|letter| memchr::memchr(letter, AMINO_ACIDS).unwrap());
        refusals(|pssm| pssm.select(Axis(1), &columns))
    }

    #[test]
    fn other_scales_are_refused() {
        let percent = |score| (100.0 / (1.0 + (-f64::from(score)).exp())).round() as i8;
        for scale in [percent, |s| i8::from(s > 0), |s| s + 5, |s| 4 * s, |_| 0] {
            let refusals = refusals(|pssm| pssm.mapv(scale));
            assert_eq!(refusals.len(), 6);
            assert!(refusals[0].contains("not PSI-BLAST's scores"));
        }
    }

    #[test]
    fn scores_that_are_too_low_or_too_flat_are_refused() {
        let top = |pssm: ArrayView2<i8>| pssm.fold_axis(Axis(1), i8::MIN, |a, b| *a.max(b));
        let below_top = |pssm: ArrayView2<i8>| &pssm - &top(pssm).insert_axis(Axis(1));
        for refusals in [
            refusals(below_top),
            refusals(|pssm| &pssm - 8),
            refusals(|pssm| below_top(pssm).mapv(|score| if score == 0 { 1 } else { -1 })),
        ] {
            assert_eq!(refusals.len(), 6);
            assert!(refusals[0].contains("not PSI-BLAST's scores"));
        }
    }

    #[test]
    fn other_orders_of_columns_or_rows_are_refused() {
        assert_eq!(in_order(AMINO_ACIDS), [""; 0]);
        assert_eq!(in_order(b"ACDEFGHIKLMNPQRSTVWY").len(), 6);
        assert!(in_order(b"ARNDCEQGHILKMFPSTWYV")[0].contains("do not fit the sequence"));
        let reversed = refusals(|pssm| pssm.slice(ndarray::s![..;-1, ..]).to_owned());
        assert_eq!(reversed.len(), 6);
    }
}
