//! Fetching a language model's weights, from a mock hub on loopback.

mod hub;

use std::fs;

use crate::harness::{Outcome, Process, Sandbox};
use crate::models::words;
use crate::sequence_only::{RECIPE, checkpoint, trained};
use hub::{COMMIT, Fault, Hub};

const PREDICT: &str = "predict -m model a.fasta";
const PLAN: &str = "train train.jsonl --recipe recipe.toml -o new --dry-run";
const CACHE: &str = "home/.cache/huggingface/hub";
const PAGE: &str = "<html>Please sign in</html>";

/// A model that was trained on a folder of weights, and a hub that serves the same ones.
struct Case {
    sandbox: Sandbox,
    hub: Hub,
}

impl Case {
    fn new() -> Self {
        let sandbox = trained();
        sandbox.write("a.fasta", ">a\nMQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQ\n");
        let hub = Hub::start(&sandbox.path("weights/tiny"));
        Self { sandbox, hub }
    }

    fn start(&self, command: &str, environment: &[(&str, &str)]) -> Process {
        let mut command = self.sandbox.command(&words(command));
        // The developer's own cache, token and proxy must play no part.
        command.env_clear().env("HOME", self.sandbox.path("home"));
        command.env("HF_ENDPOINT", &self.hub.url);
        Process::start(command.envs(environment.iter().copied()))
    }

    fn run(&self, command: &str) -> Outcome {
        self.start(command, &[]).wait()
    }

    fn offline(&self, command: &str) -> Outcome {
        self.start(command, &[("HF_HUB_OFFLINE", "1")]).wait()
    }

    fn original(&self, file: &str) -> Vec<u8> {
        self.sandbox.read(&format!("weights/tiny/{file}"))
    }

    /// It still loads, so only a checksum can tell.
    fn zeroed(&self) -> Vec<u8> {
        let mut tensors = self.original("model.safetensors");
        tensors.iter_mut().rev().take(400).for_each(|b| *b = 0);
        tensors
    }

    #[track_caller]
    fn assert_cached(&self) {
        for file in ["config.json", "model.safetensors"] {
            assert!(self.sandbox.read(&cached(file)) == self.original(file));
        }
    }

    fn blob_sizes(&self) -> Vec<u64> {
        let blobs = format!("{CACHE}/models--tests--tiny/blobs");
        let blobs = fs::read_dir(self.sandbox.path(blobs)).into_iter().flatten();
        Vec::from_iter(blobs.map(|blob| blob.unwrap().metadata().unwrap().len()))
    }
}

fn cached(file: &str) -> String {
    format!("{CACHE}/models--tests--tiny/snapshots/{COMMIT}/{file}")
}

#[test]
fn a_download_is_announced_and_stored_as_python_stores_it() {
    let case = Case::new();
    let first = case.run(PREDICT);
    (first.succeeds()).logs("downloading model.safetensors of tests/tiny (0.0 MB)");
    case.assert_cached();
    let link = fs::read_link(case.sandbox.path(cached("model.safetensors"))).unwrap();
    let sha256 = hub::sha256(&case.original("model.safetensors"));
    assert_eq!(link.to_str().unwrap(), format!("../../blobs/{sha256}"));
    let main = format!("{CACHE}/models--tests--tiny/refs/main");
    assert_eq!(case.sandbox.read(&main), COMMIT.as_bytes());

    case.hub.take_requests();
    assert_eq!(case.run(PREDICT).succeeds().stdout, first.stdout);
    case.run(PLAN).succeeds();
    assert_eq!(case.hub.take_requests(), [""; 0]);
}

