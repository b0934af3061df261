//! A classifier's bytes, little-endian. The file that holds them supplies version and checksum.
//!
//! | Field | Type |
//! |---|---|
//! | C, gamma, tolerance | 3 x f64 |
//! | samples | u32 |
//! | classes; 1 for double precision, else 0 | 2 x u8 |
//! | for each pair: rho, gap, objective | 3 x f64 |
//! | a code per sample, from the low bits up: 0 none, 1 is C, 2 is -C, 3 is free | 2 bits, padded to u64 |
//! | the free coefficients | f32, or f64 with double precision |

use crate::classifier::class_pairs;
use crate::error::require;
use crate::train::MAX_CLASSES;
use crate::{Classifier, Error, Pair, Params};
use simd::Precision;

const FREE: u64 = 3;
const CODES_PER_WORD: usize = 32;
const LOW_BITS: u64 = 0x5555_5555_5555_5555;

impl Classifier {
    pub fn to_bytes(&self) -> Vec<u8> {
        let Params {
            c,
            gamma,
            tolerance,
        } = self.params;
        let mut bytes = [c, gamma, tolerance].map(f64::to_le_bytes).concat();
        bytes.extend((self.samples as u32).to_le_bytes());
        bytes.extend([
            self.classes as u8,
            u8::from(self.precision == Precision::Double),
        ]);
        for pair in &self.pairs {
            bytes.extend(
                [pair.rho, pair.gap, pair.objective]
                    .map(f64::to_le_bytes)
                    .concat(),
            );
            let mut codes = vec![0; self.samples.div_ceil(CODES_PER_WORD)];
            let mut free = Vec::new();
            for (row, value) in pair.coefficients() {
                let code = if value.abs() == c {
                    1 + u64::from(value < 0.0)
                } else {
                    FREE
                };
                codes[row / CODES_PER_WORD] |= code << (2 * (row % CODES_PER_WORD));
                match (code, self.precision) {
                    (FREE, Precision::Single) => free.extend((value as f32).to_le_bytes()),
                    (FREE, Precision::Double) => free.extend(value.to_le_bytes()),
                    _ => {}
                }
            }
            bytes.extend(codes.into_iter().flat_map(u64::to_le_bytes));
            bytes.extend(free);
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut input = Input(bytes);
        let params = Params {
            c: input.float()?,
            gamma: input.float()?,
            tolerance: input.float()?,
        };
        params
            .check()
            .map_err(|cause| Error::Damaged(cause.to_string()))?;
        let samples = u32::from_le_bytes(input.array()?) as usize;
        let [classes, double] = input.array()?.map(usize::from);
        require!(
            (2..=MAX_CLASSES).contains(&classes) && double <= 1,
            Damaged,
            "its header is invalid"
        );
        let mut classifier = Self {
            params,
            precision: [Precision::Single, Precision::Double][double],
            classes,
            samples,
            pairs: Vec::new(),
        };
        for classes in class_pairs(classes) {
            let pair = classifier.read_pair(classes, &mut input)?;
            classifier.pairs.push(pair);
        }
        require!(input.0.is_empty(), Damaged, "bytes follow its end");
        Ok(classifier)
    }

    fn read_pair(&self, classes: (usize, usize), input: &mut Input) -> Result<Pair, Error> {
        let c = self.params.c;
        let (rho, gap, objective) = (input.float()?, input.float()?, input.float()?);
        let words = input.take(self.samples.div_ceil(CODES_PER_WORD) * 8)?;
        let words = words.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        let count = |bits: fn(u64) -> u64| -> usize {
            words
                .clone()
                .map(|word| (bits(word) & LOW_BITS).count_ones() as usize)
                .sum()
        };
        let mut free = (0..count(|word| word & word >> 1))
            .map(|_| match self.precision {
                Precision::Single => Ok(f32::from_le_bytes(input.array()?).into()),
                Precision::Double => input.float(),
            })
            .collect::<Result<Vec<f64>, Error>>()?;
        let in_range = free.iter().all(|&value| value != 0.0 && value.abs() < c);
        require!(in_range, Damaged, "a coefficient is out of range");
        free.push(0.0);

        let supports = count(|word| word | word >> 1);
        let mut rows = Vec::with_capacity(supports);
        let mut coefficients = Vec::with_capacity(supports);
        let mut next_free = 0;
        for (first, word) in (0..).step_by(CODES_PER_WORD).zip(words) {
            let mut present = (word | word >> 1) & LOW_BITS;
            while present != 0 {
                let shift = present.trailing_zeros();
                let code = word >> shift & 3;
                rows.push((first + u64::from(shift / 2)) as u32);
                coefficients.push([0.0, c, -c, free[next_free]][code as usize]);
                next_free += usize::from(code == FREE);
                present &= present - 1;
            }
        }
        let inside = rows.last().is_none_or(|&row| (row as usize) < self.samples);
        require!(inside, Damaged, "it names a row past the last");
        Ok(Pair {
            classes,
            rho,
            gap,
            objective,
            rows,
            coefficients,
        })
    }
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], Error> {
        self.0
            .split_off(..count)
            .ok_or_else(|| Error::Damaged("it is cut short".into()))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        Ok(self.take(N)?.as_chunks().0[0])
    }

    fn float(&mut self) -> Result<f64, Error> {
        let value = f64::from_le_bytes(self.array()?);
        require!(value.is_finite(), Damaged, "it holds {value}");
        Ok(value)
    }
}
