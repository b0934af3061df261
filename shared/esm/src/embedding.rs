//! A chain's vectors at a byte a value, as they are cached and sent.
//!
//! For each window of the chain come each feature's lowest value, then each feature's step, as
//! little-endian floats, then a row of steps for each residue. A few features are far larger than
//! the rest, which is why each has a range of its own.

use base::Monitor;
use bytes::Bytes;

use crate::windows::windows;
use crate::{Error, Weights};

pub struct Embedding {
    bytes: Bytes,
    residues: usize,
    width: usize,
}

impl Weights {
    /// What [`encode`](Self::encode) gives, rounded. Short chains are far faster together.
    pub fn embed_all(
        &self,
        sequences: &[&[u8]],
        layers: &[usize],
        monitor: &dyn Monitor,
    ) -> Result<Vec<Embedding>, Error> {
        let width = layers.len() * self.shape().width;
        let chains = self.encode(sequences, layers, monitor, |vectors| round(&vectors, width))?;
        let join = |(windows, sequence): (Vec<Vec<u8>>, &&[u8])| {
            Embedding::from_bytes(windows.concat().into(), sequence.len(), width)
        };
        chains.into_iter().zip(sequences).map(join).collect()
    }

    pub fn embed(
        &self,
        sequence: &[u8],
        layers: &[usize],
        monitor: &dyn Monitor,
    ) -> Result<Embedding, Error> {
        Ok(self.embed_all(&[sequence], layers, monitor)?.remove(0))
    }
}

fn round(vectors: &[f32], width: usize) -> Vec<u8> {
    let (mut lows, mut highs) = (vec![f32::MAX; width], vec![f32::MIN; width]);
    for vector in vectors.chunks(width) {
        for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(vector) {
            // `min` and `max` may return either of two zeros, and so differ between processors.
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        }
    }
    let step = |(low, high): (&f32, f32)| ((high - low) / 255.0).max(1e-12);
    let steps: Vec<_> = lows.iter().zip(highs).map(step).collect();
    let mut bytes = Vec::with_capacity(2 * size_of::<f32>() * width + vectors.len());
    bytes.extend(lows.iter().chain(&steps).flat_map(|x| x.to_le_bytes()));
    for vector in vectors.chunks(width) {
        let ranges = lows.iter().zip(&steps);
        bytes.extend(
            (vector.iter().zip(ranges)).map(|(x, (low, step))| ((x - low) / step + 0.5) as u8),
        );
    }
    bytes
}

fn widen(ranges: &[f32], rows: &[u8]) -> Vec<f32> {
    let (lows, steps) = ranges.split_at(ranges.len() / 2);
    let mut vectors = Vec::with_capacity(rows.len());
    for row in rows.chunks(lows.len()) {
        let values = row.iter().zip(lows.iter().zip(steps));
        vectors.extend(values.map(|(&x, (low, step))| low + f32::from(x) * step));
    }
    vectors
}

impl Embedding {
    /// The bytes of a chain's embedding.
    pub fn size(residues: usize, width: usize) -> usize {
        (residues + 2 * size_of::<f32>() * windows(residues).count()) * width
    }

    /// `width` is the values for each residue, over all the layers.
    pub fn from_bytes(bytes: Bytes, residues: usize, width: usize) -> Result<Self, Error> {
        let embedding = Self {
            bytes,
            residues,
            width,
        };
        let is_sound = width > 0
            && embedding.bytes.len() == Self::size(residues, width)
            && (embedding.windows()).all(|(ranges, _)| ranges.iter().all(|x| x.is_finite()));
        (is_sound.then_some(embedding)).ok_or(Error::Damaged("embedding"))
    }

    /// Rounds vectors that came from elsewhere: residues x width.
    pub fn of(vectors: &[f32], width: usize) -> Result<Self, Error> {
        let residues = vectors.len().checked_div(width).unwrap_or(0);
        let rounded = windows(residues)
            .filter(|_| residues > 0)
            .flat_map(|window| {
                round(
                    &vectors[window.kept.start * width..window.kept.end * width],
                    width,
                )
            });
        Self::from_bytes(rounded.collect(), residues, width)
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn residues(&self) -> usize {
        self.residues
    }

    pub fn into_bytes(self) -> Bytes {
        self.bytes
    }

    /// Each window's vectors, as residues x width.
    pub fn stretches(&self) -> impl Iterator<Item = Vec<f32>> {
        self.windows().map(|(ranges, rows)| widen(&ranges, rows))
    }

    fn windows(&self) -> impl Iterator<Item = (Vec<f32>, &[u8])> {
        let mut rest = &self.bytes[..];
        windows(self.residues).map(move |window| {
            let mut take = |each| {
                rest.split_off(..each * self.width)
                    .expect("it was measured")
            };
            let ranges = take(2 * size_of::<f32>()).as_chunks().0.iter();
            let ranges = ranges.map(|&word| f32::from_le_bytes(word)).collect();
            (ranges, take(window.kept.len()))
        })
    }
}
