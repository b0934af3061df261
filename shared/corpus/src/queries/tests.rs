use super::*;

/// The ids, and then the warnings.
fn read(text: &str, need: Need) -> Result<Vec<String>> {
    let mut queries = Queries::from_bytes("f", text.as_bytes(), need, u64::MAX, &())?;
    let ids = queries.by_ref().map(|chain| Ok(chain?.id().to_owned()));
    Ok([ids.collect::<Result<_>>()?, queries.take_warnings()].concat())
}

fn error(text: &str, need: Need) -> String {
    read(text, need).unwrap_err().to_string()
}

#[test]
fn bytes_are_content_and_never_a_path() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/1UBI_A.pssm");
    assert!(Queries::from_bytes(path, path.as_bytes(), Need::Profiles, 1000, &()).is_err());
    let bytes = std::fs::read(path).unwrap();
    let mut queries =
        Queries::from_bytes("../a.pssm", &bytes, Need::Profiles, 1 << 20, &()).unwrap();
    assert_eq!(queries.next().unwrap().unwrap().id(), "a");
    assert!(Queries::from_bytes("a", &bytes, Need::Profiles, 1000, &()).is_err());
}

#[test]
fn too_many_records_or_alignments_are_refused_before_any_work() {
    for record in [">a\nM\n", "{\"id\":\"a\",\"seq\":\"\"}\n"] {
        let records = record.repeat(MAX_RECORDS + 1);
        assert!(error(&records, Need::Sequences).contains("limit of 100000 records"));
    }
    let complexes = format!(">a\n{}\n", "M:".repeat(200)).repeat(501);
    assert!(error(&complexes, Need::Sequences).contains("limit of 100000 chains"));
    let alignments = "# STOCKHOLM 1.0\na MK\n//\n".repeat(MAX_ALIGNMENTS + 1);
    assert!(error(&alignments, Need::Profiles).contains("limit of 16 alignments"));
}

#[test]
fn records_that_share_an_id_get_ids_of_their_own() {
    let found = read(">a\nMK\n>a#3\nMK\n>a\nMK\n>a\nWY\n", Need::Sequences).unwrap();
    assert_eq!(found[..4], ["a", "a#3", "a#2", "a#3#2"]);
    assert!(found[4].ends_with("this one is called a#2"));
}

#[test]
fn a_corpus_loses_only_its_bad_records_unless_it_is_damaged() {
    let record = |(id, seq)| format!("{{\"id\":\"{id}\",\"seq\":\"{seq}\"}}\n");
    let text = [
        ("dna", "CGCGAATTCGCG"),
        ("a", "MK"),
        ("none", ""),
        ("b", "WY"),
    ]
    .map(record)
    .concat();
    let found = read(&text, Need::Sequences).unwrap();
    assert_eq!(found[..2], ["a", "b"]);
    assert!(found[2].starts_with("skipped f, line 1, chain dna: this is DNA"));
    assert!(found[3].starts_with("skipped f, line 3, chain none"));
    assert!(error(&text, Need::Profiles).starts_with("none of the 4 records"));
    assert!(error(&(text + "{"), Need::Sequences).starts_with("f, line 5"));
}

#[test]
fn a_chain_too_long_for_a_server_costs_no_other() {
    let record = |(id, seq)| format!("{{\"id\":\"{id}\",\"seq\":\"{seq}\"}}\n");
    let corpus = [("a", "MKW"), ("b", "MK"), ("c", "MKW")]
        .map(record)
        .concat();
    for text in [">a\nMKW\n>b\nMK\n>c\nMKW\n", &corpus] {
        let open =
            || Queries::from_bytes("f", text.as_bytes(), Need::Sequences, u64::MAX, &()).unwrap();
        let mut queries = open().up_to(2).unwrap();
        assert_eq!(queries.next().unwrap().unwrap().id(), "b");
        assert!(queries.next().is_none() && queries.skipped() == 2);
        assert!(queries.take_warnings()[0].contains("chain a: has 3 residues"));
        assert!(open().up_to(1).is_err());
    }
}

#[test]
fn files_that_share_a_header_are_said_to_lend_their_names() {
    let folder = tempfile::tempdir().unwrap();
    let inputs = ["a.fa", "b.fa"].map(|name| folder.path().join(name));
    std::fs::write(&inputs[0], ">P1\nMKW").unwrap();
    std::fs::write(&inputs[1], ">P1\nMKY").unwrap();
    let sources = Sources {
        inputs: &inputs,
        ..Sources::default()
    };
    let queries = Queries::open(
        &sources,
        Need::Sequences,
        None,
        &|_, _, _| (),
        &mut Report::default(),
    );
    let warning = &queries.unwrap().take_warnings()[1];
    assert!(warning.ends_with("chain P1: another file has this id too, so this one is called b"));
}
