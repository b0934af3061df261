//! The reference that every instruction set must equal, in plain Rust.

use std::array::from_fn;

use super::vector::{Routine, Vector};

pub(crate) fn run<R: Routine>(routine: R) -> R::Output {
    // SAFETY: plain arrays need no instruction set.
    unsafe { routine.run::<[u32; 4], 4>() }
}

impl<const LANES: usize> Vector for [u32; LANES] {
    const LANES: usize = LANES;

    #[inline(always)]
    unsafe fn load(from: *const u32) -> Self {
        unsafe { from.cast::<Self>().read() }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u32) {
        unsafe { to.cast::<Self>().write(self) }
    }

    #[inline(always)]
    unsafe fn splat(bits: u32) -> Self {
        [bits; LANES]
    }

    #[inline(always)]
    unsafe fn add_bytes(self, other: Self) -> Self {
        from_fn(|lane| {
            let (left, right) = (self[lane].to_le_bytes(), other[lane].to_le_bytes());
            u32::from_le_bytes(from_fn(|byte| left[byte].wrapping_add(right[byte])))
        })
    }

    #[inline(always)]
    unsafe fn add_shorts(self, other: Self) -> Self {
        from_fn(|lane| {
            let sum = |shift: u32| {
                ((self[lane] >> shift) as u16).wrapping_add((other[lane] >> shift) as u16)
            };
            u32::from(sum(0)) | u32::from(sum(16)) << 16
        })
    }

    #[inline(always)]
    unsafe fn add_ints(self, other: Self) -> Self {
        from_fn(|lane| self[lane].wrapping_add(other[lane]))
    }

    #[inline(always)]
    unsafe fn sub_ints(self, other: Self) -> Self {
        from_fn(|lane| self[lane].wrapping_sub(other[lane]))
    }

    #[inline(always)]
    unsafe fn min_ints(self, other: Self) -> Self {
        from_fn(|lane| (self[lane] as i32).min(other[lane] as i32) as u32)
    }

    #[inline(always)]
    unsafe fn shift_to_exponent(self) -> Self {
        self.map(|lane| lane << 23)
    }

    #[inline(always)]
    unsafe fn ints_to_floats(self) -> Self {
        self.map(|lane| (lane as i32 as f32).to_bits())
    }

    #[inline(always)]
    unsafe fn shift_left(self, bits: u32) -> Self {
        self.map(|lane| lane << bits)
    }

    #[inline(always)]
    unsafe fn max_floats(self, other: Self) -> Self {
        from_fn(|lane| {
            let greater = f32::from_bits(self[lane]) > f32::from_bits(other[lane]);
            if greater { self[lane] } else { other[lane] }
        })
    }

    #[inline(always)]
    unsafe fn sub_floats(self, other: Self) -> Self {
        from_fn(|lane| (f32::from_bits(self[lane]) - f32::from_bits(other[lane])).to_bits())
    }

    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, term: Self) -> Self {
        from_fn(|lane| {
            f32::from_bits(self[lane])
                .mul_add(f32::from_bits(factor[lane]), f32::from_bits(term[lane]))
                .to_bits()
        })
    }

    #[inline(always)]
    unsafe fn add_dot(self, unsigned: Self, signed: Self) -> Self {
        from_fn(|lane| {
            let product = |shift: u32| {
                i32::from((unsigned[lane] >> shift) as u8)
                    * i32::from((signed[lane] >> shift) as i8)
            };
            self[lane].wrapping_add_signed(product(0) + product(8) + product(16) + product(24))
        })
    }

    #[inline(always)]
    unsafe fn add_short_dot(self, left: Self, right: Self) -> Self {
        from_fn(|lane| {
            let product = |shift: u32| {
                i32::from((left[lane] >> shift) as i16) * i32::from((right[lane] >> shift) as i16)
            };
            self[lane].wrapping_add_signed(product(0).wrapping_add(product(16)))
        })
    }

    #[inline(always)]
    unsafe fn shuffle(bytes: [u8; 16], order: [u8; 16]) -> [u8; 16] {
        order.map(|index| bytes[usize::from(index % 16)])
    }
}
