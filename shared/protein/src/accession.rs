//! UniProt's accessions, as in its help page "accession_numbers".

/// That in `sp|P0CG48|UBC_HUMAN`, `UniRef90_P0CG48` or `P0CG48-2`, with any isoform.
pub fn accession(id: &str) -> Option<&str> {
    // A repeated id has `#2` after it.
    let id = id.split('#').next()?;
    let found = match id.split_once(['|', '_']) {
        Some(("sp" | "tr" | "UniRef50" | "UniRef90" | "UniRef100", rest)) => rest,
        _ => id,
    };
    let found = found.split(['|', '_']).next()?;
    let (entry, isoform) = found.split_once('-').unwrap_or((found, "1"));
    (is_accession(entry.as_bytes()) && isoform.parse::<u16>().is_ok()).then_some(found)
}

fn is_accession(text: &[u8]) -> bool {
    // 9 is a digit, A a capital, and X either.
    let pattern = match (text.first(), text.len()) {
        (Some(b'O'..=b'Q'), _) => "A9XXX9",
        (_, 6) => "A9AXX9",
        _ => "A9AXX9AXX9",
    };
    let fits = |(own, wanted): (&u8, u8)| {
        (own.is_ascii_digit() && wanted != b'A') || (own.is_ascii_uppercase() && wanted != b'9')
    };
    text.len() == pattern.len() && text.iter().zip(pattern.bytes()).all(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_uniprots_own_pattern_is_taken() {
        for (id, expected) in [
            ("sp|P0CG48|UBC_HUMAN", Some("P0CG48")),
            ("tr|A0A024R161|A0A024R161_HUMAN#2", Some("A0A024R161")),
            ("UniRef90_Q8WZ42-5", Some("Q8WZ42-5")),
            ("B4DV12", Some("B4DV12")),
            ("1UBI_A", None),
            ("NP_061828.1", None),
            ("P0CG48-mutant", None),
            ("gi|P0CG48", None),
        ] {
            assert_eq!(accession(id), expected, "{id}");
        }
    }
}
