//! A long `psrsm predict`. However it is stopped or spread, it must end in the same bytes.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::LazyLock;

use nix::sys::signal::{SIGKILL, SIGTERM};

use crate::harness::{BINARY, Process, Sandbox, wait_for};
use crate::models::{examples, words};
use crate::sequence_only::{self, run_with};

/// About five tasks' worth. The last chains repeat the first, and two records are no protein.
fn proteome() -> String {
    let residues = String::from_iter(examples("train").iter().map(|chain| chain.seq()));
    let record = |n: usize| match n {
        7 | 1499 => format!(">gene{n}\nACGTACGTACGTTTGA\n"),
        _ => format!(
            ">p{n} protein {n}\n{}\n",
            &residues[n % 1400 * 7..][..40 + n % 1400 % 120]
        ),
    };
    (0..1500).map(record).collect()
}

const PREDICT: &str = "predict -m model all.fasta -f fasta";

/// A model that costs little but its language model's part.
fn sandbox() -> Sandbox {
    static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let sandbox = sequence_only::trained();
        sandbox.write(
            "recipe.toml",
            format!("samples = 100\n{}", sequence_only::RECIPE),
        );
        let train = "train train.jsonl --recipe recipe.toml -t 1 -o small";
        run_with(&sandbox, train, &[]).succeeds();
        sandbox.read("small")
    });
    let sandbox = sequence_only::trained();
    sandbox.write("model", &*MODEL);
    sandbox.write("all.fasta", proteome());
    sandbox
}

/// From several files, which are read and predicted in small jobs.
static UNDISTURBED: LazyLock<String> = LazyLock::new(|| {
    let (sandbox, text) = (sandbox(), proteome());
    let part = |lines: &[&str]| {
        sandbox.write("part.fasta", lines.join("\n"));
        let outcome = run_with(&sandbox, "predict -m model part.fasta -f fasta", &[]);
        outcome.succeeds().stdout.clone()
    };
    Vec::from_iter(text.lines()).chunks(500).map(part).collect()
});

fn spawn(sandbox: &Sandbox, command: &str, isa: &str) -> Process {
    let mut command = sandbox.command(&words(command));
    Process::start(command.envs([("PSRSM_WEIGHTS", "weights"), ("PSRSM_ISA", isa)]))
}

