//! An output never destroys what the user had, and holds what its name says.

mod signals;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use protein::text::Lines;

use crate::harness::{BINARY, Process, Sandbox, repository};
use crate::models::{self, words};

const SEARCH: &str = "table --generations 0 -C 8 --gamma 2";

/// [`models::sandbox`], with a class model, its table and a recipe.
fn sandbox() -> Sandbox {
    let sandbox = models::sandbox();
    sandbox.write("class", crate::class::model());
    fs::copy(repository("examples/classes.tsv"), sandbox.path("table")).unwrap();
    sandbox.write("r.toml", "members = 1\n");
    sandbox
}

fn run(sandbox: &Sandbox, command: &str) -> String {
    sandbox.run(&words(command)).succeeds().stdout.clone()
}

fn shell(sandbox: &Sandbox, script: &str) {
    let mut command = Command::new("sh");
    command.args(["-ec", script, BINARY, &repository("examples/test.jsonl.gz")]);
    Process::start(command.current_dir(sandbox.path("")))
        .wait()
        .succeeds();
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap().is_dir() {
            true => all.extend(files(&entry.path())),
            false => all.extend([(entry.path(), fs::read(entry.path()).unwrap_or_default())]),
        }
    }
    all
}

/// The command, with `test.gz` on stdin, fails and neither changes nor makes any file.
#[track_caller]
fn refuses(sandbox: &Sandbox, command: &str, message: &str) {
    let before = files(&sandbox.path(""));
    let stdin = File::open(sandbox.path("test.gz")).unwrap();
    let process = Process::start(sandbox.command(&words(command)).stdin(stdin));
    process.wait().fails_with(message);
    assert!(files(&sandbox.path("")) == before, "{command}");
}

#[test]
fn no_command_replaces_a_file_of_another_kind() {
    let sandbox = sandbox();
    run(&sandbox, "plan test.gz -t 1 --run-dir run");
    sandbox.write("corpus", sandbox.read("test.gz"));
    sandbox.write("notes", "Three years of work.\n");
    sandbox.write("proteins", ">a\nMKVLH\n");
    let commands = [
        ("train test.gz -o", "model"),
        ("assemble run -o", "model"),
        ("share class -o", "model"),
        ("tune test.gz -o", ""),
        ("access --advertise 127.0.0.1:1 -o", ""),
        ("corpus build query.pssm -o", "corpus"),
        ("corpus filter test.gz -o", "corpus"),
        ("corpus split test.gz --train new --test", "corpus"),
        ("predict -m class query.pssm -o", ""),
        ("evaluate -m class test.gz --report", ""),
        (&format!("class train {SEARCH} -o"), ""),
        (&format!("class cv {SEARCH} --report"), ""),
        ("class predict -m class --ss HHC -o", ""),
    ];
    for (command, own) in commands {
        for file in ["notes", "proteins", "corpus", "model", "run/plan"] {
            if file != own {
                let message = format!("{file} is not a");
                refuses(&sandbox, &format!("{command} {file}"), &message);
            }
        }
    }
    sandbox.write("mine.train", "Three years of work.\n");
    refuses(&sandbox, "export -m model -o mine", "mine.train is not a");
    // `train -o g/*.jsonl.gz`, with the model's name forgotten.
    sandbox.write("g/a.jsonl.gz", sandbox.read("test.gz"));
    refuses(&sandbox, "train -o g/a.jsonl.gz test.gz", "is not a model");
}

#[test]
fn every_command_replaces_an_empty_file_and_then_its_own_output() {
    let sandbox = sandbox();
    let predictions = ["horiz", "ss2", "fasta", "tsv", "json", "svg"]
        .map(|format| format!("predict -m model --class-model class test.gz -f {format} -o out"));
    let others = [
        "train test.gz -t 1 -o out",
        "share model -o out",
        "tune test.gz -t 1 -C 1 --gamma 0.1 --held-out 0.3 -o out",
        "access --advertise 127.0.0.1:1 -o out",
        "corpus build query.pssm -o out",
        "corpus filter test.gz -o out",
        "evaluate -m model test.gz --report out",
        &format!("class train {SEARCH} -o out"),
        &format!("class cv {SEARCH} --report out"),
        "class predict -m class --ss HHC -o out",
        "class predict -m class --ss HHC --json -o out",
    ];
    for command in predictions.iter().map(String::as_str).chain(others) {
        sandbox.write("out", "");
        run(&sandbox, command);
        assert!(!sandbox.read("out").is_empty(), "{command}");
        run(&sandbox, command);
    }
    for _ in 0..2 {
        run(&sandbox, "export -m model --test test.gz -o member");
        run(&sandbox, "corpus filter test.gz -o out.jsonl.gz");
        run(&sandbox, "predict -m model query.pssm -o out.ss2.gz");
    }
}

