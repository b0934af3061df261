//! The groups that chemists write at a peptide's ends, as in `Ac-DAEF-NH2` and `H-DAEF-OH`.

const GROUPS: &str = "acetyl biotin fitc h2n nh2 oh cooh conh2 amide";
/// Beside a gap these could be residues, so they count only if the other end has a group too.
const LIKE_RESIDUES: &str = "h ac ace nme nhe";

/// The text between the end groups, if it has any.
pub(super) fn strip(text: &[u8]) -> Option<&[u8]> {
    let text = text.trim_ascii();
    let is_bond = |byte: &u8| b"- ".contains(byte);
    let first = &text[..text.iter().position(is_bond)?];
    let last = &text[text.iter().rposition(is_bond)? + 1..];
    let is_in = |list: &str, word: &[u8]| {
        (list.split(' ')).any(|group| group.as_bytes().eq_ignore_ascii_case(word))
    };
    let is_sure = |word: &[u8]| is_in(GROUPS, word) || word == b"Ac";
    let is_possible = |word: &[u8]| is_sure(word) || is_in(LIKE_RESIDUES, word);
    // `H K L H` is four residues.
    let has_both = is_possible(first) && is_possible(last) && last.len() > 1;
    let [start, end] = [first, last].map(|word| match has_both || is_sure(word) {
        true => word.len() + 1,
        false => 0,
    });
    text.get(start..text.len() - end)
        .filter(|_| start + end > 0)
}
