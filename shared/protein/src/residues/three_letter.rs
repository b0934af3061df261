//! Sequences written as `Met Gln Ile`, `MET-GLN-ILE` or `MetGlnIle`.

use crate::structure::names;

const CODES: &[u8] =
    b"AlaArgAsnAspCysGlnGluGlyHisIleLeuLysMetPheProSerThrTrpTyrValSecPylAsxGlxXaaTer";
const LETTERS: &[u8] = b"ARNDCQEGHILKMFPSTWYVUOBZX*";

/// The one-letter code, if all of the text is three-letter code.
pub(super) fn read(text: &[u8]) -> Option<Vec<u8>> {
    let letters: Vec<u8> = letters(text).collect::<Option<_>>()?;
    // SERVAL is as likely a peptide of six.
    let is_plain = text.trim_ascii().iter().all(u8::is_ascii_uppercase);
    (letters.len() > 1 + usize::from(is_plain)).then_some(letters)
}

/// Whether most of the text is three-letter code, as in `Met-Aib-Gln` or `MET SEP GLN`.
pub(super) fn is_mixed(text: &[u8]) -> bool {
    let is_code =
        |three: &&[u8]| three[0].is_ascii_uppercase() && CODES.chunks(3).any(|code| code == *three);
    let mut words = text.split(is_layout).filter(|word| !word.is_empty());
    if words.nth(1).is_some() {
        let known = letters(text).flatten().count();
        if known >= 2 && 2 * known >= letters(text).count() {
            return true;
        }
    }
    if !text.iter().any(u8::is_ascii_lowercase) {
        return false;
    }
    let codes = text.windows(3).filter(is_code).count();
    codes >= 2
        && 6 * codes
            >= text
                .iter()
                .filter(|byte| byte.is_ascii_alphabetic())
                .count()
}

/// What each three letters stand for, if anything.
fn letters(text: &[u8]) -> impl Iterator<Item = Option<u8>> {
    let codes = text.split(is_layout).flat_map(|word| word.chunks(3));
    codes.map(|code| {
        let index = CODES
            .chunks(3)
            .position(|known| known.eq_ignore_ascii_case(code));
        (index.map(|index| LETTERS[index])).or_else(|| names::letter(&code.to_ascii_uppercase()))
    })
}

fn is_layout(byte: &u8) -> bool {
    byte.is_ascii_digit() || b" \t-,.*".contains(byte)
}
