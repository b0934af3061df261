//! Sequences as people have them, read for a sequence-only model.

use crate::input::{Entry, Format, Need, read};
use crate::text::Lines;

const UBQ: &str = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG";

/// Each chain as `id=sequence` with `U` for ubiquitin, and each warning.
fn outcome(name: &str, text: &str) -> (String, String) {
    let mut lines = Lines::new(name, text.as_bytes()).unwrap();
    let (mut chains, mut warnings) = (Vec::new(), String::new());
    let format = Format::detect(&mut lines).unwrap_or_else(|error| panic!("{text}: {error}"));
    let mut emit = |entry| match entry {
        Entry::Chain { chain, .. } => {
            chains.push(format!("{}={}", chain.id(), chain.seq().replace(UBQ, "U")))
        }
        Entry::Caveat(caveat) => warnings += &format!("{caveat}\n"),
        Entry::Unusable { reason, .. } => warnings += &format!("skipped {reason}\n"),
        Entry::Labels { id, .. } => warnings += &format!("labels {id}\n"),
        other => panic!("{other:?}"),
    };
    read(format, lines, Need::Sequences, false, &mut emit).unwrap();
    (chains.join(" "), warnings)
}

/// An empty `warning` means that there must be none.
#[track_caller]
fn reads(text: &str, chains: &str, warning: &str) {
    let (found, warnings) = outcome("f", text);
    assert_eq!(found, chains, "{text}\n{warnings}");
    let as_expected = warnings.contains(warning) && warnings.is_empty() == warning.is_empty();
    assert!(as_expected, "{text}\n{warnings}");
}

/// Lines of 60 in blocks of `width`, each dressed by its first and last positions.
fn laid_out(seq: &str, width: usize, dress: fn(usize, &str, usize) -> String) -> String {
    let lines = seq.as_bytes().chunks(60).enumerate().map(|(index, line)| {
        let blocks = Vec::from_iter(line.chunks(width)).join(&b' ');
        let before = 60 * index;
        dress(
            before + 1,
            str::from_utf8(&blocks).unwrap(),
            before + line.len(),
        ) + "\n"
    });
    lines.collect()
}

fn genbank(seq: &str) -> String {
    laid_out(&seq.to_lowercase(), 10, |first, line, _| {
        format!("{first:9} {line}")
    })
}

#[test]
fn layout_changes_nothing_with_or_without_a_header() {
    let lower = UBQ.to_lowercase();
    for text in [
        UBQ.to_owned(),
        format!("{lower}*"),
        format!("{UBQ}.\n\n"),
        format!("1{}61{}", &UBQ[..60], &UBQ[60..]),
        genbank(UBQ),
        genbank(UBQ)
            .replace(' ', "\u{a0}")
            .replace('\n', "\u{200b}\n\n"),
        laid_out(UBQ, 60, |_, line, _| line.into()),
        laid_out(&lower, 10, |_, line, _| line.into()),
        laid_out(&lower, 5, |_, line, _| line.into()),
        laid_out(UBQ, 1, |_, line, _| line.into()),
        laid_out(UBQ, 10, |_, line, last| format!("     {line}   {last}")),
        laid_out(UBQ, 10, |first, line, _| {
            format!("\n{:10}\n{line}", first + 9)
        }),
        String::from_iter(
            (0..8).map(|n| format!("{}0\n{}\n", n + 1, &UBQ[10 * n..76.min(10 * n + 10)])),
        ),
    ] {
        reads(&text, "f=U", "");
        reads(
            &format!("my proteins\n; note\n>\u{a0}a\u{a0}b\n{text}"),
            "a=U",
            "",
        );
    }
    for header in ["", ">f\n"] {
        reads(&format!("{header}ORIGIN\n{}//\n", genbank(UBQ)), "f=U", "");
    }
    let selenoprotein = format!("{}GCUG", &UBQ[..60]);
    let two = genbank(&selenoprotein) + &genbank(UBQ);
    reads(&two, &format!("f_1={selenoprotein} f_2=U"), "2 of 2");
    reads(
        &format!(">a\n{UBQ}>b\n{UBQ}\n\u{feff}>c\nW"),
        "a=U b=U c=W",
        "",
    );
}

