//! Setting an item's neighbours beside it, so that one matrix product reads them all.

use ndarray::Array2;

/// Which items are read together. Those beyond the ends of a sequence are zeros.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    /// An odd number of items, each this far from the next.
    pub items: usize,
    pub dilation: usize,
    /// Of the sequences, whose items are the rows, end to end.
    pub lengths: &'a [usize],
}

impl Window<'_> {
    /// Each row's window of rows, side by side.
    pub fn unfold(self, values: &Array2<f32>) -> Array2<f32> {
        let (rows, width) = values.dim();
        let values = values.as_slice().expect("it is in standard layout");
        let mut windows = vec![0.0; self.items * values.len()];
        for (slot, row) in self.pairs() {
            windows[slot * width..][..width].copy_from_slice(&values[row * width..][..width]);
        }
        Array2::from_shape_vec((rows, self.items * width), windows).expect("it has that size")
    }

    /// The transpose of `unfold`: adds up what each window says of each of its rows.
    pub fn fold(self, windows: &Array2<f32>) -> Array2<f32> {
        let (rows, width) = (windows.nrows(), windows.ncols() / self.items);
        let windows = windows.as_slice().expect("it is in standard layout");
        let mut sums = vec![0.0; rows * width];
        for (slot, row) in self.pairs() {
            let own = sums[row * width..][..width].iter_mut();
            (own.zip(&windows[slot * width..])).for_each(|(sum, value)| *sum += value);
        }
        Array2::from_shape_vec((rows, width), sums).expect("it has that size")
    }

    /// Each slot of the windows that is inside its sequence, and the row that fills it.
    fn pairs(self) -> impl Iterator<Item = (usize, usize)> {
        let starts = (self.lengths.iter()).scan(0, |end, &length| {
            *end += length;
            Some((*end - length, length))
        });
        starts.flat_map(move |(start, length)| {
            (0..self.items).flat_map(move |place| {
                (0..length).filter_map(move |item| {
                    let read = item + place * self.dilation;
                    let read = read.checked_sub(self.items / 2 * self.dilation)?;
                    (read < length).then_some(((start + item) * self.items + place, start + read))
                })
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_window_never_reaches_into_another_sequence() {
        let window = Window {
            items: 3,
            dilation: 2,
            lengths: &[3, 1],
        };
        let windows = window.unfold(&array![[1.0], [2.0], [3.0], [4.0]]);
        let expected = array![[0., 1., 3.], [0., 2., 0.], [1., 3., 0.], [0., 4., 0.]];
        assert_eq!(windows, expected);
        assert_eq!(window.fold(&windows), array![[2.0], [2.0], [6.0], [4.0]]);
    }
}
