use super::*;
use crate::Labels;

mod sequences;

/// Each entry as a line of text.
fn entries(name: &str, text: &str) -> Result<Vec<String>> {
    entries_for(Need::Corpus, name, text)
}

fn entries_for(need: Need, name: &str, text: &str) -> Result<Vec<String>> {
    let mut lines = Lines::new(name, text.as_bytes())?;
    let mut shown = Vec::new();
    read(
        Format::detect(&mut lines)?,
        lines,
        need,
        false,
        &mut |entry| {
            shown.push(match entry {
                Entry::Chain { chain, .. } => {
                    format!(
                        "{} {} {}",
                        chain.id(),
                        chain.seq(),
                        chain.labels().map_or("-", Labels::as_str)
                    )
                }
                Entry::Labels { id, labels } => format!("{id} - {}", labels.as_str()),
                Entry::Alignment(alignment) => format!(
                    "{} with {} rows",
                    alignment.query.id(),
                    alignment.rows.len()
                ),
                Entry::Structure(_) => "structure".into(),
                Entry::Caveat(_) => "caveat".into(),
                Entry::Unusable { id, .. } => format!("{id} unusable"),
            });
        },
    )?;
    Ok(shown)
}

#[test]
fn ids_lose_extensions_but_keep_versions() {
    for (name, id) in [
        ("in/NP_1.2.fasta.pssm.gz", "NP_1.2"),
        ("1abc.A.pssm", "1abc.A"),
        ("example.Q", "example"),
        ("NP_1.2", "NP_1.2"),
        ("ab/pdb1abc.ent.gz", "1abc"),
    ] {
        assert_eq!(id_from_name(name), id);
    }
}

#[test]
fn fasta_shaped_files_are_told_apart() {
    for (name, text, expected) in [
        (
            "f.fa",
            ">a\nHHHHHHHHHHHHHH\n>b\nGGGSGGGSGGGSGGGS",
            &["a HHHHHHHHHHHHHH -", "b GGGSGGGSGGGSGGGS -"][..],
        ),
        (
            "f.fa",
            ">a\nCCHHHHHHCEEC\n>b\nHH",
            &["a - CCHHHHHHCEEC", "b - HH"],
        ),
        ("f.fa", ">a\nGCCSHPECSTHC", &["a GCCSHPECSTHC -"]),
        ("f.ss3", ">a\nCHC", &["a - CHC"]),
        (
            "f.fa",
            ">a\nMKVLAAGWYDRN\nCCHHHHHHCEEC",
            &["a MKVLAAGWYDRN CCHHHHHHCEEC"],
        ),
        ("f.fa", ">a\nMKVW\n>b\nM-VW", &["caveat", "f with 1 rows"]),
        ("f.a3m", ">101\nMKVW", &["f with 0 rows"]),
        (
            "stdin",
            ">ss_pred\nCCCC\n>a\nMKVW",
            &["caveat", "a with 0 rows"],
        ),
        (
            "f.fa",
            ">a\nMKVW\n>b\nM-VWY",
            &["a MKVW -", "caveat", "b MVWY -"],
        ),
        (
            "f.fa",
            ">a\nMKVW\n>a_consensus\nMKVW",
            &["a MKVW -", "a_consensus MKVW -"],
        ),
        ("f.fa", ">tag\nGSSGLEHHHHHH", &["tag GSSGLEHHHHHH -"]),
        (
            "f.fa",
            ">a\nMKVLAAGWYDRN\n>a\nCCHHHHHHCEEC",
            &["a MKVLAAGWYDRN -", "a - CCHHHHHHCEEC"],
        ),
        (
            "f.aln",
            "CLUSTAL W\n\na MK- 2\nb MRG 3\n  *: \n\na W\nb W\n",
            &["f with 1 rows"],
        ),
    ] {
        assert_eq!(entries(name, text).unwrap(), expected, "{text}");
    }
}

#[test]
fn a_dash_is_coil_unless_the_file_has_a_letter_for_coil() {
    assert_eq!(entries("f.ss", ">a\n--HHE-").unwrap(), ["a - CCHHEC"]);
    assert_eq!(
        entries("f.ss", ">a\n--HHE-\n>b\n-C").unwrap(),
        ["a - ??HHE?", "b - ?C"]
    );
}

#[test]
fn rcsb_labels_survive_the_loss_of_trailing_blanks() {
    let text = ">1ABC:A:sequence\nMKVL\nAGWY\nD\n>1ABC:A:secstr\n H  \n    \nE\n>1ABC:A:disorder\nX---\n----\n-\n\
                >1ABC:B:sequence\nACGU\n>1ABC:B:secstr\n    \n>1ABC:B:disorder\n----\n";
    let trimmed: String = text
        .lines()
        .map(|line| line.trim_end().to_owned() + "\n")
        .collect();
    for text in [text, &trimmed] {
        assert_eq!(entries("f", text).unwrap(), ["1ABC_A MKVLAGWYD ?HCCCCCCE"]);
    }
    assert_eq!(
        entries("f", ">1ABC:A:sequence\nMK\n>1ABC:A:secstr\n H").unwrap(),
        ["1ABC_A MK CH", "caveat"]
    );
    let cut = format!("{text}>1ABC:C:sequence\nMK\n>1ABC:C:secstr\n H");
    assert_eq!(entries("f", &cut).unwrap()[1..], ["1ABC_C MK -", "caveat"]);
    let error = entries("f", ">1ABC:A:sequence\nMK\n>1ABC:B:sequence\nMK\n")
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("f, line 1, chain 1ABC_A: expected its :secstr"),
        "{error}"
    );
}

#[test]
fn what_only_looks_like_protein_fasta_is_refused() {
    for (text, cause) in [
        ("#2,2\t1,1\n>101\t102\nMKVW", "complex"),
        ("@read\nACGT\n+\n>III", "FASTQ"),
        ("hello world", "not a format"),
        ("1\tA\tP\tE\n2\tA\tN\tE", "not a format"),
        (
            "Some notes on it\nand more of them\nMKVLAAGWYDRN\nthe end",
            "not a format",
        ),
        ("1UBIA\n2ABCB", "not a format"),
        ("id,text\na,MKVLAAGWYDRNMKVLAAGWYDRN", "not a format"),
    ] {
        assert!(
            entries("f", text).unwrap_err().to_string().contains(cause),
            "{cause}"
        );
    }
}
