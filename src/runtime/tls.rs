//! Verified TLS to a database's pods.

use std::sync::Arc;

use rustls::{
    ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};
use sha2::{Digest, Sha256};

/// Trusts a server whose certificate is in `pem`, or was issued for its name by one that is. It also trusts
/// the certificates with the given [`fingerprint`]s.
pub(crate) fn trusting(pem: &[u8], fingerprints: &[String]) -> Result<Arc<ClientConfig>, String> {
    let provider = provider();
    let listed: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().collect();
    let known = listed.iter().map(|it| fingerprint(it)).chain(fingerprints.iter().cloned()).collect();
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(listed);
    let issued = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone())
        .build()
        .map_err(|_| "it holds no certificate in PEM form")?;
    let verifier = Arc::new(Verifier { known, issued });
    Ok(Arc::new(
        ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(verifier)
            .with_no_client_auth(),
    ))
}

/// Trusts what the operating system does, or the file that `SSL_CERT_FILE` names.
pub(super) fn of_the_system() -> Result<ClientConfig, Error> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(config.with_root_certificates(roots).with_no_client_auth())
}

#[allow(deprecated, reason = "kube uses ring too, and one provider keeps the binary small")]
fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

pub(crate) fn fingerprint(der: &[u8]) -> String {
    format!("{:x}", Sha256::digest(der))
}

/// The fingerprint of the first certificate in `pem`, and when it ends, in Unix seconds.
pub(crate) fn leaf(pem: &[u8]) -> Option<(String, i64)> {
    let der = CertificateDer::from_pem_slice(pem).ok()?;
    let (_, certificate) = x509_parser::parse_x509_certificate(&der).ok()?;
    Some((fingerprint(&der), certificate.validity().not_after.timestamp()))
}

/// The usual verifier alone refuses a self-signed certificate, even when it is the trusted one.
#[derive(Debug)]
struct Verifier {
    known: Vec<String>,
    issued: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.known.contains(&fingerprint(certificate)) {
            return Ok(ServerCertVerified::assertion());
        }
        self.issued.verify_server_cert(certificate, chain, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.issued.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.issued.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.issued.supported_verify_schemes()
    }
}
