//! What a file's name promises.

/// Of a query and its hits, as search tools write them.
pub const A3M_EXTENSIONS: [&str; 2] = ["a3m", "a2m"];
pub const ALIGNMENT_EXTENSIONS: [&str; 8] =
    ["a3m", "a2m", "afa", "aln", "msa", "sto", "sth", "stk"];
pub const LABEL_EXTENSIONS: [&str; 8] = [
    "ss", "ss3", "ss8", "dssp", "sec", "secstr", "label", "labels",
];

/// Whether a file's name ends in one of these, before any `.gz`.
pub fn has_extension(name: &str, extensions: &[&str]) -> bool {
    let mut parts = name
        .rsplit('.')
        .skip_while(|part| part.eq_ignore_ascii_case("gz"));
    let last = parts.next().filter(|_| parts.next().is_some());
    last.is_some_and(|last| {
        extensions
            .iter()
            .any(|extension| extension.eq_ignore_ascii_case(last))
    })
}
