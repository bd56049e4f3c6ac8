//! HTTP and HTTPS clients, for requests that carry a password.

use std::time::Duration;

use reqwest::Url;
use reqwest::blocking::{Client, ClientBuilder};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub fn client_for(url: &Url) -> ClientBuilder {
    // Fails only when a provider is installed already.
    #[allow(
        deprecated,
        reason = "the other provider is a large C library to compile"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .connect_timeout(CONNECT_TIMEOUT)
        // A redirect could take the password elsewhere.
        .redirect(reqwest::redirect::Policy::none());
    if matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // Loading the system's certificates is slow, and fails where there are none.
        builder = builder.tls_certs_only([]);
    }
    builder
}
