//! Which servers `--ca-cert` lets the client trust.
//!
//! A plain `openssl req -x509` makes a certificate that calls itself an authority and names no
//! host, and WebPKI refuses a server for either. Yet a server that presents the very certificate
//! that the user gave, and proves in the handshake that it has the key, is the one meant.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, anyhow};
use rustls::{
    CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    client::{WebPkiServerVerifier, verify_server_name},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};

use super::tls;

#[derive(Debug)]
struct Verifier {
    given: Vec<CertificateDer<'static>>,
    webpki: Arc<WebPkiServerVerifier>,
}

/// Trusts the certificates in a PEM file, and those that they have signed.
pub fn verifier(path: &Path) -> Result<Arc<dyn ServerCertVerifier>> {
    let (given, mut roots) = (tls::certificates(path)?, RootCertStore::empty());
    roots.add_parsable_certificates(given.iter().cloned());
    let provider = tls::provider();
    let webpki = WebPkiServerVerifier::builder_with_provider(roots.into(), provider)
        .build()
        .with_context(|| format!("{} holds no PEM certificate", path.display()))?;
    Ok(Arc::new(Verifier { given, webpki }))
}

/// Adds the remedy to a failure to connect that is a certificate's.
pub fn explain(cause: String) -> anyhow::Error {
    if !cause.contains("invalid peer certificate") {
        return anyhow!(cause);
    }
    anyhow!(
        "{cause}; --ca-cert needs the server's own certificate or its authority's, in date and for \
         this host. To make one: openssl req -x509 -newkey rsa:2048 -nodes -days 365 \
         -subj /CN=HOST -addext subjectAltName=DNS:HOST -keyout key.pem -out cert.pem"
    )
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verdict = (self.webpki).verify_server_cert(presented, intermediates, name, ocsp, now);
        let is_given = self.given.iter().any(|given| given == presented);
        match verdict {
            // WebPKI checks the dates before it objects to an authority, which is `Other`.
            Err(Error::InvalidCertificate(
                CertificateError::Other(_) | CertificateError::NotValidForNameContext { .. },
            )) if is_given => {}
            verdict => return verdict,
        }
        // A certificate that does name hosts is good for those alone.
        match verify_server_name(&ParsedCertificate::try_from(presented)?, name) {
            Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext {
                presented: hosts,
                ..
            })) if hosts.is_empty() => {}
            named => named?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        (self.webpki).verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        (self.webpki).verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.webpki.supported_verify_schemes()
    }
}
