//! Squared distances between two tiles of samples.

use super::layout::{Layout, Line, TILE, prefetch_next};
use super::vector::Vector;

/// A tile of distances. They pass through the first-level cache on their way to the exponential,
/// so that each of the two loops has all the registers.
pub(crate) struct Distances {
    layout: Layout,
    lines: [Line; TILE],
}

impl Distances {
    #[inline(always)]
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            lines: [Line([0; TILE]); TILE],
        }
    }

    /// A line of floats for each of the first `count` columns. `prefetch` fetches the next tile
    /// of rows meanwhile, which matters when few columns meet rows that stream from memory.
    #[inline(always)]
    pub unsafe fn between<V: Vector, const COLUMNS: usize>(
        &mut self,
        rows: &[Line],
        columns: &[Line],
        count: usize,
        prefetch: bool,
    ) -> &[Line] {
        let size = self.layout.lines_per_tile();
        assert!(rows.len() == size && columns.len() == size);
        // The constant keeps this call out of the other instruction sets' loops.
        #[cfg(target_arch = "x86_64")]
        if V::NARROW_DOT && self.layout.short_sums {
            unsafe { super::short_sums::fill(rows, columns, prefetch, &mut self.lines[..count]) };
            return &self.lines[..count];
        }
        let groups = self.lines.as_chunks_mut::<COLUMNS>().0;
        for (group, lines) in groups[..count.div_ceil(COLUMNS)].iter_mut().enumerate() {
            unsafe {
                prefetch_next::<V>(rows, if prefetch { group } else { size }, TILE / COLUMNS);
                let (layout, first) = (self.layout, group * COLUMNS);
                // A round has few columns, so a last half group is worth its own loop.
                if COLUMNS > 4 && count - first <= 4 {
                    fill::<V, 4>(layout, rows, columns, first, lines);
                } else {
                    fill::<V, COLUMNS>(layout, rows, columns, first, lines);
                }
            }
        }
        &self.lines[..count]
    }
}

/// Writes a line for each of `COLUMNS` columns from `first` on.
#[inline(always)]
unsafe fn fill<V: Vector, const COLUMNS: usize>(
    layout: Layout,
    rows: &[Line],
    columns: &[Line],
    first: usize,
    lines: &mut [Line],
) {
    for lane in (0..TILE).step_by(2 * V::LANES) {
        unsafe {
            let distances = in_registers::<V, COLUMNS>(
                layout,
                rows.as_ptr().cast::<u32>().add(lane),
                columns.as_ptr().cast::<u32>().add(first),
            );
            for (line, halves) in lines.iter_mut().zip(distances) {
                halves[0].store(line.0.as_mut_ptr().add(lane));
                halves[1].store(line.0.as_mut_ptr().add(lane + V::LANES));
            }
        }
    }
}

/// Squared distances, as floats, from two vectors of rows to `COLUMNS` columns. Each pointer
/// is to a lane in the first line of a tile.
#[inline(always)]
unsafe fn in_registers<V: Vector, const COLUMNS: usize>(
    layout: Layout,
    mut rows: *const u32,
    mut columns: *const u32,
) -> [[V; 2]; COLUMNS] {
    unsafe {
        let mut sums = [[V::splat(0); 2]; COLUMNS];
        // Runs a step for each sum, given loaders of the next words, then moves past them.
        macro_rules! step {
            ($words:literal, |$sum:ident, $x:ident, $z:ident| $next:expr) => {{
                for (column, halves) in sums.iter_mut().enumerate() {
                    for (half, sum) in halves.iter_mut().enumerate() {
                        let mut $x = [*sum; $words];
                        let mut $z = $x;
                        for word in 0..$words {
                            $x[word] = V::load(rows.add(word * TILE + half * V::LANES));
                            $z[word] = V::splat(*columns.add(word * TILE + column));
                        }
                        let $sum = *sum;
                        *sum = $next;
                    }
                }
                rows = rows.wrapping_add($words * TILE);
                columns = columns.wrapping_add($words * TILE);
            }};
        }
        if layout.real {
            for _ in 0..layout.words {
                step!(1, |sum, x, z| {
                    let difference = x[0].sub_floats(z[0]);
                    difference.mul_add(difference, sum)
                });
            }
            return sums;
        }
        for _ in 0..layout.triples {
            step!(3, |sum, x, z| sum
                .add_dot(x[0].add_bytes(z[1]), x[1].add_bytes(z[0]))
                .add_dot(x[2], z[2]));
        }
        let plain = layout.words - 3 * layout.triples;
        for _ in 0..plain / 2 {
            step!(2, |sum, x, z| sum.add_dot(x[0], z[0]).add_dot(x[1], z[1]));
        }
        if plain % 2 == 1 {
            step!(1, |sum, x, z| sum.add_dot(x[0], z[0]));
        }
        step!(1, |sum, x, z| x[0]
            .add_ints(z[0])
            .sub_ints(sum.add_ints(sum))
            .ints_to_floats());
        let _ = (rows, columns);
        sums
    }
}
