//! Sequences written as `Met Gln Ile`, `MET-GLN-ILE` or `MetGlnIle`.

const CODES: &[u8] =
    b"AlaArgAsnAspCysGlnGluGlyHisIleLeuLysMetPheProSerThrTrpTyrValSecPylAsxGlxXaaTer";
const LETTERS: &[u8] = b"ARNDCQEGHILKMFPSTWYVUOBZX*";

/// The one-letter code, if all of the text is three-letter code.
pub(super) fn read(text: &[u8]) -> Option<Vec<u8>> {
    let is_layout = |byte: &u8| byte.is_ascii_digit() || b" \t-,.*".contains(byte);
    let codes = text.split(is_layout).flat_map(|word| word.chunks(3));
    let letters = codes.map(|code| {
        let is_it = |known: &[u8]| known.eq_ignore_ascii_case(code);
        Some(LETTERS[CODES.chunks(3).position(is_it)?])
    });
    let letters: Vec<u8> = letters.collect::<Option<_>>()?;
    // SERVAL is as likely a peptide of six.
    let is_plain = text.trim_ascii().iter().all(u8::is_ascii_uppercase);
    (letters.len() > 1 + usize::from(is_plain)).then_some(letters)
}

/// Whether most of the text is three-letter code, as in `H-Met-Aib-Gln-Ile-OH`.
pub(super) fn is_mixed(text: &[u8]) -> bool {
    let is_code =
        |three: &&[u8]| three[0].is_ascii_uppercase() && CODES.chunks(3).any(|code| code == *three);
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
