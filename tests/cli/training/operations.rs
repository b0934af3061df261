//! What an operator sees and sets.

use std::io::{Read, Write};
use std::net::TcpStream;

use tonic::transport::Endpoint;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use super::*;

fn get(address: &str, path: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[tokio::test(flavor = "multi_thread")]
async fn status_metrics_and_health_follow_a_live_run() {
    let sandbox = Sandbox::new();
    let mut coordinator = sandbox.spawn(&train(&["--workers", "0", "--metrics", "127.0.0.1:0"]));
    let line = coordinator.wait_for_log("metrics at");
    let metrics = line.split('/').nth(2).unwrap();
    let mut worker = spawn_slow(&sandbox, &join(&["--health", "127.0.0.1:0"]));
    let line = worker.wait_for_log("health checks at");
    wait_for_results(&sandbox, 1);
    let busy = || Some(status(&sandbox)).filter(|status| status["tasks"]["running"] == 2);
    let live = wait_for("two running tasks", busy);
    assert_eq!(
        (&live["state"], &live["workers"][0]["cores"]),
        (&"running".into(), &2.into())
    );
    assert!(live["seconds_left"].as_f64().unwrap() > 0.0);
    let text = sandbox.run(&["status", "model.run"]);
    assert!(
        text.succeeds()
            .stdout
            .contains(&format!(":{}: 2 cores", worker.pid()))
    );
    let page = get(metrics, "/metrics");
    assert!(
        page.contains("\npsrsm_tasks 12\n") && page.contains("\npsrsm_workers 1\n"),
        "{page}"
    );
    for address in [metrics, line.rsplit(' ').next().unwrap()] {
        assert!(get(address, "/healthz").ends_with("\r\nok\n"));
        let channel = Endpoint::from_shared(format!("http://{address}"))
            .unwrap()
            .connect_lazy();
        HealthClient::new(channel)
            .check(HealthCheckRequest::default())
            .await
            .unwrap();
    }
    sandbox
        .run(&["status", "."])
        .fails_with("not a run directory");
}

#[test]
fn each_bins_table_is_sent_once_and_the_timings_add_up() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&train(&["--workers", "1", "--threads", "2"]))
        .succeeds();
    let sent = status(&sandbox)["sent_bytes"].as_u64().unwrap();
    sandbox
        .run(&["train", &CORPUS, "-o", "model", "-t", "1", "-r", "20"])
        .succeeds();
    assert!(sent > 0 && status(&sandbox)["sent_bytes"] == sent);
    let timings = timings(&sandbox);
    let phases = timings["phases"].as_array().unwrap().iter();
    let seconds: f64 = phases.map(|phase| phase["seconds"].as_f64().unwrap()).sum();
    assert!(seconds <= timings["wall_seconds"].as_f64().unwrap());
    assert!((0.0..1.0).contains(&timings["coordination_share"].as_f64().unwrap()));
}

#[test]
fn a_worker_takes_nothing_that_exceeds_its_slurm_allocation() {
    let sandbox = Sandbox::new();
    let mut coordinator = sandbox.spawn(&train(&["--workers", "0"]));
    let mut command = sandbox.command(&["worker", "--join", ACCESS]);
    let small =
        Process::start(command.envs([("SLURM_CPUS_PER_TASK", "1"), ("SLURM_MEM_PER_CPU", "2")]));
    coordinator.wait_for_log("joined (cores: 1, memory: 1 MB)");
    coordinator.wait_for_log("waiting for a worker with more memory");
    sandbox.run(&join(&[])).succeeds();
    assert_undisturbed(&sandbox, &coordinator.wait());
    assert!(!small.wait().succeeds().stderr.contains("computed"));
}

#[test]
fn json_logs_are_json_throughout() {
    let sandbox = Sandbox::new();
    let good = sandbox.run(&train(&["--log-format", "json", "--verbose"]));
    let bad = sandbox.run(&["train", "absent", "-o", "model", "--log-format", "json"]);
    for line in good
        .succeeds()
        .logs("computed task")
        .stderr
        .lines()
        .chain(bad.fails_with("ERROR").stderr.lines())
    {
        let record: Value = serde_json::from_str(line).unwrap();
        assert!(record["timestamp"].is_string() && record["message"].is_string());
    }
}

#[test]
fn a_worker_started_between_two_runs_waits_for_the_second() {
    let sandbox = Sandbox::new();
    sandbox.run(&train(&["--seed", "1"])).succeeds();
    let mut worker = sandbox.spawn(&join(&[]));
    worker.wait_for_log("has finished");
    assert_undisturbed(&sandbox, &sandbox.run(&train(&["--workers", "0"])));
    worker.wait().succeeds();
}