#[test]
fn a_fasta_file_is_replaced_only_as_psrsm_left_it() {
    let sandbox = sandbox();
    for (flags, name) in [
        ("-o p.fasta", "p.fasta"),
        ("-f fasta --out-dir d", "d/query.fasta"),
    ] {
        let command = format!("predict -m model query.pssm {flags}");
        run(&sandbox, &command);
        run(&sandbox, &command);
        let prediction = sandbox.read(name);
        sandbox.write(name, ">his\nHHHHHH\n");
        refuses(&sandbox, &command, "could be your own labels");
        fs::remove_file(sandbox.path(name)).unwrap();
        sandbox.write(name, prediction);
        refuses(&sandbox, &command, "could be your own labels");
    }
}

#[test]
fn a_forgotten_name_costs_no_corpus() {
    let sandbox = sandbox();
    sandbox.write("g/a.gz", sandbox.read("test.gz"));
    sandbox.write("g/b.gz", sandbox.read("test.gz"));
    for command in ["build -o", "filter -o", "split --train new --test"] {
        let command = format!("corpus {command} g/a.gz g/b.gz");
        refuses(&sandbox, &command, "name forgotten");
    }
    run(&sandbox, "corpus filter -o g/new.gz g/b.gz");
    run(&sandbox, "corpus filter -o g/a.gz test.gz");
    run(&sandbox, "corpus filter g/b.gz -o g/a.gz");
}

