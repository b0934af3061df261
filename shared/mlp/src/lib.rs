//! Two small networks: one corrects another classifier's probabilities, and one, a [`Funnel`],
//! narrows wide vectors to the few values that tell their classes.
//!
//! No matrix library is used, because they choose their order of summing, and whether to fuse
//! multiply and add, by the processor. These give the same bits everywhere.

mod adam;
mod corrector;
mod funnel;

pub use corrector::{Adam, Network, Shape};
pub use funnel::{Funnel, FunnelFitting, FunnelSettings};

fn softmax(values: &mut [f32]) {
    let top = values.iter().copied().fold(f32::MIN, f32::max);
    values.iter_mut().for_each(|x| *x = libm::expf(*x - top));
    let total: f32 = values.iter().sum();
    values.iter_mut().for_each(|x| *x /= total);
}
