//! For comparisons with other implementations: reads a sequence from each line of stdin, and
//! writes the last layer's vectors to stdout as little-endian floats, and its seconds to stderr.
//!
//! cargo run --release -p psrsm-esm --example embed FOLDER BITS < sequences.txt > vectors.f32

use std::io::{self, Write};
use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, folder, bits] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: embed FOLDER BITS".into());
    };
    let precision = bits.parse::<u32>()?.try_into()?;
    let weights = esm::Checkpoint::open(folder.as_ref())?.weights(precision)?;
    let sequences = io::stdin().lines().collect::<Result<Vec<_>, _>>()?;
    let sequences: Vec<_> = sequences.iter().map(String::as_bytes).collect();
    let (began, layers) = (Instant::now(), [weights.shape().layers]);
    let chains = weights.encode(&sequences, &layers, &(), |vectors| vectors)?;
    eprintln!("{}", began.elapsed().as_secs_f64());
    for vectors in chains.iter().flatten() {
        io::stdout().write_all(bytemuck::cast_slice(vectors))?;
    }
    Ok(())
}
