use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use crate::Builtin;
use anyhow::{Context, Result};
use clap::value_parser;
use worker::serve::{LimitFlags, Options, Server, Token};

use crate::cli::model_flags::builtins;

/// Serve a model over gRPC, HTTP and a web page, all on one port
///
/// A new model at the same path is taken up without a restart. SIGTERM or Ctrl-C stops the server
/// once the requests under way are answered.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm serve
  psrsm serve -m model.psrsm
  curl --data-binary @query.pssm 'http://127.0.0.1:8080/v1/predict?format=horiz'
  psrsm serve -m model.psrsm --listen 0.0.0.0:8443 --token-file token \\
      --tls-cert cert.pem --tls-key key.pem")]
pub struct Args {
    /// A model from `psrsm train` [default: the built-in one, which needs only sequences]
    #[arg(short, long)]
    model: Option<PathBuf>,
    /// Which built-in model: large is more accurate, and three to four times slower [default: base]
    #[arg(long, conflicts_with = "model", ignore_case = true, value_parser = builtins())]
    builtin: Option<Builtin>,
    /// Any address but loopback needs a token; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    #[arg(value_parser = parse_address)]
    listen: SocketAddr,
    #[command(flatten)]
    serving: Serving,
}

/// Shared with `psrsm worker --serve`.
#[derive(clap::Args)]
#[command(next_help_heading = "Serving")]
pub struct Serving {
    /// Also give each chain's structural class, by this model from `psrsm class train`
    #[arg(long, value_name = "MODEL")]
    class_model: Option<PathBuf>,
    /// Holds the token that clients must send [default: $PSRSM_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Serve over TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The largest HTTP body or gRPC message
    #[arg(long, value_name = "BYTES", default_value_t = 8 << 20)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_body: u32,
    /// The longest chain [default: 40000, or --max-request if that is less]
    #[arg(long, value_name = "RESIDUES")]
    #[arg(value_parser = value_parser!(u32).range(1..=protein::MAX_RESIDUES as i64))]
    max_chain: Option<u32>,
    /// The most residues in a request [default: 100000, or a minute of one core under a language model]
    #[arg(long, value_name = "RESIDUES")]
    #[arg(value_parser = value_parser!(u32).range(1..=protein::MAX_RESIDUES as i64))]
    max_request: Option<u32>,
    /// The most residues in the queue, besides short requests [default: twice --max-request]
    #[arg(long, value_name = "RESIDUES", value_parser = value_parser!(u32).range(1..))]
    max_queue: Option<u32>,
    /// How long an HTTP body or a gRPC message may take to arrive
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_upload: u32,
    /// The most requests and streams under way
    #[arg(long, value_name = "N", default_value_t = 128)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_requests: u32,
    /// How long the requests under way get to finish after SIGTERM
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    drain: u32,
}

impl Serving {
    pub fn bind(self, address: SocketAddr) -> Result<Server> {
        Server::bind(Options {
            address,
            class_model: self.class_model,
            token: Token::find(self.token_file.as_deref())?,
            tls: self.tls_cert.zip(self.tls_key),
            limits: LimitFlags {
                body_bytes: self.max_body as usize,
                chain_residues: self.max_chain.map(|most| most as usize),
                request_residues: self.max_request.map(|most| most as usize),
                queue_residues: self.max_queue.map(|most| most as usize),
                requests: self.max_requests as usize,
                upload: Duration::from_secs(self.max_upload.into()),
            },
            drain: Duration::from_secs(self.drain.into()),
        })
    }
}

/// Of a name's addresses, IPv4 is the one that every client tries.
pub fn parse_address(text: &str) -> Result<SocketAddr> {
    let found = text.to_socket_addrs().ok();
    (found.and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6)))
        .context("expected HOST:PORT, such as 127.0.0.1:8080")
}

pub fn run(args: Args) -> Result<()> {
    let server = args.serving.bind(args.listen)?;
    match args.model {
        Some(path) => server.serve_file(path),
        None => server.serve_predictor(args.builtin.unwrap_or_default().open()?),
    }
}