#[test]
fn titles_and_blank_lines_part_bare_sequences() {
    for (title, id) in [
        ("Ubiquitin K48R", "Ubiquitin_K48R"),
        ("ubiquitin\n", "ubiquitin"),
        ("UBIQUITIN\n", "UBIQUITIN"),
        ("TRYPSIN", "TRYPSIN"),
        ("Sequence 1:", "Sequence_1"),
        ("MY HUMAN PROTEIN\nfrom the lab", "MY_HUMAN_PROTEIN"),
        ("P0CG48", "P0CG48"),
    ] {
        reads(&format!("{title}\n{UBQ}"), &format!("{id}=U"), "as a title");
    }
    reads(
        &format!("wt\n{UBQ}\nK48R\n{UBQ}"),
        "wt=U K48R=U",
        "as a title",
    );
    reads(
        &format!("{UBQ}\n\nSIINFEKL"),
        "f_1=U f_2=SIINFEKL",
        "2 of 2",
    );
    reads(&genbank(UBQ).repeat(2), "f_1=U f_2=U", "2 of 2");
    reads(
        &format!("{UBQ}\n\nthanks for your help"),
        "f_1=U",
        "skipped line 3",
    );
    for unclear in [
        format!("{UBQ}\n{UBQ}"),
        format!("{UBQ}\n{}", &UBQ[9..]),
        format!("WT {UBQ}"),
        "GILGFVFTL\nNLVPMVATV\nSIINFEKL".into(),
    ] {
        reads(&unclear, "", "cannot tell");
    }
}

#[test]
fn whole_database_records_give_their_proteins() {
    let ncbi = |name, size, seq| {
        format!(
            "LOCUS       {name}  {size}  linear\nVERSION     {name}.1\n  TITLE     On the\n            \
             ORIGIN of it\nORIGIN      \n{}//\n\n",
            genbank(seq)
        )
    };
    let text = ncbi("A", "76 aa", UBQ) + &ncbi("B", "6 bp", "gagaga") + &ncbi("C", "76 aa", UBQ);
    reads(&text, "A.1=U C.1=U", "chain B.1: this is DNA");
    reads(
        &text[..text.len() - 9],
        "A.1=U",
        "states 76 residues but holds 72",
    );

    let blocks = laid_out(UBQ, 10, |_, line, _| format!("     {line}"));
    let uniprot = format!(
        "ID   UBQ_HUMAN  Reviewed;  76 AA.\nAC   P1;\nSQ   SEQUENCE   76 AA;  8565 MW;\n{blocks}//\n"
    );
    let embl = "ID   X1; SV 1; linear; mRNA; 4 BP.\nSQ   Sequence 4 BP;\n     gaga   4\n//\n";
    reads(
        &format!("{embl}{uniprot}"),
        "UBQ_HUMAN=U",
        "chain X1: this is DNA",
    );

    let pir =
        format!(">P1;a\nubiquitin human\n{UBQ}*\nC;Species: x\n>DL;b\n\nGAGA*\n>P1;c\n{UBQ}*");
    reads(&pir, "a=U c=U", "chain b: this is DNA");
}

#[test]
fn what_is_changed_is_said() {
    for (text, chains, warning) in [
        (
            "MK-VW\n>b\nMK..W",
            "a=MKVW b=MKW",
            "line 1, chain a: 1 gap(s) removed",
        ),
        ("MK.VW*LL**", "a=MKXVWXLL", "2 stop mark(s) inside"),
        ("MKV:WY/DE", "a_1=MKV a_2=WY a_3=DE", "complex of 3"),
        ("MKV:CGCGAATTCGCG", "a_1=MKV", "chain a_2: this is DNA"),
        ("Met Gln Ile\nPro Pro", "a=MQIPP", "three-letter"),
        ("MET-GLN-ILE", "a=MQI", "three-letter"),
        ("MKVLAAGWYDRN WY DE", "a=MKVLAAGWYDRNWYDE", "unevenly"),
        ("MKVW\n\nDE", "a=MKVWDE", "unevenly"),
        ("WT\nMKVLAAGWYDRN", "a=WTMKVLAAGWYDRN", "unevenly"),
        ("MK\n>\nWY", "a=MK line3=WY", "has no id"),
        ("SOUP", "a=SOUP", "could be a word"),
        ("NNNNNNNNNNNN", "a=NNNNNNNNNNNN", "could be DNA"),
        ("MET GLN ILE MSE VAL LYS", "a=MQIMVK", "three-letter"),
        ("ACE ALA HIE UNK NME", "a=AHX", "three-letter"),
        ("H-Met-Gln-Ile-OH", "a=MQI", "end group"),
        ("H-DAEFRH-OH", "a=DAEFRH", "end group"),
        ("Ac-DAEFRH-amide", "a=DAEFRH", "end group"),
        ("DAEFRH-NH2", "a=DAEFRH", "end group"),
        ("AC-DAEFR-H", "a=ACDAEFRH", "2 gap(s)"),
        (&format!("{UBQ}\nWT\n{UBQ}"), "a=UWTU", "unevenly"),
        ("GATTACA", "a=GATTACA", "could be DNA"),
    ] {
        reads(&format!(">a\n{text}"), chains, warning);
    }
    reads(&format!("{UBQ}\n>b\nW"), "line1=U b=W", "has no id");
}

