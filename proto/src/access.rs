//! The access file: where a run's coordinator listens, and the secret that admits its holder.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base::atomic::AtomicFile;
use serde::{Deserialize, Serialize};
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

const FORMAT: u32 = 1;
/// The certificate stands for a run, not a host, so the coordinator may move.
const CERTIFIED_NAME: &str = "psrsm";
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);

/// Not `Debug`, so that it cannot end up in a log.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Access {
    format: u32,
    /// Each `host:port`; workers try them in order.
    pub addresses: Vec<String>,
    /// The run is over, and these credentials open nothing any more.
    #[serde(default)]
    pub finished: bool,
    #[serde(flatten)]
    pub credentials: Credentials,
}

/// A self-signed certificate and its key, as PEM. Each end presents it and trusts nothing else.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Credentials {
    certificate: String,
    key: String,
}

impl Access {
    pub fn new(addresses: Vec<String>, credentials: Credentials) -> Self {
        Self {
            format: FORMAT,
            addresses,
            finished: false,
            credentials,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            // Serde's own message may quote the content.
            let access: Self = serde_json::from_slice(&fs::read(path)?).map_err(|error| {
                anyhow::anyhow!("line {} is damaged, or it is no access file", error.line())
            })?;
            ensure!(
                access.format == FORMAT,
                "it is from an incompatible version of psrsm"
            );
            ensure!(!access.addresses.is_empty(), "it has no address");
            let server =
                tonic::transport::Server::builder().tls_config(access.credentials.server());
            ensure!(server.is_ok(), "its certificate or key is damaged");
            Ok(access)
        };
        read().with_context(|| format!("cannot use the access file {}", path.display()))
    }

    /// Only the owner can read the file.
    pub fn write(&self, path: &Path) -> Result<()> {
        Ok(self.stage(path)?.commit()?)
    }

    /// The same without waiting for the disk, where no worker could outlive a power cut.
    pub fn write_unsynced(&self, path: &Path) -> Result<()> {
        Ok(self.stage(path)?.commit_unsynced()?)
    }

    fn stage(&self, path: &Path) -> Result<AtomicFile> {
        let mut file = AtomicFile::create_private(path)?;
        file.write_all(&serde_json::to_vec_pretty(self)?)?;
        Ok(file)
    }
}

impl Credentials {
    pub fn generate() -> Result<Self> {
        let made = rcgen::generate_simple_self_signed([CERTIFIED_NAME.to_owned()])?;
        Ok(Self {
            certificate: made.cert.pem(),
            key: made.signing_key.serialize_pem(),
        })
    }

    pub fn server(&self) -> ServerTlsConfig {
        ServerTlsConfig::new()
            .identity(self.identity())
            .client_ca_root(Certificate::from_pem(&self.certificate))
            .timeout(HANDSHAKE_TIMEOUT)
    }

    pub fn client(&self) -> ClientTlsConfig {
        ClientTlsConfig::new()
            .identity(self.identity())
            .ca_certificate(Certificate::from_pem(&self.certificate))
            .domain_name(CERTIFIED_NAME)
            .timeout(HANDSHAKE_TIMEOUT)
    }

    fn identity(&self) -> Identity {
        Identity::from_pem(&self.certificate, &self.key)
    }
}
