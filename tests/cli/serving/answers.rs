//! Every way in gives the same predictions.

use proto::inference::{File, ModelInfoRequest, PredictRequest};
use serde_json::json;
use tokio_stream::StreamExt;
use tonic::Code;

use super::{Server, request};
use crate::harness::{Process, Sandbox, repository};
use crate::models::{self, chain, corpus, examples, sandbox, words};

#[tokio::test]
async fn command_line_grpc_and_http_agree_to_the_byte() {
    let sandbox = sandbox();
    // The second stage reads whole chains, and the longest here is voted on in several slices.
    sandbox.write("model", models::train(&words("--members 2 --second-stage")));
    let chains = [examples("test"), vec![chain("one", 1), chain("long", 4500)]].concat();
    sandbox.write("chains", corpus(&chains));
    // With so small a body, the client has to split its batch.
    let (server, narrow) = ["", "--max-body 100000"]
        .map(|f| Server::start(&sandbox, f))
        .into();
    let predict = |source: &str, format| {
        let command = format!("predict {source} chains -f {format}");
        sandbox.run(&words(&command)).succeeds().stdout.clone()
    };
    for format in ["horiz", "ss2", "fasta", "tsv", "svg"] {
        let posted = server.post(&format!("?format={format}"), corpus(&chains));
        assert!(posted.ok() == predict("-m model", format), "{format}");
    }
    let expected = predict("-m model", "json");
    assert!(server.post("", json!({"chains": chains}).to_string()).ok() == expected);
    assert!(predict(&format!("--server {}", narrow.url), "json") == expected);

    let unary = server.unary(&chains).await.unwrap().chains;
    let expected: serde_json::Value = serde_json::from_str(&expected).unwrap();
    for (index, answer) in unary.iter().enumerate() {
        let expected = &expected["chains"][index];
        assert_eq!(expected["ss"], answer.ss);
        assert_eq!(expected["confidence"], json!(answer.confidence));
    }
    let singles: Vec<_> = chains.chunks(1).map(request).collect();
    let mut grpc = server.grpc().await;
    let stream = grpc.predict_stream(tokio_stream::iter(singles)).await;
    let streamed = stream.unwrap().into_inner();
    let streamed = streamed.map(|response| response.unwrap().chains.remove(0));
    assert!(streamed.collect::<Vec<_>>().await == unary);
}

#[tokio::test]
async fn a_file_is_read_as_predict_reads_it() {
    let sandbox = sandbox();
    let server = Server::start(&sandbox, "");
    for name in ["query.pssm", "test.gz"] {
        let expected = sandbox.run(&["predict", "-m", "model", name, "-f", "json"]);
        let (expected, content) = (expected.json(), sandbox.read(name));
        let posted = server.post(&format!("?name={name}"), &content);
        assert_eq!(posted.json(), expected);
        let name = name.into();
        let (chains, file) = (Vec::new(), Some(File { name, content }));
        let answer = server
            .grpc()
            .await
            .predict(PredictRequest { chains, file })
            .await;
        assert_eq!(
            expected["chains"][0]["ss"],
            answer.unwrap().get_ref().chains[0].ss
        );
    }
}

#[tokio::test]
async fn bad_input_is_refused_with_its_cause() {
    let sandbox = sandbox();
    let server = Server::start(&sandbox, "");
    let path = sandbox.path("query.pssm").display().to_string();
    let bare = r#"{"chains": [{"id": "x", "seq": "MK"}]}"#;
    server.post("", bare).refuses(400, "chain x");
    server.post("", &bare[..20]).refuses(400, "line 1");
    server.post("", "").refuses(400, "query");
    server.post("?format=pdf", bare).refuses(400, "formats are");
    server.post("?path=x", bare).refuses(400, "unknown field");
    // A path is only ever text.
    server
        .post(&format!("?name={path}"), &path)
        .refuses(400, "");
    server.get("/../model").refuses(404, "nothing");

    let mut ragged = request(&[chain("x", 5)]);
    ragged.chains[0].pssm.pop();
    let status = server.grpc().await.predict(ragged).await.unwrap_err();
    assert_eq!(status.code(), Code::InvalidArgument);
    assert!(status.message().contains("99 PSSM scores for 5 residues"));
}

