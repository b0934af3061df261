//! Rotary positions.

use simd::Isa;
use simd::dense::Lanes;

/// The cosine and sine of each frequency at a tile's positions.
pub(crate) struct Rotation(Vec<(Lanes, Lanes)>);

impl Rotation {
    pub fn new(frequencies: &[f32], positions: Lanes) -> Self {
        let at = |&frequency: &f32| {
            let angle = |lane| positions[lane] * frequency;
            let cos = Lanes::from_fn(|lane| libm::cosf(angle(lane)));
            (cos, Lanes::from_fn(|lane| libm::sinf(angle(lane))))
        };
        Self(frequencies.iter().map(at).collect())
    }

    /// Turns each feature in the first half of a head with its partner in the second.
    pub fn apply(&self, isa: Isa, heads: &mut [Lanes]) {
        isa.vectorise(
            #[inline(always)]
            || {
                for head in heads.chunks_mut(2 * self.0.len()) {
                    let (front, back) = head.split_at_mut(self.0.len());
                    for ((a, b), (cos, sin)) in front.iter_mut().zip(back).zip(&self.0) {
                        (*a, *b) = (
                            Lanes::from_fn(|i| a[i].mul_add(cos[i], -b[i] * sin[i])),
                            Lanes::from_fn(|i| b[i].mul_add(cos[i], a[i] * sin[i])),
                        );
                    }
                }
            },
        );
    }
}
