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

/// Whether this is a PDB entry's id, of four characters or extended.
pub fn is_pdb_code(text: &str) -> bool {
    crate::structure::id::split(text).is_some_and(|(_, rest)| rest.is_empty())
}

/// A file's name without its folder and extensions: `in/NP_1.2.fasta.pssm.gz` gives `NP_1.2`.
pub fn id_from_name(name: &str) -> &str {
    const EXTENSIONS: [&str; 12] = [
        "gz", "txt", "fa", "faa", "fas", "fasta", "seq", "ascii", "pssm", "pdb", "cif", "ent",
    ];
    let mut id = name.rsplit('/').next().unwrap_or(name);
    let mut typed = false;
    while let Some((stem, extension)) = id.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) {
        let known = EXTENSIONS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(extension));
        if !known && (typed || extension.starts_with(|c: char| c.is_ascii_digit())) {
            break;
        }
        typed |= !extension.eq_ignore_ascii_case("gz");
        id = stem;
    }
    // The wwPDB calls entry 1abc pdb1abc.ent, or pdb_00001abc_xyz_v1-2.cif.
    let versioned = id.split_once("_xyz").filter(|(code, _)| code.len() == 12);
    (versioned.map(|(code, _)| code).or(id.strip_prefix("pdb")))
        .filter(|code| is_pdb_code(code))
        .unwrap_or(id)
}