#[test]
fn a_bad_download_is_not_stored() {
    for (fault, cause) in [
        (Fault::Body(Case::new().zeroed()), "wrong checksum"),
        (Fault::Page, "a web page"),
        (Fault::Status(503), "503"),
        (Fault::Status(401), "HF_TOKEN"),
    ] {
        let case = Case::new();
        case.hub.fail(fault, usize::MAX);
        case.run(PLAN).fails_with(cause);
        assert!(!case.sandbox.path(cached("model.safetensors")).exists());
        let config = case.original("config.json").len() as u64;
        assert_eq!(case.blob_sizes().iter().sum::<u64>(), config);
        case.hub.fail(Fault::Page, 0);
        case.run(PLAN).succeeds();
        case.assert_cached();
    }
}

#[test]
fn a_silent_hub_is_given_up() {
    let case = Case::new();
    case.hub.fail(Fault::SilentHead, 1);
    let outcome = case.start(PREDICT, &[("HF_HUB_ETAG_TIMEOUT", "1")]).wait();
    outcome.fails_with("timed out after 1 s of silence (HF_HUB_ETAG_TIMEOUT)");
    case.hub.fail(Fault::StallAfter(0), usize::MAX);
    let process = case.start(PREDICT, &[("HF_HUB_DOWNLOAD_TIMEOUT", "1")]);
    (process.wait()).fails_with("(HF_HUB_DOWNLOAD_TIMEOUT)");
}

#[test]
fn a_download_resumes_within_a_run_and_in_the_next() {
    let case = Case::new();
    case.hub.fail(Fault::StallAfter(1000), 1);
    let killed = case.start(PREDICT, &[("HF_HUB_DOWNLOAD_TIMEOUT", "300")]);
    let size = || fs::metadata(case.sandbox.path(case.hub.partial(CACHE))).map(|m| m.len());
    crate::harness::wait_for("a part", || size().ok().filter(|&size| size == 1000));
    drop(killed);

    case.hub.fail(Fault::CloseAfter(2000), 4);
    case.run(PREDICT).succeeds();
    case.assert_cached();
    let requests = case.hub.take_requests();
    let downloads = requests.iter().filter(|r| r.starts_with("get /store/file"));
    let ranges = downloads.flat_map(|request| request.lines());
    let ranges = Vec::from_iter(ranges.filter_map(|line| line.strip_prefix("range: bytes=")));
    assert_eq!(ranges, ["1000-", "3000-", "5000-", "7000-", "9000-"]);
}

#[test]
fn a_bad_part_or_a_mirror_without_ranges_starts_afresh() {
    for ignores_ranges in [0, 1] {
        let case = Case::new();
        case.sandbox.write(&case.hub.partial(CACHE), PAGE);
        let whole = Fault::Body(case.original("model.safetensors"));
        case.hub.fail(whole, ignores_ranges);
        case.run(PREDICT).succeeds();
        case.assert_cached();
    }
}

#[test]
fn a_damaged_cache_is_repaired_by_prediction_and_by_training() {
    let case = Case::new();
    let config = String::from_utf8(case.original("config.json")).unwrap();
    let other_heads = config.replace("heads\":2", "heads\":1");
    assert_ne!(config, other_heads);
    let expected = case.run(PREDICT).succeeds().stdout.clone();
    for command in [PREDICT, PLAN] {
        for (file, damaged) in [
            ("model.safetensors", case.zeroed()),
            ("model.safetensors", PAGE.into()),
            ("config.json", PAGE.into()),
            ("config.json", other_heads.clone().into()),
        ] {
            case.sandbox.write(&cached(file), damaged);
            (case.offline(command)).fails_with(&format!("{file} is damaged, and HF_HUB_OFFLINE"));
            case.run(command).succeeds().logs("is damaged; replacing");
            case.assert_cached();
        }
    }
    assert_eq!(case.offline(PREDICT).succeeds().stdout, expected);
}

