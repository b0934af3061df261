//! For comparisons with other implementations: reads a sequence from each line of stdin, and
//! writes the last layer's vectors to stdout as little-endian floats, and its seconds to stderr.
//!
//! cargo run --release -p psrsm-esm --example embed FOLDER < sequences.txt > vectors.f32

use std::io::{self, Write};
use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("usage: embed FOLDER")?;
    let weights = esm::Checkpoint::open(folder.as_ref())?.load()?;
    let sequences = io::stdin().lines().collect::<Result<Vec<_>, _>>()?;
    let (began, layers) = (Instant::now(), [weights.shape().layers]);
    let mut bytes = Vec::new();
    for sequence in sequences {
        weights.encode(sequence.as_bytes(), &layers, &(), |vectors| {
            bytes.extend(vectors.iter().flat_map(|value| value.to_le_bytes()));
        })?;
    }
    eprintln!("{}", began.elapsed().as_secs_f64());
    Ok(io::stdout().write_all(&bytes)?)
}
