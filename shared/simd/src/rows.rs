use crate::Error;

/// The most features in a row. Squared distances stay far inside 32 bits.
const MAX_WIDTH: usize = 16_384;
/// The most rows in a view, so that a row's number fits 32 bits.
pub(crate) const MAX_ROWS: usize = 1 << 31;
/// The 7-bit value that stands for 1.
pub(crate) const FULL_SCALE: f64 = 127.0;

/// A borrowed view of samples, a row each.
#[derive(Clone, Copy)]
pub struct Rows<'a>(pub(crate) Values<'a>);

#[derive(Clone, Copy)]
pub(crate) enum Values<'a> {
    SevenBit {
        values: &'a [u8],
        starts: &'a [usize],
        offsets: &'a [usize],
    },
    Real {
        values: &'a [f32],
        width: usize,
    },
}

impl<'a> Rows<'a> {
    /// Rows of 7-bit values, read as fractions of 127: feature `j` of row `i` is
    /// `values[starts[i] + offsets[j]]`. Rows may overlap, so sliding windows need no copy.
    pub fn new(values: &'a [u8], starts: &'a [usize], offsets: &'a [usize]) -> Result<Self, Error> {
        check_shape(starts.len(), offsets.len())?;
        if let (Some(&first), Some(&last)) = (starts.iter().min(), starts.iter().max()) {
            let reach = offsets.iter().max().map_or(0, |&offset| offset);
            let end = last.saturating_add(reach);
            require(end < values.len(), "a row reaches past its table")?;
            let bits = values[first..=end].iter().fold(0, |bits, &v| bits | v);
            require(bits < 128, "a feature is above 127")?;
        }
        Ok(Self(Values::SevenBit {
            values,
            starts,
            offsets,
        }))
    }

    /// Rows of `width` real values, one after another.
    pub fn real(values: &'a [f32], width: usize) -> Result<Self, Error> {
        check_shape(values.len() / width.max(1), width)?;
        require(
            values.len().is_multiple_of(width),
            "the last row is incomplete",
        )?;
        require(
            values.iter().all(|value| value.abs() <= 1e15),
            "a feature is not a number between -1e15 and 1e15",
        )?;
        Ok(Self(Values::Real { values, width }))
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self.0 {
            Values::SevenBit { starts, .. } => starts.len(),
            Values::Real { values, width } => values.len() / width,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of features in a row.
    #[inline]
    pub fn width(&self) -> usize {
        match self.0 {
            Values::SevenBit { offsets, .. } => offsets.len(),
            Values::Real { width, .. } => width,
        }
    }

    /// A row's features as the kernel reads them: 7-bit values are divided by 127.
    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        (0..self.width()).map(move |feature| match self.0 {
            Values::SevenBit {
                values,
                starts,
                offsets,
            } => f64::from(values[starts[row] + offsets[feature]]) / FULL_SCALE,
            Values::Real { values, width } => f64::from(values[row * width + feature]),
        })
    }

    pub fn is_real(&self) -> bool {
        matches!(self.0, Values::Real { .. })
    }
}

fn check_shape(rows: usize, width: usize) -> Result<(), Error> {
    require(
        (1..=MAX_WIDTH).contains(&width),
        format_args!("rows have {width} features; they need between 1 and {MAX_WIDTH}"),
    )?;
    require(
        rows <= MAX_ROWS,
        format_args!("{rows} rows are above the limit of {MAX_ROWS}"),
    )?;
    Ok(())
}

fn require(holds: bool, cause: impl std::fmt::Display) -> Result<(), Error> {
    (holds.then_some(())).ok_or_else(|| Error::Rows(cause.to_string()))
}
