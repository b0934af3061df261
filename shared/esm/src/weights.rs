//! A model's weights as one run of bytes, the same on every machine, which a coordinator can send
//! to its workers.

use bytes::Bytes;
use simd::dense::Linear;

use crate::tokens::TOKENS;
use crate::{Error, Precision, Shape};

/// Words before the parts: the shape and the precision.
pub(crate) const HEADER: usize = 5;
/// The end of the name of the rotary frequencies, whose start differs between checkpoints.
pub(crate) const FREQUENCIES: &str = "inv_freq";

/// Cheap to clone.
#[derive(Clone)]
pub struct Weights {
    shape: Shape,
    precision: Precision,
    bytes: Bytes,
}

/// A stretch of the bytes, and the checkpoint's tensor that fills it.
pub(crate) enum Part {
    Floats(String, Vec<usize>),
    /// The tensors are the name's `.weight` and `.bias`.
    Linear {
        name: String,
        inputs: usize,
        outputs: usize,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Norm<'a> {
    pub gains: &'a [f32],
    pub biases: &'a [f32],
}

pub(crate) struct Layer<'a> {
    pub attention_norm: Norm<'a>,
    /// Queries, keys and values.
    pub attention_in: [Linear<'a>; 3],
    pub attention_out: Linear<'a>,
    pub feed_norm: Norm<'a>,
    pub feed_in: Linear<'a>,
    pub feed_out: Linear<'a>,
}

pub(crate) struct View<'a> {
    pub tokens: &'a [f32],
    /// The checkpoints hold these rounded to half precision, as the model was trained with them.
    pub frequencies: &'a [f32],
    pub last_norm: Norm<'a>,
    pub layers: Vec<Layer<'a>>,
}

impl Part {
    pub fn words(&self, precision: Precision) -> usize {
        match self {
            Self::Floats(_, shape) => shape.iter().product(),
            Self::Linear {
                inputs, outputs, ..
            } => Linear::size(precision.integers(), *inputs, *outputs),
        }
    }
}

/// Walks the layout: tells `next` each part in order, and builds the view of the words that it
/// returns. They may be empty, for a caller that only wants the list.
fn walk<'a>(shape: Shape, precision: Precision, next: impl FnMut(Part) -> &'a [u32]) -> View<'a> {
    let Shape { width, inner, .. } = shape;
    let mut cursor = Cursor(next, precision);
    View {
        tokens: cursor.floats("embeddings.word_embeddings.weight", &[TOKENS, width]),
        frequencies: cursor.floats(FREQUENCIES, &[shape.head_width() / 2]),
        last_norm: cursor.norm("encoder.emb_layer_norm_after", width),
        layers: Vec::from_iter((0..shape.layers).map(|layer| {
            let name = |part: &str| format!("encoder.layer.{layer}.{part}");
            Layer {
                attention_norm: cursor.norm(&name("attention.LayerNorm"), width),
                attention_in: ["query", "key", "value"]
                    .map(|kind| cursor.linear(name("attention.self.") + kind, width, width)),
                attention_out: cursor.linear(name("attention.output.dense"), width, width),
                feed_norm: cursor.norm(&name("LayerNorm"), width),
                feed_in: cursor.linear(name("intermediate.dense"), width, inner),
                feed_out: cursor.linear(name("output.dense"), inner, width),
            }
        })),
    }
}

struct Cursor<F>(F, Precision);

impl<'a, F: FnMut(Part) -> &'a [u32]> Cursor<F> {
    fn floats(&mut self, name: &str, shape: &[usize]) -> &'a [f32] {
        bytemuck::cast_slice(self.0(Part::Floats(name.into(), shape.into())))
    }

    fn norm(&mut self, name: &str, width: usize) -> Norm<'a> {
        Norm {
            gains: self.floats(&format!("{name}.weight"), &[width]),
            biases: self.floats(&format!("{name}.bias"), &[width]),
        }
    }

    fn linear(&mut self, name: String, inputs: usize, outputs: usize) -> Linear<'a> {
        let part = Part::Linear {
            name,
            inputs,
            outputs,
        };
        Linear::new(self.1.integers(), self.0(part), inputs)
    }
}

pub(crate) fn parts(shape: Shape) -> Vec<Part> {
    let mut parts = Vec::new();
    walk(shape, Precision::default(), |part| {
        parts.push(part);
        &[]
    });
    parts
}

/// With the header.
pub(crate) fn words(shape: Shape, precision: Precision) -> usize {
    let parts = parts(shape).into_iter();
    HEADER + parts.map(|part| part.words(precision)).sum::<usize>()
}

struct Words(Vec<u32>);

impl AsRef<[u8]> for Words {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl Weights {
    /// `words` holds the parts after room for the header.
    pub(crate) fn new(shape: Shape, precision: Precision, mut words: Vec<u32>) -> Self {
        let header = [
            shape.layers,
            shape.width,
            shape.heads,
            shape.inner,
            precision.bits() as usize,
        ];
        words[..HEADER].copy_from_slice(&header.map(|size| size as u32));
        let bytes = Bytes::from_owner(Words(words));
        Self {
            shape,
            precision,
            bytes,
        }
    }

    /// Checks the size, without copying.
    pub fn from_bytes(bytes: Bytes) -> Result<Self, Error> {
        let damaged = || Error::Damaged("weights");
        let all: &[u32] = bytemuck::try_cast_slice(&bytes).map_err(|_| damaged())?;
        let [sizes @ .., bits] = *all.first_chunk::<HEADER>().ok_or_else(damaged)?;
        let precision = Precision::try_from(bits).map_err(|_| damaged())?;
        let [layers, width, heads, inner] = sizes.map(|size| size as usize);
        let shape = Shape {
            layers,
            width,
            heads,
            inner,
        };
        if !shape.is_supported() || all.len() != words(shape, precision) {
            return Err(damaged());
        }
        Ok(Self {
            shape,
            precision,
            bytes,
        })
    }

    pub fn into_bytes(self) -> Bytes {
        self.bytes
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn precision(&self) -> Precision {
        self.precision
    }

    pub(crate) fn view(&self) -> View<'_> {
        let mut rest = &bytemuck::cast_slice(&self.bytes)[HEADER..];
        walk(self.shape, self.precision, |part| {
            (rest.split_off(..part.words(self.precision))).expect("the size was checked")
        })
    }
}
