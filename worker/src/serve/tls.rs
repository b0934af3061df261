//! TLS for both protocols. tonic's own offers only HTTP/2, which shuts out most HTTP clients.

use std::{io, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use futures_util::{Stream, StreamExt};
use rustls::{
    ServerConfig,
    crypto::ring,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::{net::TcpStream, time::timeout};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tonic::transport::server::TcpIncoming;

const HANDSHAKE: Duration = Duration::from_secs(10);
const HANDSHAKES_AT_ONCE: usize = 1024;

pub fn acceptor(certificate: &Path, key: &Path) -> Result<TlsAcceptor> {
    let chain = CertificateDer::pem_file_iter(certificate)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read a certificate from {}", certificate.display()))?;
    let secret = PrivateKeyDer::from_pem_file(key)
        .with_context(|| format!("cannot read a private key from {}", key.display()))?;
    #[allow(deprecated, reason = "the alternative, aws-lc, is a large C library")]
    let mut config = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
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
    incoming: TcpIncoming,
) -> impl Stream<Item = io::Result<TlsStream<TcpStream>>> {
    let handshake = move |socket: io::Result<TcpStream>| {
        let acceptor = acceptor.clone();
        async move { timeout(HANDSHAKE, acceptor.accept(socket?)).await? }
    };
    incoming.map(handshake).buffer_unordered(HANDSHAKES_AT_ONCE)
}
