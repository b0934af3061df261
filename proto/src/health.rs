//! A port without TLS for probes and scrapers, which cannot hold a run's credentials.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use axum::Router;
use axum::routing::get;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;

/// Answers gRPC health checks, `GET /healthz` and `pages` for as long as the current runtime lives.
/// Returns the address that it got.
pub fn serve(address: SocketAddr, pages: Router) -> Result<SocketAddr> {
    let incoming =
        TcpIncoming::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    let address = incoming.local_addr()?;
    let (_, health) = tonic_health::server::health_reporter();
    let pages = pages.route("/healthz", get(async || "ok\n"));
    let routes = Routes::from(pages).add_service(health);
    tokio::spawn(
        Server::builder()
            .accept_http1(true)
            .add_routes(routes)
            .serve_with_incoming(incoming),
    );
    Ok(address)
}
