//! Tables as people save them, and tables that cannot be trained on.

use super::{example_rows, example_table, model, search, train};
use crate::harness::Sandbox;

#[test]
fn the_way_a_table_is_saved_does_not_change_the_model() {
    let rows = |format: &dyn Fn(&str, &str, &str) -> String| -> String {
        let rows = example_rows().into_iter().rev();
        rows.map(|[id, class, states]| format(&id, &class, &states))
            .collect()
    };
    let letter = |class: &str| class.parse::<protein::Class>().unwrap() as usize;
    let excel = "\u{feff}Classes, DSSP;;;\r\n;;;\r\nSS;Note;Structural Class;\r\n".to_owned()
        + &rows(&|_, class, states| format!("{states};\"two;\nlines\";{class} ;\r\n;;;\r\n"));
    let scop = "sid,sccs,dssp\r".to_owned()
        + &rows(&|id, class, states| {
            let dssp = states
                .replace("CH", " G")
                .replace("CC", "T ")
                .replace('C', " ");
            format!(
                "{id},{}.1.1.1,{dssp}\r",
                ["a", "b", "c", "d"][letter(class)]
            )
        });
    let typed = "id   class   ss\n".to_owned()
        + &rows(&|id, class, states| {
            let states = states.to_lowercase().replace('c', "-");
            format!(
                "{id}   {}  {states}\n",
                ["α", "β", "α/β", "α+β"][letter(class)]
            )
        });
    let utf16 = format!("\u{feff}{}", example_table());
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (index, table) in [excel.into(), scop.into(), typed.into(), utf16]
        .iter()
        .enumerate()
    {
        assert!(train("", table) == model(), "table {index}");
    }
}

#[test]
fn a_bad_table_is_refused_with_its_line_and_cause() {
    let sandbox = Sandbox::new();
    for (rows, cause) in [
        (
            "\nx,membrane,HHC",
            "table, line 3, chain x: class \"membrane\" is not all-alpha",
        ),
        ("x,g,HHC", "outside SCOP's classes a to d"),
        ("x,,HHC", "the class is missing"),
        ("x,a", "line 2, chain x: the string of states is empty"),
        ("x,a,MKV", "label 1 is 'M'"),
        ("x,a,H???", "only 1 of 4 residues have a state"),
        ("x,a,HHC,EE", "line 2: the row has more cells"),
        (
            "x,a,HHC\n\n\nx,b,HHC",
            "line 5, chain x: it is on line 2 already",
        ),
        ("", "the table has no chains"),
        ("x,a,HHC", "every chain is all-alpha"),
        (
            "x,a,H\ny,a,HC\nz,a,C\nv,b,E\nw,b,EC",
            "3 chains or more to be cross-validated, and all-beta has 2",
        ),
    ] {
        search(&sandbox, "train -o class", format!("id,class,ss\n{rows}")).fails_with(cause);
    }
    for (table, cause) in [
        (
            "id,class,seq\nx,a,MKV",
            "no header with a column named \"ss\"",
        ),
        ("id,ss\nx,HHC", "line 1: no column is named \"class\""),
        ("class,ss,SS\na,H,E", "two columns are named \"ss\""),
        ("PK\x03\x04", "save it as CSV"),
    ] {
        search(&sandbox, "cv", table).fails_with(cause);
    }
    assert!(!sandbox.path("class").exists());
}

#[test]
fn three_chains_of_each_of_two_classes_are_enough() {
    let table = "class,ss\na,HHHC\na,HHHC\na,HHHC\nb,EEEC\nb,EEEC\nb,EEEC";
    let outcome = search(&Sandbox::new(), "cv --json", table);
    let cv = outcome.logs("no chain is alpha/beta").json();
    assert_eq!(cv["settings"]["folds"], 6);
    assert_eq!(cv["unweighted"], 100.0);
    assert_eq!(cv["scores"]["unweighted"]["mcc"], 1.0);
}
