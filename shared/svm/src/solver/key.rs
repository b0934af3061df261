//! A float and an index in one integer, so that "the index of the largest" is an integer maximum.
//! The compiler vectorises that, and no vector width can change its result.

/// The number of indices that a key can hold. The value keeps 12 bits of its mantissa.
pub(super) const INDICES: usize = 1 << 11;
const MASK: i32 = INDICES as i32 - 1;

/// Below every key.
pub(super) const NONE: i32 = i32::MIN;

/// Orders as `value` does; of nearly equal values, the lower index wins.
#[inline(always)]
pub(super) fn new(value: f32, index: i32) -> i32 {
    let bits = value.to_bits() as i32;
    let ordered = bits ^ ((bits >> 31) & i32::MAX);
    (ordered | MASK) ^ index
}

#[inline(always)]
pub(super) fn index(key: i32) -> usize {
    (!key & MASK) as usize
}