#[test]
fn an_input_is_not_replaced_under_any_name() {
    let sandbox = sandbox();
    fs::create_dir(sandbox.path("d")).unwrap();
    symlink("test.gz", sandbox.path("link")).unwrap();
    fs::hard_link(sandbox.path("test.gz"), sandbox.path("twin")).unwrap();
    for command in [
        "train - -o test.gz",
        "train test.gz --recipe r.toml -o r.toml",
        "tune test.gz --recipe r.toml -o r.toml",
        "corpus filter - -o test.gz",
        "corpus filter test.gz -o d/../test.gz",
        "corpus filter test.gz -o link",
        "corpus filter link -o twin",
        "corpus filter query.pssm --against test.gz -o test.gz",
        "corpus split test.gz --train new --test link",
        "predict -m model query.pssm -o model",
        "share model -o model",
    ] {
        refuses(&sandbox, command, "is an input");
    }
    shell(&sandbox, r#"! "$0" corpus filter twin -o - >>link"#);
    assert!(sandbox.read("twin") == fs::read(repository("examples/test.jsonl.gz")).unwrap());
}

#[test]
fn two_outputs_cannot_be_one_file() {
    let sandbox = sandbox();
    fs::create_dir(sandbox.path("d")).unwrap();
    symlink(".", sandbox.path("here")).unwrap();
    for command in [
        "corpus split test.gz --train d/../y.jsonl --test y.jsonl",
        "corpus split test.gz --train here/y.jsonl --test y.jsonl",
        "corpus split test.gz --train - --test -",
        &format!("class train {SEARCH} -o c --report ./c"),
    ] {
        refuses(&sandbox, command, "is another output");
    }
}

#[test]
fn an_input_inside_an_input_folder_is_not_replaced() {
    let sandbox = sandbox();
    sandbox.write("in/query.pssm", sandbox.read("query.pssm"));
    run(&sandbox, "corpus build in -o in/old.json");
    run(&sandbox, "predict -m model query.pssm -o in/x.ss2");
    sandbox.write("in/a.txt", ">a\nHHHEEC\n");
    run(&sandbox, "corpus build in/query.pssm -o outside.jsonl");
    symlink("../outside.jsonl", sandbox.path("in/link.jsonl")).unwrap();
    for command in [
        "corpus build in -o in/old.json",
        "corpus build in -o outside.jsonl",
        "predict -m model in -o in/old.json",
        "predict -m model in -o in/a.txt",
        "predict -m model in -o in/x.ss2",
        "class predict -m class in -o in/a.txt",
    ] {
        refuses(&sandbox, command, "is an input, since it lies in in");
    }
}

#[test]
fn a_table_in_an_input_folder_is_no_input() {
    let sandbox = sandbox();
    sandbox.write("in/query.pssm", sandbox.read("query.pssm"));
    for _ in 0..2 {
        run(&sandbox, "predict -m model in -o in/all.tsv");
    }
}

#[test]
fn an_output_folder_spares_inputs_and_other_files() {
    let sandbox = sandbox();
    sandbox.write("in/query.pssm", sandbox.read("query.pssm"));
    run(&sandbox, "predict -m model query.pssm -o in/query.ss2");
    symlink("in", sandbox.path("link")).unwrap();
    fs::create_dir(sandbox.path("out")).unwrap();
    symlink("../in/query.ss2", sandbox.path("out/query.ss2")).unwrap();
    symlink("../query.pssm", sandbox.path("out/query.tsv")).unwrap();
    for arguments in [
        "in -f ss2 --out-dir link",
        "in -f ss2 --out-dir out",
        "query.pssm -f tsv --out-dir out",
    ] {
        let command = format!("predict -m model {arguments}");
        refuses(&sandbox, &command, "holds inputs");
    }

    sandbox.write("out/query.json", "{\"mine\": 1}\n");
    let command = "predict -m model test.gz query.pssm -f json --out-dir out";
    refuses(&sandbox, command, "out/query.json is not a");
    run(&sandbox, "predict -m model test.gz -f json --out-dir out");
}

#[test]
fn a_name_decides_the_format_and_the_compression() {
    let sandbox = sandbox();
    let predict = "predict -m model test.gz";
    for (flags, name, format) in [
        ("", "p.tsv.gz", "tsv"),
        ("", "p.JSON", "json"),
        ("", "p.fa", "fasta"),
        ("", "p.txt", "horiz"),
        ("", "p.1", "horiz"),
        ("", "p.gz", "horiz"),
        (" -f ss2", "p.dat.gz", "ss2"),
        (" -f tsv", "p.txt", "tsv"),
    ] {
        run(&sandbox, &format!("{predict}{flags} -o {name}"));
        let bytes = sandbox.read(name);
        assert_eq!(bytes.starts_with(b"\x1f\x8b"), name.ends_with(".gz"));
        let text = Lines::new(name, &bytes[..]).unwrap().peek(1 << 20).unwrap();
        assert!(text == run(&sandbox, &format!("{predict} -f {format}")).as_bytes());
    }
    run(&sandbox, "class predict -m class --ss HHC -o classes.json");
    assert!(sandbox.read("classes.json").starts_with(b"{\"chains\""));
    run(&sandbox, "evaluate -m model test.gz --report r.html.gz");
    assert!(sandbox.read("r.html.gz").starts_with(b"\x1f\x8b"));
}

#[test]
fn a_name_that_cannot_be_honoured_is_refused_before_any_input_is_read() {
    let sandbox = sandbox();
    for (command, message) in [
        (
            "predict -m model absent -o p.xlsx",
            "horiz, ss2, fasta, tsv",
        ),
        ("predict -m model absent -o p.png", "json, svg"),
        ("predict -m model absent -o p.xyz.gz", "as .xyz"),
        ("predict -m model absent -f tsv -o p.tsv.xz", "use .horiz"),
        ("class predict -m class absent -o p.csv", "use .tsv, .json"),
        ("evaluate -m model absent --report r.pdf", "use .html"),
        ("corpus build absent -o c.fasta", "use .jsonl"),
        ("corpus filter absent -o c.jsonl.zst", "use .jsonl"),
        ("corpus filter absent -o c.jsonl.bgz", "use .jsonl"),
        ("corpus build absent -o c.feather", "use .jsonl"),
        ("predict -m model absent -f svg -o p.svgz", "use .horiz"),
        ("train absent -o m.onnx", "use .psrsm"),
        ("train absent -o m.psrsm.gz", "cannot be gzipped"),
        ("tune absent -o r.toml.gz", "cannot be gzipped"),
        ("class train absent -o -", "needs a file"),
        ("predict -m model absent -o no/p.tsv", "cannot write no/p"),
        ("predict -m model absent -o .", "is a folder"),
    ] {
        refuses(&sandbox, command, message);
    }
}

#[test]
fn a_log_behind_dev_stdout_is_appended_to() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "earlier\n");
    shell(&sandbox, r#""$0" corpus build "$1" -o /dev/stdout >>log"#);
    assert!(sandbox.read("log").starts_with(b"earlier\n{"));
}

#[test]
fn a_model_can_go_into_a_pipe() {
    let sandbox = Sandbox::new();
    let script =
        r#"mkfifo pipe; cat pipe >model & "$0" train "$1" -t 1 -o pipe --run-dir run; wait"#;
    shell(&sandbox, script);
    sandbox.run(&["inspect", "model"]).succeeds();
}
