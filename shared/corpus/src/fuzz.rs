//! No damage to a file may make a reader or the pairing panic.
//!
//! `PSRSM_FUZZ_ROUNDS` lengthens the run, and `PSRSM_FUZZ_SEEDS` names a folder of further files to damage.

use std::{env, fs, panic};

use base::Random;
use protein::input::{self, Format, Need};
use protein::text::Lines;

use crate::gather::Gatherer;
use crate::{Queries, Report, Selection, build};

const SEEDS: [&[u8]; 14] = [
    b"My protein\n        1 mqifvktltg ktit\n\n   10\nMet Gln Ile\n\nMK*V:WY-D\n",
    b"LOCUS  A  4 aa\nVERSION  A.1\nORIGIN\n  1 mkvw\n//\nID   B 2 AA.\nSQ   SEQUENCE\n     MK\n//\n",
    b">P1;a\ntitle\nMKVW*\n>DL;b\n\nACGT*\n",
    b"CLUSTAL W\n\na MK- 2\nb MRG 3\n  *: \n",
    include_bytes!("../../../examples/1UBI_A.pssm"),
    include_bytes!("../../../examples/1UBI.pdb"),
    br#"{"id":"a","seq":"MXK","ss":"H?E"}
{"id":"a","seq":"M","pssm":[[0,1,2,3,4,5,6,7,8,9,-1,-2,-3,-4,-5,-6,-7,-8,-9,10]]}"#,
    b">a\nMKVLAAGWYDRN\n>a\nCCHHHHHHCE-C\n>b\nMKVLAAGWYDRN\nCCHHHHHHCEEC\n",
    b"#4\t1\n>ss_pred\nCCCC\n>q\nMKVW\n>h\n-RggIW\n\0>r\nMK\n",
    b"# STOCKHOLM 1.0\nq MK.\nh -Rg\n\nq .VW\nh gIW\n//\n",
    b">1ABC:A:sequence\nMKVL\nD\n>1ABC:A:secstr\n H  \nE\n>1ABC:A:disorder\nX---\n-\n",
    b"# PSIPRED VFORMAT\n\n   1 M C   0.9  0.0  0.1\n# PSIPRED HFORMAT\nConf: 9\nPred: C\n  AA: M\n",
    b"==== Secondary Structure\n    2 TOTAL NUMBER OF RESIDUES\n  #  RESIDUE AA AUTHCHAIN
    1    1 A M  H                      \n    2        !   \n    3    5 A a  E                      \n",
    b"data_x\n_a.b\n;text\n;\n_entity_poly_seq.entity_id 1 _entity_poly_seq.num 1 _entity_poly_seq.mon_id ALA
loop_ _atom_site.label_atom_id _atom_site.label_comp_id _atom_site.label_seq_id _atom_site.label_entity_id
_atom_site.Cartn_x _atom_site.Cartn_y _atom_site.Cartn_z
N ALA 1 1 0 0 0\n'CA' ALA 1 1 1 0 0\nC ALA 1 1 2 0 0\nO ALA 1 1 2 1 0\nCA GLY 3 1 9 0 0\n",
];

const TOKENS: [&[u8]; 16] = [
    b"\n",
    b" ",
    b"\0",
    b">",
    b"-",
    b"?",
    b"'",
    b"\n;",
    b"\nloop_\n",
    b"\nTER\n",
    b"\n//\n",
    b"0",
    b"nan",
    b"-2147483648",
    b"9223372036854775807",
    b"\xc3\xa9",
];

fn damage(bytes: &mut Vec<u8>, random: &mut Random) {
    let start = random.below(bytes.len() + 1);
    let span = 1 << random.below(9);
    let end = bytes.len().min(start + random.below(span + 1));
    match random.below(6) {
        0 => bytes.truncate(start),
        1 => drop(bytes.drain(start..end)),
        2 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
        3 => drop(bytes.splice(start..end, TOKENS[random.below(TOKENS.len())].to_vec())),
        // These two keep fixed columns in place.
        4 => bytes[start..end]
            .iter_mut()
            .zip(TOKENS[random.below(TOKENS.len())])
            .for_each(|(old, new)| *old = *new),
        _ => bytes[start..end]
            .iter_mut()
            .take(1)
            .for_each(|byte| *byte = random.below(256) as u8),
    }
}

/// Whether the bytes were accepted.
fn read(bytes: &[u8]) -> bool {
    let open = || Lines::new("1abc", bytes);
    let selection = open().and_then(Selection::parse).ok();
    let Ok(format) = open().and_then(|mut lines| Format::detect(&mut lines)) else {
        return false;
    };
    let mut needs_tool = false;
    let accepted = input::read(format, open().unwrap(), Need::Corpus, false, &mut |entry| {
        needs_tool |= matches!(entry, input::Entry::Alignment(_))
    });
    if !needs_tool
        && let Ok(parts) =
            Gatherer::default().source(format, open().unwrap(), &mut Report::default())
    {
        build::pair(parts, selection.as_ref(), &mut Report::default());
    }
    drop(Queries::from_bytes("f", bytes, Need::Sequences, u64::MAX, &()).map(Iterator::count));
    accepted.is_ok()
}

#[test]
fn damaged_files_cause_no_panic() {
    let rounds: u64 = env::var("PSRSM_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    assert!(SEEDS.iter().all(|seed| read(seed)));
    let mut seeds = SEEDS.map(Vec::from).to_vec();
    for entry in env::var_os("PSRSM_FUZZ_SEEDS")
        .iter()
        .flat_map(walkdir::WalkDir::new)
    {
        seeds.extend(
            fs::read(entry.unwrap().path())
                .ok()
                .filter(|bytes| bytes.len() < 150_000),
        );
    }
    let mut accepted = 0;
    for round in 0..rounds {
        let mut random = Random::new(round, b"fuzz");
        let mut bytes = seeds[random.below(seeds.len())].clone();
        (0..random.below(4) + 1).for_each(|_| damage(&mut bytes, &mut random));
        accepted += u64::from(
            panic::catch_unwind(|| read(&bytes)).unwrap_or_else(|_| panic!("in round {round}")),
        );
    }
    // Damage that no reader accepts would test only their first lines.
    assert!(accepted > rounds / 10, "{accepted} of {rounds}");
}
