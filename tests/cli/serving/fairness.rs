//! Clients that could keep others waiting: under a language model, idle, slow, or gone.

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;

use super::{Reply, Server};
use crate::harness::{BINARY, Process, wait_for};
use crate::models::{examples, sandbox, words};
use crate::sequence_only::{self, run_with};

fn fasta(chains: usize, length: usize) -> String {
    let sequence = String::from_iter(examples("test")[0].seq().chars().cycle().take(length));
    (0..chains).map(|n| format!(">{n}\n{sequence}\n")).collect()
}

#[test]
fn a_short_request_passes_long_ones_which_stop_when_their_clients_leave() {
    let sandbox = sequence_only::trained();
    let slow = [
        ("PSRSM_WEIGHTS", "weights"),
        ("PSRSM_ISA", "scalar"),
        ("RAYON_NUM_THREADS", "1"),
    ];
    let server = Server::with(&sandbox, "", &slow);
    let long = [fasta(1, 20_000), fasta(2048, 10), fasta(20, 1000)];
    let sockets = long.map(|body| server.send("POST /v1/predict", "", body));
    wait_for("all three", || {
        (server.metric("queued_residues") > 41_000).then_some(())
    });

    sandbox.write("short.fasta", fasta(2, 38));
    let expected = run_with(&sandbox, "predict -m model short.fasta -f json", &[]).stdout;
    assert_eq!(server.post("", fasta(2, 38)).ok(), expected);
    assert_eq!(server.metric("requests_under_way"), 3);
    drop(sockets);
    let is_idle = || server.metric("cancelled_total") == 3 && server.metric("queued_residues") == 0;
    wait_for("the cancelling", || is_idle().then_some(()));
}

#[test]
fn under_a_language_model_each_chain_is_charged() {
    let sandbox = sequence_only::trained();
    let server = Server::with(
        &sandbox,
        "--max-request 1000",
        &[("PSRSM_WEIGHTS", "weights")],
    );
    server.post("", fasta(1, 1000)).ok();
    server
        .post("", fasta(300, 1))
        .refuses(413, "counting 3 more for each chain");
    sandbox.write(
        "many.fasta",
        fasta(300, 1) + ">long\n" + &"MKVLA".repeat(130),
    );
    let through = sandbox.run(&["predict", "--server", &server.url, "many.fasta"]);
    assert_eq!(
        through.succeeds().stdout,
        run_with(&sandbox, "predict -m model many.fasta", &[]).stdout
    );
}

#[test]
fn idle_connections_past_the_limit_of_files_keep_nobody_out() {
    let (sandbox, mut shell) = (sandbox(), Command::new("sh"));
    shell.args([
        "-c",
        "ulimit -n 128; exec \"$0\" serve -m model --listen 127.0.0.1:0",
        BINARY,
    ]);
    let server = Server::of(Process::start(shell.current_dir(sandbox.path(""))));
    let mut upload = TcpStream::connect(server.address()).unwrap();
    let body = sandbox.read("query.pssm");
    write!(
        upload,
        "POST /v1/predict HTTP/1.0\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n",
        body.len()
    )
    .unwrap();
    wait_for("its slot", || {
        (server.metric("requests_under_way") == 1).then_some(())
    });
    let _idle = Vec::from_iter((0..200).map(|_| TcpStream::connect(server.address()).unwrap()));
    server.get("/healthz").ok();
    upload.write_all(&body).unwrap();
    Reply::read(upload).ok();
}

#[test]
fn a_message_that_never_ends_gives_its_slot_back() {
    let server = Server::start(&sandbox(), "--max-upload 1");
    for method in ["Predict", "PredictStream"] {
        let mut socket = TcpStream::connect(server.address()).unwrap();
        let head = "Host: localhost\r\nContent-Type: application/grpc\r\nContent-Length: 99";
        write!(
            socket,
            "POST /psrsm.inference.v1.Inference/{method} HTTP/1.1\r\n{head}\r\n\r\n\0\0\0\0\x5e."
        )
        .unwrap();
        for count in [1, 0] {
            wait_for("the slot", || {
                (server.metric("requests_under_way") == count).then_some(())
            });
        }
    }
}

#[test]
fn psiblast_ends_with_its_client() {
    let sandbox = sandbox();
    let script = "[ \"$1\" = -version ] && exit; echo $$ >pid.new; mv pid.new pid; exec sleep 600";
    let mut command = sandbox.command_with_tool(
        &words("serve -m model --listen 127.0.0.1:0"),
        "psiblast",
        script,
    );
    let server = Server::of(Process::start(&mut command));
    let socket = server.send(
        "POST /v1/predict",
        "",
        "# STOCKHOLM 1.0\na MKVLAW\nb MKVLAF\n//\n",
    );
    let pid = wait_for("psiblast", || {
        std::fs::read_to_string(sandbox.path("pid")).ok()
    });
    drop(socket);
    let pid = nix::unistd::Pid::from_raw(pid.trim().parse().unwrap());
    wait_for("its end", || nix::sys::signal::kill(pid, None).err());
}

#[test]
fn a_prediction_is_rendered_again_in_every_format() {
    let sandbox = sandbox();
    let server = Server::start(&sandbox, "");
    let json = server.post("", sandbox.read("test.gz")).ok();
    let render = |query: &str, body: &str| {
        Reply::read(server.send(&format!("POST /v1/render?{query}"), "", body))
    };
    for format in psrsm::Format::all() {
        let printed = sandbox
            .run(&words(&format!("predict -m model test.gz -f {format}")))
            .stdout;
        assert!(
            render(&format!("format={format}"), &json).ok() == printed,
            "{format}"
        );
    }
    render("format=svg&residues=900-901", &json).refuses(400, "none from 900 on");
    render("format=svg&columns=5", &json).refuses(400, "20 to 1000");
    render("", &json.replacen("\"ss\":\"", "\"ss\":\"C", 1)).refuses(400, "for each residue");
    server.get("/v1/render").refuses(405, "another method");
}
