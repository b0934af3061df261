//! A blocking client of the gRPC interface, for `psrsm predict --server`.

use std::{
    path::Path,
    sync::Mutex,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, ensure};
use prost::Message;
use protein::{Chain, Prediction, input::Need};
use proto::inference::{
    self as messages, ModelInfoRequest, PredictRequest, PredictResponse,
    inference_client::InferenceClient,
};
use tokio::runtime::Runtime;
use tonic::{
    Code, Request, Status,
    transport::{Channel, ClientTlsConfig, Endpoint},
};

use super::{guard::is_loopback, token::Token, trust};

/// How long a busy or restarting server is asked again.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    url: String,
    token: Option<Token>,
    stub: InferenceClient<Channel>,
    limits: messages::Limits,
    need: Need,
    /// The checksum of the model that last answered.
    model: Mutex<String>,
    runtime: Runtime,
}

impl Client {
    /// An `https` server is checked against `authority`, a PEM file, or else the system's roots.
    pub fn connect(url: &str, token: Option<Token>, authority: Option<&Path>) -> Result<Self> {
        // A token leaves this machine in the clear only if the URL asks for that.
        let is_secret = authority.is_some() || (token.is_some() && !is_loopback(url));
        let scheme = match url.contains("://") {
            true => "",
            false if is_secret => "https://",
            false => "http://",
        };
        let url = format!("{scheme}{url}");
        let mut endpoint = (Endpoint::from_shared(url.clone()))
            .with_context(|| format!("{url} is not a URL"))?
            .connect_timeout(Duration::from_secs(10))
            .http2_keep_alive_interval(Duration::from_secs(30));
        if endpoint.uri().scheme_str() == Some("https") {
            let tls = ClientTlsConfig::new();
            endpoint = match authority {
                Some(path) => endpoint.tls_config_with_verifier(tls, trust::verifier(path)?)?,
                None => endpoint.tls_config(tls.with_native_roots())?,
            };
        } else {
            ensure!(authority.is_none(), "--ca-cert needs an https:// URL");
        }
        let runtime = Runtime::new()?;
        let channel = (runtime.block_on(endpoint.connect()))
            .map_err(|error| trust::explain(anyhow!(error).root_cause().to_string()))
            .with_context(|| format!("cannot connect to {url}"))?;
        let mut client = Self {
            stub: InferenceClient::new(channel).max_decoding_message_size(64 << 20),
            limits: Default::default(),
            need: Need::Sequences,
            model: Mutex::default(),
            url,
            token,
            runtime,
        };
        let request = client.request(ModelInfoRequest {})?;
        let info = client.runtime.block_on(client.stub.get_model_info(request));
        let info = info.map_err(|status| client.explain(&status))?.into_inner();
        client.limits = info.limits.unwrap_or_default();
        // Not read as a recipe, since a later server's may have keys that we do not know.
        let recipe: toml::Table = info.recipe.parse()?;
        let source = recipe.get("channels").and_then(|own| own.get("source"));
        if source.is_some_and(|source| matches!(source.as_str(), Some("pssm" | "profile"))) {
            client.need = Need::Profiles;
        }
        Ok(client)
    }

    /// What the server's model needs of a chain.
    pub fn need(&self) -> Need {
        self.need
    }

    /// The residues of the longest chain that the server takes.
    pub fn longest(&self) -> usize {
        self.limits.chain_residues as usize
    }

    /// A prediction per chain, from as few requests as the server's limits allow.
    pub fn predict(&self, chains: &[Chain]) -> Result<Vec<Prediction>> {
        let request = PredictRequest {
            chains: chains.iter().map(Into::into).collect(),
            file: None,
        };
        let residues: usize = chains.iter().map(Chain::len).sum();
        let charge = self.limits.chain_charge * chains.len().saturating_sub(1) as u64;
        let fits = residues as u64 + charge <= self.limits.request_residues
            && request.encoded_len() as u64 <= self.limits.body_bytes;
        if !fits && chains.len() > 1 {
            let (first, second) = chains.split_at(chains.len() / 2);
            return Ok([self.predict(first)?, self.predict(second)?].concat());
        }
        let response = self.send(&request)?;
        let before = std::mem::replace(
            &mut *self.model.lock().expect("no holder panics"),
            response.model.clone(),
        );
        if !before.is_empty() && before != response.model {
            let (id, model) = (chains.first().map_or("", Chain::id), &response.model);
            tracing::warn!("from chain {id} on, the server answers with a new model, {model:.12}");
        }
        let answers = response.chains;
        let predictions = answers.iter().zip(chains).map(|(a, chain)| a.of(chain));
        (predictions.collect::<Option<Vec<_>>>())
            .filter(|predictions| predictions.len() == chains.len())
            .with_context(|| format!("{} answered for other chains", self.url))
    }

    fn send(&self, message: &PredictRequest) -> Result<PredictResponse> {
        let (started, mut pause) = (Instant::now(), Duration::from_millis(100));
        loop {
            let request = self.request(message.clone())?;
            match self.runtime.block_on(self.stub.clone().predict(request)) {
                Ok(response) => return Ok(response.into_inner()),
                Err(status)
                    if status.code() == Code::Unavailable && started.elapsed() < PATIENCE =>
                {
                    tracing::info!("{}; waiting", self.explain(&status));
                    std::thread::sleep(pause);
                    pause = (2 * pause).min(Duration::from_secs(10));
                }
                Err(status) => return Err(self.explain(&status)),
            }
        }
    }

    fn request<T>(&self, message: T) -> Result<Request<T>> {
        let mut request = Request::new(message);
        if let Some(token) = &self.token {
            (request.metadata_mut()).insert("authorization", token.header().parse()?);
        }
        Ok(request)
    }

    fn explain(&self, status: &Status) -> anyhow::Error {
        let cause = match (status.code(), &self.token) {
            (Code::Unauthenticated, None) => "it needs a token: give --token-file or PSRSM_TOKEN",
            (Code::Unauthenticated, Some(_)) => "it refused the token",
            _ => status.message(),
        };
        anyhow!("{}: {cause}", self.url)
    }
}
