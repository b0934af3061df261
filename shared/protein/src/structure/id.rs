//! PDB ids: `1ubi`, and the extended `pdb_00001ubi`, which is the same entry.

/// The entry that `text` begins with, in capitals and in its short form if it has one, and the rest.
pub fn split(text: &str) -> Option<(String, &str)> {
    let is_code = |code: &str| code.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_short = |code: &str| is_code(code) && code.starts_with(|c| ('1'..='9').contains(&c));
    let (start, rest) = text.split_at_checked(4)?;
    if !start.eq_ignore_ascii_case("pdb_") {
        return is_short(start).then(|| (start.to_ascii_uppercase(), rest));
    }
    let (code, rest) = rest.split_at_checked(8).filter(|(code, _)| is_code(code))?;
    let short = code.strip_prefix("0000").filter(|short| is_short(short));
    Some((short.unwrap_or(&text[..12]).to_ascii_uppercase(), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_name_one_entry() {
        for (text, entry, rest) in [
            ("1ubi_A", "1UBI", "_A"),
            ("pdb_00001ubiA", "1UBI", "A"),
            ("PDB_00001UBI", "1UBI", ""),
            ("pdb_10021abc:B", "PDB_10021ABC", ":B"),
        ] {
            assert_eq!(split(text), Some((entry.into(), rest)));
        }
        for text in ["1ub", "ubi1", "pdb_1ubi", "pdb_0000_ubi", "1ubé"] {
            assert_eq!(split(text), None, "{text}");
        }
    }
}
