/// A register of 32-bit lanes, each read as an integer, a float, two shorts or four bytes.
///
/// Every method gives the same bits in every implementation; `scalar.rs` is the reference.
///
/// # Safety
///
/// Every method needs the implementation's instruction set. Pointers must reach `LANES` values.
pub(crate) trait Vector: Copy {
    const LANES: usize;
    /// Whether [`Self::add_dot`] reads its first operand's bytes as signed.
    const SIGNED_DOT: bool = false;
    /// Whether this is AVX2, which sums the products of bytes fastest in shorts.
    const NARROW_DOT: bool = false;

    unsafe fn load(from: *const u32) -> Self;
    unsafe fn store(self, to: *mut u32);
    unsafe fn splat(bits: u32) -> Self;

    unsafe fn add_bytes(self, other: Self) -> Self;
    unsafe fn add_shorts(self, other: Self) -> Self;
    unsafe fn add_ints(self, other: Self) -> Self;
    unsafe fn sub_ints(self, other: Self) -> Self;
    unsafe fn min_ints(self, other: Self) -> Self;
    /// Moves each lane's low bits to where a float keeps its exponent.
    unsafe fn shift_to_exponent(self) -> Self;
    unsafe fn ints_to_floats(self) -> Self;

    unsafe fn shift_left(self, bits: u32) -> Self;
    /// `if self > other { self } else { other }`.
    unsafe fn max_floats(self, other: Self) -> Self;
    unsafe fn sub_floats(self, other: Self) -> Self;
    /// `self * factor + term`, rounded once.
    unsafe fn mul_add(self, factor: Self, term: Self) -> Self;

    /// Adds the four products of each lane's 7-bit and signed bytes. With Winograd's pairing
    /// (see `layout.rs`) the first operand has 8 bits, which only AVX-512 and scalar allow.
    unsafe fn add_dot(self, unsigned: Self, signed: Self) -> Self;

    /// Adds the two products of each lane's signed shorts, wrapping on overflow.
    unsafe fn add_short_dot(self, left: Self, right: Self) -> Self;

    /// Hints that the cache line at `address`, which may be anywhere, is needed soon.
    #[inline(always)]
    unsafe fn prefetch(_address: *const u8) {}

    /// Byte `i` of the result is `bytes[order[i]]`; each index is below 16.
    unsafe fn shuffle(bytes: [u8; 16], order: [u8; 16]) -> [u8; 16];
}

/// Implements methods of [`Vector`], each inlined and with an unsafe body.
macro_rules! operations {
    ($(fn $name:ident $parameters:tt $(-> $output:ty)? { $($body:tt)* })*) => {$(
        #[inline(always)]
        unsafe fn $name $parameters $(-> $output)? {
            unsafe { $($body)* }
        }
    )*};
}
pub(crate) use operations;

/// Work that is written once and compiled for each instruction set.
pub(crate) trait Routine {
    type Output;

    /// `COLUMNS` is how many columns fit the registers beside two vectors of rows: 4 or 8.
    ///
    /// # Safety
    ///
    /// The processor must have `V`'s instruction set.
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) -> Self::Output;
}