#[tokio::test]
async fn the_server_describes_itself() {
    let sandbox = sandbox();
    let server = Server::start(&sandbox, "--max-chain 777");
    let checksum = &sandbox.run(&words("inspect model --json")).json()["checksum"];
    let info = server.get("/v1/model").json();
    assert!(info["checksum"] == *checksum && info["limits"]["chain_residues"] == 777);
    let info = server
        .grpc()
        .await
        .get_model_info(ModelInfoRequest {})
        .await;
    assert_eq!(*checksum, info.unwrap().get_ref().checksum);

    let api = server.get("/openapi.json").json();
    for (path, methods) in api["paths"].as_object().unwrap() {
        let expected = if methods["get"].is_object() { 200 } else { 405 };
        assert_eq!(server.get(path).status, expected, "{path}");
    }
}

#[test]
fn a_worker_goes_on_to_serve_what_it_trained() {
    let sandbox = Sandbox::new();
    let worker = sandbox.spawn(&words(
        "worker --join model.run/access.json --serve 127.0.0.1:0",
    ));
    let [corpus, query] = ["train.jsonl.gz", "1UBI_A.pssm"].map(|name| format!("examples/{name}"));
    let (corpus, query) = (repository(&corpus), repository(&query));
    let train = [
        words("train -o model --workers 0 --members 1"),
        vec![&corpus],
    ];
    sandbox.run(&train.concat()).succeeds();

    let server = Server::of(worker);
    let [local, remote] = [["-m", "model"], ["--server", &server.url]].map(|[flag, value]| {
        sandbox
            .run(&["predict", flag, value, &query, "-f", "json"])
            .json()
    });
    assert_eq!(local, remote);
    server.process.signal(nix::sys::signal::SIGTERM);
    server.process.wait().succeeds();
}

#[test]
fn a_sequence_only_model_answers_fasta_as_the_command_line_does() {
    let (sandbox, fasta) = (
        crate::sequence_only::trained(),
        ">a\nMQIFVKTLTGKTITLEVEPS\n",
    );
    sandbox.write("a.fasta", fasta);
    let mut predict = sandbox.command(&words("predict -m model a.fasta --format tsv"));
    let expected = Process::start(predict.env("PSRSM_WEIGHTS", "weights")).wait();
    let server = Server::with(&sandbox, "", &[("PSRSM_WEIGHTS", "weights")]);
    assert_eq!(
        server.post("?format=tsv", fasta).body,
        expected.succeeds().stdout
    );
}

#[test]
fn eight_states_and_disorder_reach_every_client() {
    let sandbox = sandbox();
    let resolve = |chain: protein::Chain| {
        let resolved = (0..chain.len()).map(|residue| residue >= 10).collect();
        chain.with_resolved(resolved).unwrap()
    };
    let chains = Vec::from_iter(examples("train").into_iter().take(20).map(resolve));
    sandbox.write("c.jsonl", crate::models::corpus(&chains));
    let recipe = "targets = ['ss8', 'disorder']\nsamples = 500\nbins = []\nmembers = 1";
    sandbox.write("r.toml", recipe);
    sandbox
        .run(&words("train c.jsonl --recipe r.toml -o model"))
        .succeeds();

    let server = Server::start(&sandbox, "");
    let answer = server.post("", sandbox.read("query.pssm")).json();
    let chain = &answer["chains"][0];
    assert!(chain["ss8"].is_string() && chain["p_disorder"].is_array());
    for source in ["-m model".into(), format!("--server {}", server.url)] {
        let command = format!("predict query.pssm -f json {source}");
        assert_eq!(sandbox.run(&words(&command)).json(), answer);
    }
}
