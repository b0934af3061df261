//! A file is read as the command line reads it, and the answer says what became of each record.

use proto::inference::{File, PredictRequest};
use serde_json::json;

use super::Server;
use crate::models::{self, chain, words};
use crate::sequence_only;
use crate::sequences::{MIXED, lengths, mixed};

#[tokio::test]
async fn every_protocol_carries_the_warnings() {
    let sandbox = sequence_only::trained();
    let server = Server::with(&sandbox, "", &[("PSRSM_WEIGHTS", "weights")]);
    let answer = server.post("?name=in.fa", mixed()).json();
    assert_eq!((&*lengths(&answer), &answer["skipped"]), (MIXED, &json!(2)));

    let head = server.post("?name=in.fa&format=tsv", mixed()).head;
    assert!(
        head.contains("psrsm-skipped: 2\r\npsrsm-warnings: 6\r\n"),
        "{head}"
    );
    assert!(head.contains("psrsm-warning: skipped in.fa, line 9, chain g?ne: this is DNA"));

    let (name, content) = ("in.fa".into(), mixed().into());
    let request = PredictRequest {
        file: Some(File { name, content }),
        ..Default::default()
    };
    let response = server
        .grpc()
        .await
        .predict(request)
        .await
        .unwrap()
        .into_inner();
    assert_eq!((response.chains.len(), response.skipped), (7, 2));
    assert_eq!(json!(response.warnings), answer["warnings"]);

    sandbox.write("in.fa", mixed());
    let command = format!("predict in.fa -f json --server {}", server.url);
    let outcome = sandbox.run(&words(&command));
    assert_eq!(outcome.json()["chains"], answer["chains"]);
    for warning in &response.warnings {
        outcome.logs(warning);
    }

    let listed = json!({"chains": [{"id": "a", "seq": "MK"}, {"id": "b", "seq": "CGCGAATTCGCG"}]});
    server
        .post("", listed.to_string())
        .refuses(400, "chain b: this is DNA");
}

#[tokio::test]
async fn percentages_are_no_profile() {
    let server = Server::start(&models::sandbox(), "");
    let percent = chain("a", 30).pssm().unwrap().mapv(|score| 50 + 5 * score);
    let chains = [chain("a", 30).with_pssm(percent).unwrap()];
    let body = json!({"chains": chains}).to_string();
    server.post("", body).refuses(400, "not PSI-BLAST's scores");
    assert_eq!(
        server.unary(&chains).await,
        Err(tonic::Code::InvalidArgument)
    );
}

#[test]
fn predict_skips_a_chain_that_is_too_long_for_the_server() {
    let sandbox = crate::models::sandbox();
    let server = Server::start(&sandbox, "--max-chain 100");
    sandbox.write(
        "in",
        crate::models::corpus(&[chain("a", 30), chain("long", 101), chain("b", 30)]),
    );
    let outcome = sandbox.run(&["predict", "in", "--server", &server.url]);
    outcome
        .succeeds()
        .logs("chain long: has 101 residues")
        .logs("predicted 2 chain(s); skipped 1");
}
