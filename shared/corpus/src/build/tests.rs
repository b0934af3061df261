use protein::input::Format;
use protein::text::Lines;

use super::*;

fn pssm(seq: &str) -> String {
    let row = |(index, residue)| format!("{} {residue}{}\n", index + 1, " 1".repeat(20));
    "A R N D C Q E G H I L K M F P S T W Y V\n".to_owned()
        + &seq.chars().enumerate().map(row).collect::<String>()
}

/// Each chain as `id sequence labels profile`, then each remark.
fn paired(files: &[(&str, &str)], list: Option<&str>) -> Vec<String> {
    let selection =
        list.map(|list| Selection::parse(Lines::new("list", list.as_bytes()).unwrap()).unwrap());
    let gatherer = Gatherer {
        selection: selection.as_ref(),
        ..Gatherer::default()
    };
    let parts = files.iter().flat_map(|(name, text)| {
        let mut lines = Lines::new(name, text.as_bytes()).unwrap();
        gatherer
            .source(
                Format::detect(&mut lines).unwrap(),
                lines,
                &mut Report::default(),
            )
            .unwrap()
    });
    let mut report = Report::default();
    let chains = pair(parts.collect(), selection.as_ref(), &mut report);
    let chains = chains.iter().map(|chain| {
        let labels = chain.labels().map_or("-", |labels| labels.as_str());
        format!(
            "{} {} {labels} {}",
            chain.id(),
            chain.seq(),
            if chain.pssm().is_some() { "pssm" } else { "-" }
        )
    });
    let caveats = report
        .caveats
        .iter()
        .map(|caveat| format!("caveat {caveat}"));
    chains
        .chain(caveats)
        .chain(
            report
                .skipped_chains
                .iter()
                .map(|reason| format!("skip {reason}")),
        )
        .collect()
}

#[test]
fn parts_pair_by_any_spelling_of_an_id_or_by_file_name() {
    let files = [
        ("all.ss3", ">1ABC:A\nCHC\n>P1\nEE"),
        ("1abcA.pssm", &pssm("MKV")),
        ("x.fasta", ">P1 a protein\nWY"),
        ("x.pssm", &pssm("WY")),
        ("alone.pssm", &pssm("AD")),
    ];
    assert_eq!(
        paired(&files, None),
        ["1abcA MKV CHC pssm", "x WY EE pssm", "alone AD - pssm"]
    );
}

#[test]
fn a_name_that_many_files_share_pairs_nothing() {
    let headers = [
        ("a.fa", ">query\nMK"),
        ("a.ss", ">query\nHH"),
        ("b.fa", ">query\nWY"),
        ("b.ss", ">query\nEE"),
    ];
    assert_eq!(paired(&headers, None), ["a MK HH -", "b WY EE -"]);
    let names = [("a/seq.fa", ">a\nMK"), ("b/seq.fa", ">b\nWY")];
    assert_eq!(paired(&names, None), ["a MK - -", "b WY - -"]);
}

#[test]
fn a_profile_of_another_sequence_is_never_paired_silently() {
    let labels = ("l.jsonl", r#"{"id":"a","seq":"MKVXWY","ss":"HHH?EE"}"#);
    let with = |seq| paired(&[labels, ("a.pssm", &pssm(seq))], None);
    assert_eq!(
        with("MKAAWY"),
        ["skip l.jsonl, chain a: the sequence differs from that in a.pssm (residue 3 is V, not A)"]
    );
    assert!(with("MKVAW")[0].starts_with("skip"));
    for (seq, chain, caveat) in [
        ("MKVAWY", "a MKVAWY HHH?EE pssm", "only at an X"),
        ("GMKVAAWY", "a GMKVAAWY ?HHH??EE pssm", "labels are moved"),
        ("MKVWY", "a MKVWY HHHEE pssm", "across 1 chain break"),
    ] {
        let outcome = with(seq);
        assert_eq!(outcome[0], chain);
        assert!(outcome[1].contains(caveat), "{outcome:?}");
    }
}

#[test]
fn parts_that_contradict_each_other_are_skipped_with_the_reason() {
    let fasta = ("a.fa", ">a\nMK");
    for (files, reason) in [
        (
            &[fasta, ("a.ss", ">a\nHHH")][..],
            "3 labels for the 2 residues in a.fa",
        ),
        (
            &[fasta, ("a.ss", ">a\nHH"), ("a.ss8", ">a\nGE")],
            "contradict those in a.ss, first at residue 2",
        ),
        (&[fasta, ("a.pssm", &pssm("MR"))], "residue 2 is K, not R"),
        (
            &[("1/a.pssm", &pssm("MK")), ("2/a.pssm", &pssm("MR"))],
            "a different profile",
        ),
        (&[("a.ss", ">a\nHH")], "no sequence"),
    ] {
        let outcome = paired(files, None);
        assert!(
            outcome.len() == 1 && outcome[0].starts_with("skip") && outcome[0].contains(reason),
            "{outcome:?}"
        );
    }
}

#[test]
fn selected_chains_take_the_profile_of_an_identical_sequence() {
    let files = [
        ("s.fa", ">1abc_A\nMK\n>1abc_B\nMK\n>1abc_C\nWY"),
        ("s.ss", ">1abc_A\nHH\n>1abc_B\nHC\n>1abc_C\nEE"),
        ("P1.pssm", &pssm("MK")),
    ];
    assert_eq!(
        paired(&files, None),
        ["1abc_A MK HH pssm", "1abc_B MK HC pssm", "1abc_C WY EE -"]
    );
    let missing = "skip list, line 2, chain 9XYZA: selected, but in no input";
    assert_eq!(
        paired(&files, Some("1ABCB\n9XYZA")),
        ["1abc_B MK HC pssm", missing]
    );
}
