//! Vectors for each residue that another program made.

use std::fmt::Debug;

use ndarray::{Array2, ArrayD};

use crate::{Chain, Error, Result};

/// The most values for a residue. ESM-2 15B has 5,120.
const MAX_WIDTH: usize = 16_384;

/// An array for each chain id, read when it is asked for.
pub trait Embeddings: Debug + Send + Sync {
    /// What errors call it.
    fn name(&self) -> &str;

    /// As it is stored, or `None` if there is none with this id.
    fn array(&self, id: &str) -> Result<Option<ArrayD<f32>>>;

    /// A row of finite values for each of the chain's residues.
    fn of(&self, chain: &Chain) -> Result<Array2<f32>> {
        let fitted = self.array(chain.id()).and_then(|array| {
            let array =
                array.ok_or_else(|| Error::new("there is no array with this chain's id"))?;
            fit(array, chain.len()).map_err(Error::new)
        });
        fitted.map_err(|error| error.in_chain(chain.id()).in_file(self.name()))
    }
}

fn fit(array: ArrayD<f32>, residues: usize) -> Result<Array2<f32>, String> {
    // A language model's output keeps its batch of one.
    let (&[rows, width] | &[1, rows, width]) = array.shape() else {
        return Err(format!(
            "the array has the shape {:?}, but needs a row for each of the {residues} residues; \
             one vector for a whole protein will not do",
            array.shape()
        ));
    };
    if rows != residues {
        return Err(format!(
            "the array has {rows} rows for {residues} residues; cut off the vectors of the start \
             and end tokens and of any padding, and check that the sequence was not truncated"
        ));
    }
    if !(1..=MAX_WIDTH).contains(&width) {
        return Err(format!(
            "a vector has {width} values, and must have 1 to {MAX_WIDTH}"
        ));
    }
    let values = array.as_standard_layout().into_owned();
    let values = values.into_shape_with_order((rows, width));
    let values = values.expect("it has that size");
    match values.iter().position(|value| !value.is_finite()) {
        Some(index) => Err(format!(
            "the vector of residue {} holds NaN or infinity",
            index / width + 1
        )),
        None => Ok(values),
    }
}
