//! Two vectors of neighbouring samples, which is how the products hold a tile's lanes.

use super::Lanes;
use crate::vector::Vector;

/// Two vectors from `lane` must lie within the tile, here and in [`store`].
#[inline(always)]
pub(super) unsafe fn load<V: Vector>(from: &Lanes, lane: usize) -> [V; 2] {
    unsafe { read(from.0.as_ptr().add(lane).cast()) }
}

#[inline(always)]
pub(super) unsafe fn read<V: Vector>(first: *const u32) -> [V; 2] {
    unsafe { [V::load(first), V::load(first.add(V::LANES))] }
}

#[inline(always)]
pub(super) unsafe fn store<V: Vector>(halves: [V; 2], to: &mut Lanes, lane: usize) {
    unsafe {
        let first = to.0.as_mut_ptr().add(lane).cast::<u32>();
        halves[0].store(first);
        halves[1].store(first.add(V::LANES));
    }
}

/// The compiler turns these into plain additions and multiplications.
pub(super) trait Floats: Vector {
    #[inline(always)]
    unsafe fn float(value: f32) -> Self {
        unsafe { Self::splat(value.to_bits()) }
    }

    #[inline(always)]
    unsafe fn plus(self, other: Self) -> Self {
        unsafe { self.mul_add(Self::float(1.0), other) }
    }

    #[inline(always)]
    unsafe fn times(self, other: Self) -> Self {
        unsafe { self.mul_add(other, Self::float(-0.0)) }
    }
}

impl<V: Vector> Floats for V {}
