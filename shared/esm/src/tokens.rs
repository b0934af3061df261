//! ESM-2's alphabet.

/// Rows of the embedding table.
pub(crate) const TOKENS: usize = 33;
pub(crate) const PADDING: usize = 1;

/// The residues' tokens, which follow the four special ones.
const LETTERS: &[u8] = b"LAGVSERTIDPKQNFYMHWCXBUZO";
const START: usize = 0;
const END: usize = 2;
const UNKNOWN: usize = 3;

/// With a mark at each end.
pub(crate) fn tokens(residues: &[u8]) -> impl Iterator<Item = usize> {
    let token = |residue: &u8| {
        let place = LETTERS
            .iter()
            .position(|&l| l == residue.to_ascii_uppercase());
        place.map_or(UNKNOWN, |place| UNKNOWN + 1 + place)
    };
    [START]
        .into_iter()
        .chain(residues.iter().map(token))
        .chain([END])
}
