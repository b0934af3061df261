//! Many workers, and bad networks.

use std::process::Command;

use super::*;
use crate::harness::BINARY;

#[test]
fn a_hundred_workers_finish_a_run() {
    let sandbox = Sandbox::new();
    // The coordinator reads from a pipe, so the run waits until all have joined.
    let pipe = sandbox.path("corpus");
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    let mut coordinator = sandbox.spawn(&[
        "train",
        "corpus",
        "-o",
        "model",
        "--workers",
        "0",
        "--lease",
        "300",
    ]);
    coordinator.wait_for_log("listening");
    let mut workers: Vec<_> = (0..100)
        .map(|_| sandbox.spawn(&["worker", "--join", ACCESS, "--threads", "1"]))
        .collect();
    workers
        .iter_mut()
        .for_each(|worker| drop(worker.wait_for_log("joined")));
    fs::write(pipe, fs::read(&*CORPUS).unwrap()).unwrap();
    assert_eq!(
        coordinator
            .wait()
            .succeeds()
            .stderr
            .matches(" joined")
            .count(),
        100
    );
    assert_eq!(
        Digest::of(&sandbox.read("model")).to_string(),
        basics::EXAMPLE_MODEL
    );
    let busy = workers
        .into_iter()
        .map(Process::wait)
        .filter(|worker| worker.succeeds().stderr.contains("computed"));
    assert!(busy.count() > 50);
}

/// A network namespace that reaches only what is wired to it.
struct Host(String);

impl Host {
    fn new(name: &str) -> Self {
        let name = format!("psrsm-{}-{name}", std::process::id());
        Process::start(Command::new("ip").args(["netns", "add", &name]))
            .wait()
            .succeeds();
        Self(name)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &self.0, program]);
        command
    }

    fn shell(&self, script: &str) -> String {
        Process::start(self.command("sh").args(["-ec", script]))
            .wait()
            .succeeds()
            .stdout
            .clone()
    }

    /// Replaces the rule that drops incoming packets.
    fn drop_packets(&self, which: &str) {
        self.shell(&format!(
            "nft 'flush ruleset; add table ip faults
             add chain ip faults input {{ type filter hook input priority 0; }}
             add rule ip faults input {which} counter drop'"
        ));
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = Command::new("ip")
            .args(["netns", "delete", &self.0])
            .status();
    }
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn three_hosts_finish_through_a_partition_and_packet_loss() {
    const ONE_IN_TEN: &str = "numgen inc mod 10 == 0";
    let (sandbox, hub) = (Sandbox::new(), Host::new("hub"));
    hub.shell("ip link add switch type bridge; ip addr add 10.77.0.1/24 dev switch; ip link set switch up");
    let hosts = [2, 3, 4].map(|n| {
        let host = Host::new(&n.to_string());
        hub.shell(&format!(
            "ip link add port{n} type veth peer name wire netns {}",
            host.0
        ));
        hub.shell(&format!("ip link set port{n} master switch up"));
        host.shell(&format!(
            "ip addr add 10.77.0.{n}/24 dev wire; ip link set wire up"
        ));
        host.drop_packets(ONE_IN_TEN);
        (host, Sandbox::new())
    });
    hub.drop_packets(ONE_IN_TEN);
    let args = train(&[
        "--workers",
        "0",
        "--listen",
        "10.77.0.1",
        "--lease",
        "2",
        "--verbose",
    ]);
    let mut coordinator =
        Process::start(hub.command(BINARY).args(args).current_dir(sandbox.path("")));
    coordinator.wait_for_log("listening");
    let workers = hosts.each_ref().map(|(host, home)| {
        fs::copy(sandbox.path(ACCESS), home.path("access.json")).unwrap();
        let mut command = host.command(BINARY);
        command
            .args(["worker", "--join", "access.json", "--threads", "1"])
            .env("PSRSM_ISA", "scalar");
        let mut worker = Process::start(command.current_dir(home.path("")));
        worker.wait_for_log("joined");
        worker
    });
    wait_for_results(&sandbox, 1);

    // Every worker is cut off in both directions, so the run cannot end before the cut does.
    hub.drop_packets("ip protocol tcp");
    hosts
        .iter()
        .for_each(|(host, _)| host.drop_packets("ip protocol tcp"));
    wait_for("the leases to expire", || {
        (status(&sandbox)["workers"] == Value::Array(vec![])).then_some(())
    });
    assert!(results(&sandbox).len() < TASKS);
    // One stays cut off.
    for host in [&hub, &hosts[0].0, &hosts[1].0] {
        host.drop_packets(ONE_IN_TEN);
    }
    assert_undisturbed(&sandbox, coordinator.wait().logs("its lease expired"));
    assert!(
        !hub.shell("nft list ruleset").contains("packets 0 "),
        "no packet was lost"
    );
    assert!(
        workers
            .iter()
            .any(|worker| worker.stderr().matches("joined").count() > 1)
    );
}
