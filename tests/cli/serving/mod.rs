//! `psrsm serve`, `psrsm worker --serve` and `psrsm predict --server`.

mod access;
mod answers;
mod class;
mod fairness;
mod load;
mod warnings;

use std::io::{Read, Write};
use std::net::TcpStream;

use proto::inference::inference_client::InferenceClient;
use proto::inference::{PredictRequest, PredictResponse};
use serde_json::Value;
use tonic::transport::{Channel, Endpoint};

use crate::harness::{Process, Sandbox, wait_for};
use crate::models::words;

struct Server {
    process: Process,
    url: String,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Server {
    /// Serves the sandbox's `model` on a free port.
    fn start(sandbox: &Sandbox, flags: &str) -> Self {
        Self::with(sandbox, flags, &[])
    }

    /// Computes slowly enough for a test to act in the middle of a long chain.
    fn slow(sandbox: &Sandbox, flags: &str) -> Self {
        let environment = [("PSRSM_ISA", "scalar"), ("RAYON_NUM_THREADS", "1")];
        Self::with(sandbox, flags, &environment)
    }

    fn with(sandbox: &Sandbox, flags: &str, environment: &[(&str, &str)]) -> Self {
        let command = format!("serve -m model --listen 127.0.0.1:0 {flags}");
        let mut command = sandbox.command(&words(command.trim()));
        Self::of(Process::start(command.envs(environment.iter().copied())))
    }

    fn of(mut process: Process) -> Self {
        let line = process.wait_for_log("serving model");
        let url = line.rsplit(' ').next().unwrap().to_owned();
        Self { process, url }
    }

    fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    /// Sends an HTTP/1.0 request and leaves its reply unread. `headers` are whole lines.
    fn send(&self, request: &str, headers: &str, body: impl AsRef<[u8]>) -> TcpStream {
        let (body, mut socket) = (body.as_ref(), TcpStream::connect(self.address()).unwrap());
        let head = format!(
            "{request} HTTP/1.0\r\n{headers}Host: {}\r\nContent-Length: {}\r\n\r\n",
            self.address(),
            body.len()
        );
        socket.write_all(&[head.as_bytes(), body].concat()).unwrap();
        socket
    }

    fn get(&self, path: &str) -> Reply {
        Reply::read(self.send(&format!("GET {path}"), "", ""))
    }

    fn post(&self, query: &str, body: impl AsRef<[u8]>) -> Reply {
        Reply::read(self.send(&format!("POST /v1/predict{query}"), "", body))
    }

    fn metric(&self, name: &str) -> usize {
        let (text, name) = (self.get("/metrics").body, format!("psrsm_serve_{name} "));
        let value = text.lines().find_map(|line| line.strip_prefix(&name));
        value.unwrap().parse().unwrap()
    }

    /// Returns once the request is in the queue.
    fn occupy(&self, body: &str) -> TcpStream {
        let socket = self.send("POST /v1/predict", "", body);
        wait_for("work", || {
            (self.metric("queued_residues") > 0).then_some(())
        });
        socket
    }

    async fn channel(&self) -> Channel {
        let endpoint = Endpoint::from_shared(self.url.clone()).unwrap();
        endpoint.connect().await.unwrap()
    }

    async fn grpc(&self) -> InferenceClient<Channel> {
        InferenceClient::new(self.channel().await)
    }

    async fn unary(&self, chains: &[protein::Chain]) -> Result<PredictResponse, tonic::Code> {
        let response = self.grpc().await.predict(request(chains)).await;
        response.map(|r| r.into_inner()).map_err(|s| s.code())
    }
}

fn request(chains: &[protein::Chain]) -> PredictRequest {
    PredictRequest {
        chains: chains.iter().map(Into::into).collect(),
        file: None,
    }
}

impl Reply {
    fn read(mut socket: TcpStream) -> Self {
        let mut text = String::new();
        socket.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Self {
            status: head[9..12].parse().unwrap(),
            head: head.into(),
            body: body.into(),
        }
    }

    #[track_caller]
    fn ok(self) -> String {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    #[track_caller]
    fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    fn refuses(self, status: u16, cause: &str) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        let body: Value = serde_json::from_str(&self.body).unwrap();
        assert!(body["error"].as_str().unwrap().contains(cause), "{body}");
        self
    }
}