#[test]
fn the_first_releases_plain_files_are_verified_without_a_download() {
    let case = Case::new();
    let main = format!("{CACHE}/models--tests--tiny/refs/main");
    case.sandbox.write(&main, COMMIT);
    checkpoint::write(&case.sandbox, &cached(""), 1);
    case.offline(PLAN).succeeds().logs("without verifying");
    case.run(PLAN).succeeds();
    assert!((case.hub.take_requests().iter()).all(|request| request.starts_with("head")));
    assert!(!case.offline(PLAN).succeeds().stderr.contains("verifying"));

    let tensors = cached("model.safetensors");
    fs::remove_file(case.sandbox.path(&tensors)).unwrap();
    case.sandbox.write(&tensors, PAGE);
    case.offline(PLAN).fails_with("is damaged");
    case.sandbox.write(&tensors, case.zeroed());
    case.run(PLAN).succeeds();
    case.assert_cached();
}

#[test]
fn a_folder_of_weights_with_a_gap_does_not_train() {
    let case = Case::new();
    let gap = [case.original("model.safetensors"), vec![0; 1 << 17]].concat();
    case.sandbox.write("weights/tiny/model.safetensors", gap);
    let process = case.start(PLAN, &[("PSRSM_WEIGHTS", "weights")]);
    process.wait().fails_with("holds only zeros");
}

#[test]
fn a_revision_is_asked_for_by_its_commit() {
    let case = Case::new();
    let pin = |commit: &str| RECIPE.replace("layers", &format!("revision = '{commit}'\nlayers"));
    case.sandbox.write("recipe.toml", pin(&"0".repeat(40)));
    case.run(PLAN)
        .fails_with("check the model's name and revision");
    case.sandbox.write("recipe.toml", pin(COMMIT));
    case.run(PLAN).succeeds();
    assert!(!(case.hub.take_requests().iter()).any(|request| request.contains("/main/")));
    case.offline(PREDICT).succeeds();
}

#[test]
fn a_model_without_a_revision_finds_its_weights_after_main_has_moved() {
    let case = Case::new();
    case.run(PREDICT).succeeds();
    let (newer, model) = ("0".repeat(40), format!("{CACHE}/models--tests--tiny"));
    checkpoint::write(&case.sandbox, &format!("{model}/snapshots/{newer}"), 2);
    case.sandbox.write(&format!("{model}/refs/main"), newer);
    case.offline(PREDICT).succeeds();
}

#[test]
fn the_cache_is_where_python_has_it() {
    let case = Case::new();
    let mut environment = Vec::new();
    for (variable, value, cache) in [
        ("XDG_CACHE_HOME", "a", "a/huggingface/hub"),
        ("HF_HOME", "~/b", "home/b/hub"),
        ("HUGGINGFACE_HUB_CACHE", "c", "c"),
        ("HF_HUB_CACHE", "$HOME/d", "home/d"),
    ] {
        environment.push((variable, value));
        case.start(PREDICT, &environment).wait().succeeds();
        let model = case.sandbox.path(cache).join("models--tests--tiny");
        assert!(model.exists(), "{variable}");
    }
    assert!(!case.sandbox.path(CACHE).exists());
}

#[test]
fn the_token_goes_to_the_hub_and_not_to_where_it_redirects() {
    let case = Case::new();
    case.sandbox
        .write("home/.cache/huggingface/token", "saved\n");
    for (environment, token) in [
        (&[("HF_HUB_CACHE", "a")][..], "saved"),
        (&[("HF_HUB_CACHE", "b"), ("HF_TOKEN", "given")], "given"),
    ] {
        case.start(PREDICT, environment).wait().succeeds();
        let requests = case.hub.take_requests();
        assert!(requests.iter().any(|request| request.contains("/store/")));
        for request in requests {
            let has_token = request.contains(&format!("authorization: bearer {token}"));
            assert_eq!(has_token, request.contains("/resolve/"), "{request}");
        }
    }
}

#[test]
fn processes_that_start_together_download_once() {
    let case = Case::new();
    for process in [(); 3].map(|()| case.start(PREDICT, &[])) {
        process.wait().succeeds();
    }
    let requests = case.hub.take_requests();
    let downloads = requests.iter().filter(|r| r.starts_with("get /store/file"));
    assert_eq!(downloads.count(), 1);
}
