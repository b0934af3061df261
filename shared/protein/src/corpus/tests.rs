use base::output::{Gate, Kind, Output};
use ndarray::Array2;

use super::*;
use crate::text::Lines;
use crate::{Chain, Result};

fn parse(text: &str) -> Result<Vec<Chain>> {
    Reader::new(Lines::new("c.jsonl", text.as_bytes())?).collect()
}

fn output(path: &std::path::Path) -> Output {
    let kind = Kind {
        name: "a corpus",
        extensions: &["jsonl"],
        is_stream: true,
        begins: |_| false,
        could_be_users: |_| false,
        is_never_input: |_| false,
    };
    Gate::default().allow(path, &kind).unwrap()
}

fn with_row(row: &str) -> String {
    format!(
        r#"{{"pssm":[[{}{row}]],"id":"x","seq":"A"}}"#,
        "0,".repeat(19)
    )
}

#[test]
fn a_corpus_of_many_batches_survives_writing_and_reading() {
    let chain = |index: usize| {
        let pssm = Array2::from_shape_fn((300, 20), |(row, column)| {
            let own = column == [0, 4, 3][row % 3];
            ((index * row + column) % 11) as i8 - if own { 0 } else { 10 }
        });
        let chain = Chain::new(format!("\"{index}\" é"), "ACD".repeat(100)).unwrap();
        chain
            .with_labels("G?E".repeat(100))
            .unwrap()
            .with_pssm(pssm)
            .unwrap()
    };
    let mut chains: Vec<Chain> = (0..100).map(chain).collect();
    chains.push(Chain::new("bare", "m").unwrap());
    let folder = tempfile::tempdir().unwrap();
    for name in ["c.jsonl", "c.jsonl.gz"] {
        let path = folder.path().join(name);
        write(&output(&path), chains.clone()).unwrap();
        assert_eq!(read(&path).unwrap(), chains);
    }
    let serialised: String = chains
        .iter()
        .map(|chain| serde_json::to_string(chain).unwrap() + "\n")
        .collect();
    assert!(std::fs::read_to_string(folder.path().join("c.jsonl")).unwrap() == serialised);
}

#[test]
fn whole_floats_and_nulls_are_read() {
    assert_eq!(
        parse(&with_row("-3.0")).unwrap()[0].pssm().unwrap()[[0, 19]],
        -3
    );
    let chains = parse(r#"{"id":"a","seq":"ac","ss":null}"#).unwrap();
    assert_eq!(chains, [Chain::new("a", "AC").unwrap()]);
}

#[test]
fn other_keys_are_written_as_they_were_read() {
    let others = r#""resolved":"10","z":1.50,"a\"":{"b": [1e400, null]}}"#;
    let line = format!("{{\"id\":\"a\",\"seq\":\"AC\",{others}\n");
    let (chain, mut written) = (&parse(&line).unwrap()[0], Vec::new());
    write_record(&mut written, chain).unwrap();
    assert_eq!(String::from_utf8(written).unwrap(), line);
    assert_eq!(serde_json::to_string(chain).unwrap(), line.trim_end());
    assert_eq!(chain.resolved(), Some(&[true, false][..]));
    let foreign = parse(r#"{"id":"a","seq":"AC","resolved":"no"}"#).unwrap();
    assert_eq!(foreign[0].resolved(), None);
}

#[test]
fn a_pool_drops_a_chain_only_if_both_id_and_sequence_repeat() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a", "b"].map(|name| folder.path().join(name));
    let chains = [("x", "MK"), ("y", "MK"), ("x", "mk"), ("x", "MW")];
    let chains = chains.map(|(id, seq)| Chain::new(id, seq).unwrap());
    write(&output(&paths[0]), chains[..2].to_vec()).unwrap();
    write(&output(&paths[1]), chains[2..].to_vec()).unwrap();
    let mut pool = Pool::new(&paths);
    for index in [0, 1, 3] {
        assert_eq!(pool.next().unwrap().unwrap(), chains[index]);
    }
    let error = pool.locate(crate::Error::new("odd")).to_string();
    assert!(error.ends_with("b, line 2: odd"), "{error}");
    assert_eq!(pool.next(), None);
}

#[test]
fn errors_name_file_line_chain_and_cause() {
    for (record, expected) in [
        (
            r#"{"id":"x","seq":"AC","ss":"H"}"#,
            ", chain x: 1 labels for 2 residues",
        ),
        (r#"{"id":"x","seq":"A-"}"#, ", chain x: residue 2 is '-'"),
        (r#"{"id":"x","seq":""}"#, ", chain x: the sequence is empty"),
        (r#"{"id":"x"}"#, ", chain x: missing field `seq`"),
        (
            r#"{"id":"x","seq":"A","pssm":[]}"#,
            ", chain x: 0 PSSM rows for 1 residues",
        ),
        (
            r#"{"id":"x","seq":"A","version":2}"#,
            ": the record has format version 2",
        ),
        (r#"{"id":"x","seq":"A"#, ": the record is cut short"),
        (">x", ": a corpus has one JSON object per line"),
        (&with_row("1,2"), ", chain x: PSSM row 1 has 21 scores"),
        (
            &with_row("0.5"),
            ", chain x: invalid value: floating point `0.5`",
        ),
        (&with_row("300"), ", chain x: invalid value: integer `300`"),
    ] {
        let error = parse(&format!("{}\n\n{record}\n", with_row("0")))
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with(&format!("c.jsonl, line 3{expected}")),
            "{error}"
        );
    }
    assert_eq!(
        parse("\n").unwrap_err().to_string(),
        "c.jsonl: holds no chains"
    );
}
