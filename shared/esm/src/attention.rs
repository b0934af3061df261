//! Self-attention with rotary positions.

use simd::Isa;
use simd::dense::{self, GROUP, LANES, Lanes, Strided};

/// The cosine and sine of each frequency at a tile's positions.
pub(crate) struct Rotation(Vec<(Lanes, Lanes)>);

impl Rotation {
    pub fn new(frequencies: &[f32], first: usize) -> Self {
        let at = |&frequency: &f32| {
            let angle = |lane| (first + lane) as f32 * frequency;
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

/// What every token offers to the others.
pub(crate) struct Context<'a> {
    /// Each tile's keys and values.
    pub tiles: Vec<(&'a [Lanes], &'a [Lanes])>,
    /// The lanes beyond these are padding.
    pub tokens: usize,
    pub head_width: usize,
}

impl Context<'_> {
    /// Mixes the values for one tile of queries.
    pub fn attend(&self, isa: Isa, queries: &[Lanes], output: &mut [Lanes]) {
        let width = self.head_width;
        let mut scores = vec![Lanes::default(); self.tokens.next_multiple_of(GROUP)];
        for (head, mixed) in output.chunks_mut(width).enumerate() {
            let own = head * width..(head + 1) * width;
            scores.fill(Lanes::default());
            for ((keys, _), scores) in self.tiles.iter().zip(scores.chunks_mut(LANES)) {
                let keys = Strided::of(&keys[own.clone()]);
                dense::add_products(isa, &queries[own.clone()], keys, scores);
            }
            let shares = &mut scores[..self.tokens];
            let totals = dense::exponentiate(isa, shares, 1.0 / (width as f64).sqrt());
            mixed.fill(Lanes::default());
            for ((_, values), shares) in self.tiles.iter().zip(shares.chunks(LANES)) {
                let values = Strided::of(&values[own.clone()]).transposed();
                dense::add_products(isa, shares, values, mixed);
            }
            isa.vectorise(
                #[inline(always)]
                || {
                    let scale = Lanes::from_fn(|i| 1.0 / totals[i]);
                    for x in mixed {
                        // Keeps the compiler from vectorising across the features, by gathers.
                        let x = std::hint::black_box(x);
                        *x = Lanes::from_fn(|i| x[i] * scale[i]);
                    }
                },
            );
        }
    }
}
