//! TLS for both protocols. tonic's own offers only HTTP/2, which shuts out most HTTP clients.

use std::{io, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use futures_util::{Stream, StreamExt};
use rustls::{
    ServerConfig,
    crypto::{CryptoProvider, ring},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::time::timeout;
use tokio_rustls::{TlsAcceptor, server::TlsStream};

use super::connections::{self, Connection};

const HANDSHAKE: Duration = Duration::from_secs(10);

#[allow(deprecated, reason = "the alternative, aws-lc, is a large C library")]
pub fn provider() -> Arc<CryptoProvider> {
    ring::default_provider().into()
}

pub fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read a certificate from {}", path.display()))
}

pub fn acceptor(certificate: &Path, key: &Path) -> Result<TlsAcceptor> {
    let chain = certificates(certificate)?;
    let secret = PrivateKeyDer::from_pem_file(key)
        .with_context(|| format!("cannot read a private key from {}", key.display()))?;
    let mut config = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, secret)
        .with_context(|| {
            format!(
                "cannot use {} with {}",
                certificate.display(),
                key.display()
            )
        })?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(Arc::new(config).into())
}

/// Handshakes overlap, so that a slow client delays no other.
pub fn accept(
    acceptor: TlsAcceptor,
    incoming: impl Stream<Item = io::Result<Connection>>,
) -> impl Stream<Item = io::Result<TlsStream<Connection>>> {
    let handshake = move |socket: io::Result<Connection>| {
        let acceptor = acceptor.clone();
        async move { timeout(HANDSHAKE, acceptor.accept(socket?)).await? }
    };
    incoming
        .map(handshake)
        .buffer_unordered(connections::MOST + 1)
}
