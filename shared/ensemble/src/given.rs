//! Vectors that come with a chain, and need no language model here.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use base::Digest;
use esm::Embedding;
use protein::{AMINO_ACIDS, Chain, Embeddings};

use crate::Channels;

#[derive(Clone, Debug)]
pub enum Given {
    /// A residue's row of the PSSM, and a 1 for its own amino acid.
    Profile,
    Embeddings(Option<Arc<dyn Embeddings>>, Owners),
}

/// The sequence that each array was first read for.
#[derive(Clone, Debug, Default)]
pub struct Owners(Arc<Mutex<HashMap<String, Digest>>>);

impl Owners {
    fn claim(&self, chain: &Chain) -> protein::Result<()> {
        let own = Digest::of(chain.seq().as_bytes());
        let mut owners = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match *owners.entry(chain.id().into()).or_insert(own) == own {
            true => Ok(()),
            false => {
                Err(chain.error("another sequence has this id too, so its array is ambiguous"))
            }
        }
    }
}

impl Given {
    /// `None` if the channels are made otherwise. Refuses embeddings that they would ignore.
    pub fn new(
        channels: &Channels,
        embeddings: Option<Arc<dyn Embeddings>>,
    ) -> protein::Result<Option<Self>> {
        match (channels, embeddings) {
            (Channels::Embeddings(_), embeddings) => {
                Ok(Some(Self::Embeddings(embeddings, Owners::default())))
            }
            (_, Some(unused)) => {
                let cause =
                    "only the recipe `embeddings`, and a model trained by it, read embeddings";
                Err(protein::Error::new(cause).in_file(unused.name()))
            }
            (Channels::Profile(_), None) => Ok(Some(Self::Profile)),
            (_, None) => Ok(None),
        }
    }

    /// Refuses vectors of another width than the one asked for, if one is.
    pub fn read(&self, chain: &Chain, width: Option<usize>) -> protein::Result<Embedding> {
        let vectors = match self {
            Self::Profile => {
                let pssm = chain.require_pssm()?;
                let rows = pssm.outer_iter().zip(chain.seq().bytes());
                Vec::from_iter(rows.flat_map(|(scores, residue)| {
                    let own = AMINO_ACIDS.map(|acid| f32::from(acid == residue));
                    scores.into_iter().map(|&score| f32::from(score)).chain(own)
                }))
            }
            Self::Embeddings(Some(embeddings), owners) => {
                owners.claim(chain)?;
                embeddings.of(chain)?.into_raw_vec_and_offset().0
            }
            Self::Embeddings(None, _) => {
                return Err(
                    chain.error("needs its embedding: name the file or folder with --embeddings")
                );
            }
        };
        let found = vectors.len() / chain.len();
        if let Some(width) = width.filter(|&width| width != found) {
            return Err(chain.error(format!(
                "its vectors have {found} values, but the training chains' have {width}; \
                 all must come from one language model"
            )));
        }
        Embedding::of(&vectors, found).map_err(|_| chain.error("its vectors' values are too large"))
    }
}
