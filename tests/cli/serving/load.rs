//! Limits, fairness, cancelling, stopping and reloading.

use std::thread;

use nix::sys::signal::SIGTERM;
use tokio_stream::StreamExt;
use tonic::Code;

use super::{Reply, Server, request};
use crate::harness::wait_for;
use crate::models::{self, chain, corpus, sandbox, words};

const LONG: usize = 40_000;

fn one(length: usize) -> String {
    corpus(&[chain("a", length)])
}

#[tokio::test]
async fn sizes_past_a_limit_are_refused() {
    let sandbox = sandbox();
    let server = Server::start(&sandbox, "--max-chain 100 --max-body 20000");
    server.post("", one(100)).ok();
    server.post("", one(101)).refuses(413, "takes 100 at most");
    let mixed = corpus(&[chain("long", 101), chain("b", 30), chain("last", 101)]);
    server.post("", mixed).ok();
    server.post("", vec![b'x'; 5 << 20]).refuses(413, "20000");
    for chains in [vec![chain("a", 101)], vec![chain("a", 100); 20]] {
        assert_eq!(server.unary(&chains).await, Err(Code::ResourceExhausted));
    }
    let many = vec![chain("a", LONG); 3];
    let server = Server::start(&sandbox, "");
    assert_eq!(server.unary(&many).await, Err(Code::ResourceExhausted));
}

#[tokio::test]
async fn a_long_chain_holds_up_no_short_one_and_stops_when_its_client_leaves() {
    let sandbox = sandbox();
    let server = Server::slow(&sandbox, "--max-queue 41000");
    let (long, medium, short) = (one(LONG), chain("a", 3000), one(30));
    let socket = server.occupy(&long);
    let refused = server.post("", one(3000)).refuses(503, "busy");
    assert!(refused.head.contains("retry-after"));
    assert_eq!(server.unary(&[medium]).await, Err(Code::Unavailable));
    server.post("", short).ok();
    assert!(server.metric("queued_residues") > 0);

    drop(socket);
    let idle = || server.metric("cancelled_total") == 1 && server.metric("queued_residues") == 0;
    wait_for("the cancelling", || idle().then_some(()));
    assert!(server.metric("residues_total") < LONG);
}

#[tokio::test]
async fn a_full_server_says_so_and_stays_healthy() {
    let sandbox = sandbox();
    let server = Server::slow(&sandbox, "--max-requests 1");
    let (mut grpc, long) = (server.grpc().await, request(&[chain("a", LONG)]));
    let call = tokio::spawn(async move { grpc.predict(long).await });
    while server.metric("queued_residues") == 0 {
        assert!(!call.is_finished());
        tokio::task::yield_now().await;
    }
    server.post("", one(5)).refuses(503, "busy");
    server.get("/healthz").ok();

    call.abort();
    while server.metric("queued_residues") > 0 {
        tokio::task::yield_now().await;
    }
    assert!(server.metric("residues_total") < LONG);
    server.post("", one(5)).ok();
}

#[tokio::test]
async fn sigterm_answers_what_is_under_way_and_tells_open_streams() {
    let sandbox = sandbox();
    let server = Server::slow(&sandbox, "");
    let endless = tokio_stream::iter([request(&[chain("a", 5)])]).chain(tokio_stream::pending());
    let stream = server.grpc().await.predict_stream(endless).await;
    let mut stream = stream.unwrap().into_inner();
    stream.message().await.unwrap().unwrap();

    let socket = server.occupy(&one(3000));
    server.process.signal(SIGTERM);
    assert_eq!(
        stream.message().await.unwrap_err().code(),
        Code::Unavailable
    );
    drop(stream);
    // Off this thread, which has to go on answering the server's goodbye.
    let rest = tokio::task::spawn_blocking(move || {
        let answer = Reply::read(socket).json();
        assert_eq!(answer["chains"][0]["ss"].as_str().unwrap().len(), 3000);
        server.process.wait().succeeds();
    });
    rest.await.unwrap();
}

#[test]
fn a_new_model_is_taken_up_without_dropping_a_request() {
    let sandbox = sandbox();
    sandbox.write("new", models::train(&words("--members 1 --seed 5")));
    let [old, new] = ["model", "new"].map(|model| {
        let outcome = sandbox.run(&["predict", "-m", model, "query.pssm", "-f", "json"]);
        outcome.succeeds().stdout.clone()
    });
    let server = Server::start(&sandbox, "");
    let ask = || server.post("", sandbox.read("query.pssm")).ok();
    thread::scope(|scope| {
        let steps = scope.spawn(|| {
            // Overwritten in place, and at first only in part.
            sandbox.write("model", &sandbox.read("new")[..5000]);
            wait_for("a refusal", || {
                (server.metric("failed_reloads_total") > 0).then_some(())
            });
            assert!(ask() == old);
            sandbox.write("model", sandbox.read("new"));
            wait_for("the new model", || (ask() == new).then_some(()));
        });
        while !steps.is_finished() {
            assert!([&old, &new].contains(&&ask()));
        }
    });
}
