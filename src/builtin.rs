//! The models that come with psrsm. `models/README.md` says how they were made.

use anyhow::Result;
use pipeline::prediction::Predictor;

const BASE: &[u8] = include_bytes!("../models/base.psrsm");
const CLASS: &[u8] = include_bytes!("../models/base-class.psrsm");

/// The built-in predictor, which needs only sequences. It gives three and eight states, disorder
/// and the structural class. Its first prediction downloads ESM-2's weights.
///
/// ```
/// let predictor = psrsm::builtin()?;
/// assert_eq!(predictor.model.targets().len(), 3);
/// # Ok::<(), psrsm::Error>(())
/// ```
pub fn builtin() -> Result<Predictor> {
    let name = "the built-in model";
    Ok(Predictor {
        model: ensemble::Model::built_in(name, BASE)?.into(),
        class: Some(gasvm::Model::built_in(name, CLASS)?.into()),
    })
}
