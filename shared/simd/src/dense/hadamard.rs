//! The Walsh-Hadamard transform, which spreads a few large features over all the others.
//!
//! Applied to both operands of a dot product, it only multiplies the result by the block's size.

use super::pair::Floats;
use super::{LANES, Lanes};
use crate::vector::Vector;

const LARGEST_BLOCK: usize = 128;

/// Random signs come first, or features with a common mean would pile up in one output.
const SIGNS: [f32; LARGEST_BLOCK] = {
    const BITS: u128 = 0x243F_6A88_85A3_08D3_1319_8A2E_0370_7344;
    let (mut signs, mut at) = ([1.0; LARGEST_BLOCK], 0);
    while at < LARGEST_BLOCK {
        signs[at] = if BITS >> at & 1 == 1 { -1.0 } else { 1.0 };
        at += 1;
    }
    signs
};

/// The features that are transformed together, when a tile has this many: a multiple of 8.
pub(super) fn block_size(features: usize) -> usize {
    LARGEST_BLOCK.min(1 << features.trailing_zeros())
}

/// Transforms `block`, less `centre`. It has a size that [`block_size`] gave.
#[inline(always)]
pub(super) unsafe fn transform<V: Vector>(block: &mut [Lanes], centre: Option<&[f32]>) {
    unsafe {
        let centre = centre.unwrap_or(&[0.0; LARGEST_BLOCK]).as_chunks::<8>().0;
        let parts = (block.chunks_exact_mut(8)).zip(SIGNS.as_chunks().0.iter().zip(centre));
        for (lines, (&signs, centre)) in parts {
            let terms = std::array::from_fn(|part| -signs[part] * centre[part]);
            butterflies::<V, 8>(lines, Some([signs, terms]));
        }
        match block.len() / 8 {
            2 => butterflies::<V, 2>(block, None),
            4 => butterflies::<V, 4>(block, None),
            8 => butterflies::<V, 8>(block, None),
            16 => butterflies::<V, 16>(block, None),
            _ => {}
        }
    }
}

/// Transforms across the `N` equal parts of `lines`, in registers. Each part may first take a
/// factor and a term.
#[inline(always)]
unsafe fn butterflies<V: Vector, const N: usize>(
    lines: &mut [Lanes],
    affine: Option<[[f32; N]; 2]>,
) {
    let stride = lines.len() / N * LANES;
    let first = lines.as_mut_ptr().cast::<u32>();
    for at in (0..stride).step_by(V::LANES) {
        // SAFETY: each vector lies within its part.
        unsafe {
            let mut x = [V::splat(0); N];
            for (part, x) in x.iter_mut().enumerate() {
                *x = V::load(first.add(at + part * stride));
                if let Some([factors, terms]) = &affine {
                    *x = x.mul_add(V::float(factors[part]), V::float(terms[part]));
                }
            }
            stage::<V, N, 1>(&mut x);
            stage::<V, N, 2>(&mut x);
            stage::<V, N, 4>(&mut x);
            stage::<V, N, 8>(&mut x);
            for (part, x) in x.into_iter().enumerate() {
                x.store(first.add(at + part * stride));
            }
        }
    }
}

#[inline(always)]
unsafe fn stage<V: Vector, const N: usize, const APART: usize>(x: &mut [V; N]) {
    for low in 0..N {
        if low & APART == 0 && APART < N {
            let (a, b) = (x[low], x[low + APART]);
            (x[low], x[low + APART]) = unsafe { (a.plus(b), a.sub_floats(b)) };
        }
    }
}
