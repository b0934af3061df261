//! Classes from strings, from files of them, and beside a prediction.

use super::{model, model_without_all_alpha};
use crate::harness::Sandbox;
use crate::models::{self, words};

const HELICES: &str = "CCHHHHHHHHHHHHHHCCCHHHHHHHHHHHHHHHCCCCHHHHHHHHHHHHHCCCHHHHHHHHHHCC";
const STRANDS: &str = "CEEEEECCCCEEEEEECCCCCEEEEECCCCCEEEEEECCCCEEEEECCCCCCEEEEECCCEEEEEC";

fn sandbox(sandbox: Sandbox) -> Sandbox {
    sandbox.write("class", model());
    sandbox
}

fn stdout(sandbox: &Sandbox, command: &str) -> String {
    sandbox.run(&words(command)).succeeds().stdout.clone()
}

#[test]
fn every_way_to_give_a_string_has_the_same_answer() {
    let sandbox = sandbox(Sandbox::new());
    let dssp = STRANDS.replace("CCCC", "-TTS").replace('C', "-");
    let typed = format!("class predict -m class --ss {HELICES} --ss {dssp} --ss CCCCCCCC");
    let expected = "id\tclass\nss1\tall-alpha\nss2\tall-beta\nss3\tnone\n";
    assert_eq!(stdout(&sandbox, &typed), expected);
    for text in [
        format!(">ss1\n{HELICES}\n>ss2 a sheet\n{STRANDS}\n>ss3\nCCC\n"),
        format!("Name,SS\nss1,{HELICES}\nss2,'{dssp}\nss3,C\n"),
        format!("{HELICES}\r\n{}\r\nC", STRANDS.to_lowercase()),
    ] {
        let outcome = sandbox.run_with_stdin(&words("class predict -m class -"), text);
        assert_eq!(outcome.succeeds().stdout.replace("line", "ss"), expected);
    }
}

#[test]
fn a_model_of_two_classes_names_the_right_one() {
    let sandbox = Sandbox::new();
    sandbox.write("class", model_without_all_alpha());
    let text = stdout(&sandbox, &format!("class predict -m class --ss {STRANDS}"));
    assert_eq!(text, "id\tclass\nss1\tall-beta\n");
}

#[test]
fn saved_predictions_and_a_secondary_structure_model_agree() {
    let sandbox = sandbox(models::sandbox());
    let direct = stdout(
        &sandbox,
        "class predict -m class --ss-model model test.gz --json",
    );
    let beside = "predict -m model --class-model class test.gz";
    for format in ["ss2", "horiz", "fasta"] {
        stdout(&sandbox, &format!("{beside} -o saved.{format}"));
        assert_eq!(
            stdout(
                &sandbox,
                &format!("class predict -m class saved.{format} --json")
            ),
            direct
        );
    }
    stdout(
        &sandbox,
        "predict -m model test.gz --format ss2 --out-dir folder",
    );
    sandbox.write("folder/notes.txt", "not a prediction");
    let sorted = |command| {
        let mut rows = Vec::from_iter(stdout(&sandbox, command).lines().map(String::from));
        rows.sort();
        rows
    };
    assert_eq!(
        sorted("class predict -m class folder"),
        sorted("class predict -m class saved.ss2")
    );

    let direct: serde_json::Value = serde_json::from_str(&direct).unwrap();
    let [id, class] = ["id", "class"].map(|key| direct["chains"][0][key].as_str().unwrap());
    for (format, mark) in [
        (
            "horiz",
            format!("# PSIPRED HFORMAT class={class} (psrsm) {id}\n"),
        ),
        (
            "ss2",
            format!("# PSIPRED VFORMAT class={class} (psrsm) {id}\n"),
        ),
        ("fasta", format!(">{id} class={class}\n")),
        ("tsv", format!("\tp_c\tclass\n{id}\t1\t")),
        ("tsv", format!("\t{class}\n{id}\t2\t")),
        ("json", format!("\"class\":\"{class}\"")),
        ("svg", format!(">{class}</tspan>")),
    ] {
        let text = stdout(&sandbox, &format!("{beside} --format {format}"));
        assert!(text.contains(&mark), "{format} lacks {mark}");
    }
}

#[test]
fn wrong_inputs_and_models_are_explained() {
    let sandbox = sandbox(models::sandbox());
    sandbox.write("sequence.fasta", ">x\nMQIFVKTLTG\n");
    sandbox.write("cut", &model()[..model().len() - 1]);
    for (arguments, cause) in [
        (
            "-m class sequence.fasta",
            "chain x: holds no secondary structure; give --ss-model",
        ),
        ("-m class query.pssm", "give --ss-model"),
        ("-m class --ss HHZ", "label 3 is 'Z'"),
        (
            "-m model --ss HHC",
            "not a psrsm class model, but another kind",
        ),
        (
            "-m class --ss-model class query.pssm",
            "another kind of model",
        ),
        ("-m cut --ss HHC", "truncated"),
        ("-m class --ss HHC -o class", "class is an input"),
    ] {
        sandbox
            .run(&words(&format!("class predict {arguments}")))
            .fails_with(cause);
    }
}