fn files(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).into_iter().flatten();
    let mut names =
        Vec::from_iter(entries.map(|own| own.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

/// The keys of a run's tasks that have a result, and how many tasks there are.
fn tasks(sandbox: &Sandbox, run_dir: &str) -> (Vec<String>, usize) {
    let list =
        fs::read_to_string(sandbox.path(run_dir).join("prediction.keys")).unwrap_or_default();
    let mut keys = Vec::from_iter(list.lines().filter_map(|line| line.strip_prefix("result ")));
    keys.sort();
    keys.dedup();
    let is_stored = |key: &&&str| sandbox.path(run_dir).join("results").join(key).exists();
    (
        keys.iter()
            .filter(is_stored)
            .map(|&key| key.into())
            .collect(),
        keys.len(),
    )
}

#[test]
fn it_goes_on_after_each_stop_and_leaves_only_its_output() {
    let (sandbox, command) = (sandbox(), format!("{PREDICT} -o out/p.fasta"));
    fs::create_dir(sandbox.path("out")).unwrap();
    // Not SIGINT, which takes the same path, but is ignored if the tests run in the background.
    for (done, signal) in [(1, SIGKILL), (2, SIGTERM)] {
        let process = spawn(&sandbox, &command, "scalar");
        wait_for("a result", || {
            (tasks(&sandbox, "out/p.fasta.run").0.len() >= done).then_some(())
        });
        process.signal(signal);
        assert!(!process.wait().status.success() && !sandbox.path("out/p.fasta").exists());
    }
    let (done, _) = tasks(&sandbox, "out/p.fasta.run");
    fs::write(
        sandbox.path("out/p.fasta.run/results").join(&done[0]),
        "damaged",
    )
    .unwrap();
    let outcome = run_with(&sandbox, &command, &[]);
    (outcome.succeeds().logs(&format!("reusing {}", done.len())))
        .logs("predicted 1498 chain(s); skipped 2");
    assert!(sandbox.read("out/p.fasta") == UNDISTURBED.as_bytes());
    assert_eq!(files(&sandbox, "out"), ["p.fasta"]);
}

#[test]
fn a_full_disk_loses_no_finished_task_of_a_prediction_to_stdout() {
    let sandbox = sandbox();
    let mut command = std::process::Command::new("sh");
    command.args(["-c", &format!("exec \"$0\" {PREDICT} >/dev/full"), BINARY]);
    command
        .current_dir(sandbox.path(""))
        .envs([("PSRSM_WEIGHTS", "weights"), ("PSRSM_CACHE", ".cache")]);
    Process::start(&mut command)
        .wait()
        .fails_with("No space left");
    assert!(
        run_with(&sandbox, PREDICT, &[])
            .succeeds()
            .logs("reusing 1")
            .stdout
            == *UNDISTURBED
    );
    assert_eq!(files(&sandbox, ".cache/predictions"), [""; 0]);
}

#[test]
fn shards_follow_each_other_and_name_each_bad_record_once() {
    let sandbox = sandbox();
    // The second input keeps the chains from being streamed.
    sandbox.write("last.fasta", ">last\nMKVLAW\n");
    let last = run_with(&sandbox, "predict -m model last.fasta -f fasta", &[]).stdout;
    for (more, end) in [("", ""), (" last.fasta", &*last)] {
        let shard = |index| run_with(&sandbox, &format!("{PREDICT}{more} --shard {index}/3"), &[]);
        let shards = [0, 1, 2].map(shard);
        let outputs = shards.each_ref().map(|own| &*own.succeeds().stdout);
        assert!(outputs.concat() == UNDISTURBED.clone() + end);
        assert!(
            outputs
                .iter()
                .all(|own| own.len().abs_diff(UNDISTURBED.len() / 3) < 3000)
        );
        let log = String::from_iter(shards.iter().map(|own| &*own.stderr));
        assert_eq!(
            ["gene7:", "gene1499:"].map(|id| log.matches(id).count()),
            [1, 1]
        );
    }
    let empty = run_with(
        &sandbox,
        "predict -m model last.fasta -f json --shard 3/4",
        &[],
    );
    assert_eq!(empty.json()["chains"], serde_json::json!([]));
}

#[test]
fn shards_share_a_folder_without_taking_each_others_names() {
    let sandbox = sandbox();
    sandbox.write("clash.fasta", ">a|b\nMKVLAW\n>a_b\nMKVLAY\n>A_B\nMKVLAF\n");
    for index in 0..3 {
        let command = format!("predict -m model clash.fasta --out-dir out --shard {index}/3");
        run_with(&sandbox, &command, &[]).succeeds();
    }
    assert_eq!(
        files(&sandbox, "out"),
        ["A_B#3.horiz", "a_b#2.horiz", "a_b.horiz"]
    );
}

#[test]
fn remote_workers_need_no_weights_and_one_may_die() {
    let sandbox = sandbox();
    let command = format!("{PREDICT} -o p.fasta --listen 127.0.0.1 --workers 0");
    let mut coordinator = spawn(&sandbox, &command, "");
    coordinator.wait_for_log("listening on");
    let join = |isa| {
        let mut command =
            sandbox.command(&words("worker --join p.fasta.run/access.json --threads 1"));
        Process::start(command.envs([("PSRSM_ISA", isa), ("HF_HUB_OFFLINE", "1")]))
    };
    let doomed = join("scalar");
    wait_for("a task under way", || {
        let status = sandbox.run(&words("status p.fasta.run --json")).json();
        (status["phase"] == "predicting" && status["tasks"]["running"] == 1).then_some(())
    });
    doomed.signal(SIGKILL);
    let other = join("");
    coordinator.wait().succeeds().logs("lost worker");
    other.wait().succeeds();
    assert!(sandbox.read("p.fasta") == UNDISTURBED.as_bytes());
    assert!(!sandbox.path("p.fasta.run").exists());
}

#[test]
fn repeats_are_computed_once() {
    let sandbox = sandbox();
    let count = |copies| {
        sandbox.write("all.fasta", proteome().repeat(copies));
        let command = format!("{PREDICT} -o {copies}.fasta --workers 0");
        spawn(&sandbox, &command, "").wait_for_log("waiting for a worker");
        tasks(&sandbox, &format!("{copies}.fasta.run")).1
    };
    assert_eq!([1, 3].map(count), [5, 5]);
}

#[test]
fn results_flow_before_a_pipe_ends() {
    let sandbox = sandbox();
    let mut command = sandbox.command(&words("predict -m model - -f fasta -q"));
    command
        .env("PSRSM_WEIGHTS", "weights")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let writer = std::thread::spawn(move || input.write_all(proteome().as_bytes()).map(|()| input));
    let mut lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let mut text = String::from_iter(lines.by_ref().take(2400).map(|line| line + "\n"));
    drop(writer.join().unwrap());
    text.extend(lines.map(|line| line + "\n"));
    assert!(child.wait().unwrap().success() && text == *UNDISTURBED);
}

#[test]
fn too_large_a_picture_fails_before_any_work() {
    let sandbox = sandbox();
    sandbox.write("all.fasta", proteome().repeat(2));
    run_with(&sandbox, "predict -m model all.fasta -o p.svg", &[])
        .fails_with("at most 100000 residues");
    assert!(!files(&sandbox, "").iter().any(|name| name.contains("svg")));
}

#[test]
fn the_picture_takes_a_range_and_a_width() {
    let sandbox = crate::models::sandbox();
    let run = |flags| sandbox.run(&words(&format!("predict -m model query.pssm {flags}")));
    let picture = run("-f svg --residues 21-999 --columns 30")
        .succeeds()
        .stdout
        .clone();
    assert!(
        picture.contains("residues 21-76")
            && picture.contains(r#"data-first="50" data-count="26""#)
    );
    run("-f svg --residues 77-80").fails_with("has 76 residues");
    run("-f svg --residues 0-9").fails_with("counted from 1");
    run("--columns 30").fails_with("--format svg");
}

#[test]
#[ignore = "needs GenomeTools"]
fn gff3_is_valid_with_any_id() {
    let sandbox = Sandbox::new();
    let sequence = examples("test").remove(0).seq().to_owned() + "GSSGSSGPSSGHHHHHH";
    let ids = [
        "sp|P0CG48|UBC_HUMAN a=b; c,d %41 &\té",
        "#x",
        "=1;2",
        ">-",
        "a",
    ];
    sandbox.write(
        "odd.fasta",
        ids.map(|id| format!(">{id}\n{sequence}\n")).concat(),
    );
    sandbox
        .run(&words("predict odd.fasta -o odd.gff3"))
        .succeeds();
    let text = String::from_utf8(sandbox.read("odd.gff3")).unwrap();
    assert!(
        ["peptide_helix", "intrinsically_unstructured"]
            .iter()
            .all(|kind| text.contains(kind))
    );
    let mut gt = std::process::Command::new("gt");
    gt.args(["gff3validator", "-typecheck", "so"])
        .arg(sandbox.path("odd.gff3"));
    Process::start(&mut gt).wait().succeeds();
}

#[test]
fn prune_keeps_what_the_last_model_needs() {
    let sandbox = sequence_only::trained();
    let run = |command: &str| run_with(&sandbox, command, &[]);
    let train = "train train.jsonl --recipe recipe.toml -o m";
    run(&format!("{train} --seed 1")).succeeds();
    run(train).succeeds();
    // The other seed's projection, channels and two members.
    run("prune m.run --dry-run")
        .succeeds()
        .logs("would remove 4 results");
    run("prune m.run")
        .succeeds()
        .logs("removed 4 results")
        .logs("keeping 5");
    run("prune m.run --embeddings")
        .succeeds()
        .logs("removed 1 result ");
    run(train).succeeds().logs("reusing all 4 finished tasks");
    assert!(sandbox.read("m") == sandbox.read("model"));

    fs::remove_file(sandbox.path("m.run/model.keys")).unwrap();
    run("prune m.run").fails_with("run the `train` command once more");
    run("prune weights").fails_with("not a run directory");
}

#[test]
fn earlier_predictions_in_an_input_folder_are_no_proteins() {
    let sandbox = sequence_only::trained();
    sandbox.write("in/a.fa", ">b\nMKVLAAGIWEEALKKAG\n");
    let predict = |flags: &str| run_with(&sandbox, &format!("predict -m model in {flags}"), &[]);
    let expected = predict("-f json").succeeds().stdout.clone();
    predict("-f fasta --out-dir in/out").succeeds();
    assert_eq!(predict("-f json").succeeds().stdout, expected);
    predict("-f json --out-dir in/out").succeeds();
    predict("-f tsv --out-dir in/out").logs("predicted 1 chain(s); skipped 0");
}

#[test]
fn an_empty_shard_can_be_written_again() {
    let sandbox = sequence_only::trained();
    sandbox.write("a.fa", ">b\nMKVLAAGIW\n");
    for _ in 0..2 {
        run_with(
            &sandbox,
            "predict -m model a.fa --shard 9/10 -o e.json",
            &[],
        )
        .succeeds();
        assert_eq!(sandbox.read("e.json"), b"{\"chains\":[\n]}\n");
    }
}
