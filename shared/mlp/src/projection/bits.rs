//! How a row of weights is stored.

use half::{bf16, f16};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bits {
    /// A `bf16`, and then each weight as a signed multiple of it.
    Eight,
    Sixteen,
    ThirtyTwo,
}

impl Bits {
    /// The bytes of a row.
    pub(super) fn size(self, weights: usize) -> usize {
        match self {
            Self::Eight => 2 + weights,
            Self::Sixteen => 2 * weights,
            Self::ThirtyTwo => 4 * weights,
        }
    }

    pub(super) fn write(self, row: &[f32]) -> Vec<u8> {
        let weights = row.iter().copied();
        match self {
            Self::Eight => {
                // So short a unit has exact multiples, and a row that was read is written the same.
                let largest = weights.clone().map(f32::abs).fold(0.0, f32::max);
                let unit = bf16::from_f32(largest / 127.0);
                let multiples =
                    weights.map(|w| ((w / unit.to_f32()).round() as i8).cast_unsigned());
                unit.to_le_bytes().into_iter().chain(multiples).collect()
            }
            Self::Sixteen => (weights.flat_map(|w| f16::from_f32(w).to_le_bytes())).collect(),
            Self::ThirtyTwo => weights.flat_map(f32::to_le_bytes).collect(),
        }
    }

    /// `row` has a length that `size` gave.
    pub(super) fn read(self, row: &[u8]) -> Vec<f32> {
        match self {
            Self::Eight => {
                let unit = bf16::from_le_bytes([row[0], row[1]]).to_f32();
                Vec::from_iter(row[2..].iter().map(|w| unit * f32::from(w.cast_signed())))
            }
            Self::Sixteen => {
                Vec::from_iter((row.as_chunks().0.iter()).map(|&w| f16::from_le_bytes(w).to_f32()))
            }
            Self::ThirtyTwo => {
                Vec::from_iter(row.as_chunks().0.iter().map(|&w| f32::from_le_bytes(w)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_bits_keep_a_row_of_any_scale() {
        for scale in (0..3000).map(|n| 1e-12 * 1.013_f32.powi(n)).chain([0.0]) {
            let row = [0.3, -1.0, 0.0, 0.999].map(|w| w * scale);
            let bytes = Bits::Eight.write(&row);
            assert_eq!(bytes.len(), Bits::Eight.size(row.len()));
            let read = Bits::Eight.read(&bytes);
            assert!((read.iter().zip(row)).all(|(a, b)| (a - b).abs() <= scale / 250.0));
            assert_eq!(Bits::Eight.write(&read), bytes);
        }
    }
}
