//! The inference service: gRPC, HTTP and a web page on one port, in front of one queue.
//!
//! A request passes the `guard`, is decoded by `http` or `grpc`, and is admitted by the `engine`,
//! whose `queue` shares the processors among all requests a slice at a time. Under a language model
//! they take `turns` instead.

mod body;
mod client;
mod connections;
mod engine;
mod grpc;
mod guard;
mod http;
mod limits;
mod metrics;
mod page;
mod queue;
mod refusal;
mod reload;
mod tls;
mod token;
mod trust;
mod turns;

use std::{net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use ensemble::Model;
use futures_util::FutureExt;
use pipeline::prediction::Predictor;
use tokio::{
    net::TcpSocket,
    signal::unix::{SignalKind, signal},
};
use tokio_rustls::TlsAcceptor;
use tracing::{info, warn};

use engine::Engine;
use guard::Guard;
use reload::{ModelFile, check_servable};

pub use client::Client;
pub use limits::LimitFlags;
pub use token::Token;

pub struct Options {
    pub address: SocketAddr,
    /// Gives each prediction a structural class. A later model at the path is taken up.
    pub class_model: Option<PathBuf>,
    pub token: Option<Token>,
    /// PEM files of the certificate chain and of its key.
    pub tls: Option<(PathBuf, PathBuf)>,
    pub limits: LimitFlags,
    /// How long the requests under way get to finish after SIGTERM.
    pub drain: Duration,
}

/// Holds its address but refuses connections until it runs, so that a worker learns of bad options
/// before it trains and not after.
pub struct Server {
    socket: TcpSocket,
    tls: Option<TlsAcceptor>,
    class: Option<(gasvm::Model, ModelFile)>,
    options: Options,
}

impl Server {
    pub fn bind(options: Options) -> Result<Self> {
        let address = options.address;
        let exposed = !address.ip().to_canonical().is_loopback();
        ensure!(
            !exposed || options.token.is_some(),
            "{address} is open to other machines, so it needs a token: \
             give --token-file or set PSRSM_TOKEN"
        );
        let tls = options.tls.as_ref().map(|(c, key)| tls::acceptor(c, key));
        let tls = tls.transpose()?;
        if exposed && tls.is_none() {
            warn!("without --tls-cert, the token and the sequences cross the network unencrypted");
        }
        let bind = || -> std::io::Result<_> {
            let socket = match address {
                SocketAddr::V4(_) => TcpSocket::new_v4()?,
                SocketAddr::V6(_) => TcpSocket::new_v6()?,
            };
            socket.set_reuseaddr(true)?;
            socket.bind(address).map(|()| socket)
        };
        Ok(Self {
            socket: bind().with_context(|| format!("cannot listen on {address}"))?,
            tls,
            class: options
                .class_model
                .clone()
                .map(ModelFile::open)
                .transpose()?,
            options,
        })
    }

    /// Serves the model in a file, and each later one at that path, until SIGTERM or Ctrl-C.
    pub fn serve_file(self, path: PathBuf) -> Result<()> {
        let (model, file) = ModelFile::open(path)?;
        self.run(Model::into(model), None, Some(file))
    }

    /// Serves one model until SIGTERM or Ctrl-C, with its class model unless the options name another.
    pub fn serve_predictor(self, predictor: Predictor) -> Result<()> {
        check_servable(&predictor.model)?;
        self.run(predictor.model, predictor.class, None)
    }

    fn run(
        mut self,
        model: Arc<Model>,
        own_class: Option<Arc<gasvm::Model>>,
        file: Option<ModelFile>,
    ) -> Result<()> {
        svm::Isa::current()?;
        let runtime = tokio::runtime::Runtime::new()?;
        let (class, class_file) = self.class.take().unzip();
        let class = class.map(Arc::new).or(own_class);
        let (engine, queue) = Engine::new(Predictor { model, class }, self.options.limits);
        for file in [file, class_file].into_iter().flatten() {
            runtime.spawn(file.watch(engine.clone()));
        }
        let queue = runtime.spawn_blocking(move || queue.run());
        let outcome = runtime.block_on(async {
            tokio::select! {
                outcome = self.answer(engine) => outcome,
                _ = queue => bail!("the prediction thread failed"),
            }
        });
        runtime.shutdown_background();
        outcome
    }

    async fn answer(self, engine: Arc<Engine>) -> Result<()> {
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut stop = async || {
            tokio::select! { _ = terminate.recv() => (), _ = interrupt.recv() => () }
        };

        let guard = Arc::new(Guard::new(engine.clone(), self.options.token));
        let routes = grpc::routes(engine.clone(), http::router(engine.clone())).await?;
        let routes = routes.layer(axum::middleware::from_fn_with_state(guard, guard::check));
        let server = tonic::transport::Server::builder()
            .accept_http1(true)
            .http2_keepalive_interval(Some(Duration::from_secs(30)))
            .add_routes(routes.into());

        let listener = (self.socket.listen(1024))
            .with_context(|| format!("cannot listen on {}", self.options.address))?;
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        let (address, model) = (listener.local_addr()?, engine.predictor().model.checksum());
        info!(
            "serving model {:.12} on {scheme}://{address}",
            model.to_string()
        );
        let incoming = connections::accept(listener);
        let draining = engine.draining.cancelled();
        let mut serving = match self.tls {
            Some(acceptor) => server
                .serve_with_incoming_shutdown(tls::accept(acceptor, incoming), draining)
                .boxed(),
            None => (server.serve_with_incoming_shutdown(incoming, draining)).boxed(),
        };

        tokio::select! {
            outcome = &mut serving => return Ok(outcome?),
            () = stop() => (),
        }
        info!("stopping when the requests under way are answered");
        engine.draining.cancel();
        tokio::select! {
            outcome = serving => return Ok(outcome?),
            () = stop() => (),
            () = tokio::time::sleep(self.options.drain) => (),
        }
        let cut = engine.requests_under_way();
        ensure!(cut == 0, "stopped with {cut} requests unanswered");
        Ok(())
    }
}