#[test]
fn a_record_that_is_no_protein_is_named_and_costs_no_other() {
    for (text, reason) in [
        ("*", "empty"),
        ("", "empty"),
        ("hello world this is not a protein", "words"),
        ("THIS IS A TEST", "words"),
        ("hello", "words"),
        (&format!("Trypsin\n{UBQ}"), "words"),
        (&format!("INSULIN\n{UBQ}"), "words"),
        (&format!("{UBQ}\nmutant\n{UBQ}"), "words"),
        (&format!("{UBQ}\nEND"), "words"),
        (&format!("{}\nhelicase", &UBQ[..60]), "words"),
        (&format!("{}ubiquitin", genbank(UBQ)), "words"),
        ("nan", "missing sequence"),
        ("NA", "missing sequence"),
        ("missing", "missing sequence"),
        ("H-Met-Aib-Ile-OH", "three-letter"),
        ("MET-SEP-ILE-LYS", "three-letter"),
        (&format!("ATGCAGATCTTCGTGAAGACC{}", "X".repeat(30)), "DNA"),
        ("MQ1FVKTLTGKT", "digit"),
        ("MQ?F", "'?' is not"),
        ("MQéF", "'é' is not"),
        (&"M:".repeat(201), "limit of 200"),
        ("CGCGAATTCGCG", "DNA"),
        ("aug gcg uua gcc", "DNA"),
        ("ATGGCRTTYGCCATGNNNGCGTTAGCC", "DNA"),
        ("ATG-GCGTTAGCC---ATG", "DNA"),
        (&"MKVW".repeat(300_000), "limit of 100000"),
    ] {
        let text = format!(">a\nMK\n>bad\n{text}\n>b\nWY");
        reads(&text, "a=MK b=WY", "skipped line 3, chain bad");
        reads(&text, "a=MK b=WY", reason);
    }
    reads(">1ABC_2|Chain B|DNA (5'-D(*AP*AP*A)-3')\nAAA", "", "DNA");
    reads(">D|dna\nATATATAT", "", "DNA");
    reads(">C|ccd\nSAH", "", "ligand");
    reads(">a\nCCHHHHHHHHCCCEEEEECCC", "", "labels a");
}

#[test]
fn peptides_of_few_letters_are_protein() {
    for seq in [
        "GAGAGA",
        &"GAGAGS".repeat(20),
        &"Q".repeat(40),
        &"A".repeat(40),
        &"NANP".repeat(10),
        "GSSGLEHHHHHH",
        "GSSGSSGLEHHHHHHHHHHHH",
        "CCHHHHHHCEEC",
        "SERVAL",
        "TAGCAGMGGG",
        "MKVBZUOJXW",
        "TCTGGADCTSCTGACTGCGNCPNA",
    ] {
        reads(
            &format!(">aa_x DNA binding\n{seq}"),
            &format!("aa_x={seq}"),
            "",
        );
    }
}

#[test]
fn a_search_gives_its_query_and_other_alignments_every_row() {
    let a3m = ">aa_dssp\n--VW\n>ss_other\nCCCC\n>q\nMKVW\n>h\nM-ggVW";
    reads(a3m, "q=MKVW", "alignment of 2");
    reads("#4\t1\n>101\nMKVW\n>h\nM-VW", "f=MKVW", "alignment of 2");
    reads(
        "# STOCKHOLM 1.0\nq MK.W\nh MRgW\n//",
        "q=MKW",
        "alignment of 2",
    );
    reads(
        "CLUSTAL O\n\na  MK-\nb  MRG\n   *:\n\na  W\nb  W",
        "a=MKW b=MRGW",
        "gap",
    );
    assert_eq!(outcome("f.a3m", ">q\nMKVW\n>h\nM-VW").0, "q=MKVW");
    assert_eq!(outcome("f.afa", ">q\nMKVW\n>h\nM-VW").0, "q=MKVW h=MVW");
}
