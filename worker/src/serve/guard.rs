//! What is decided from a request's headers, before its body takes any memory: who may ask, and
//! whether there is room.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderName, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};

use tonic::transport::server::TlsConnectInfo;

use super::{
    body::{discard, timed},
    connections::Activity,
    engine::{Engine, Slot},
    grpc, http,
    metrics::Protocol,
    page,
    refusal::Refusal,
    token::Token,
};

pub struct Guard {
    engine: Arc<Engine>,
    token: Option<Token>,
}

pub async fn check(State(guard): State<Arc<Guard>>, mut request: Request, next: Next) -> Response {
    let is_grpc = grpc::is_grpc(request.headers());
    let Err(refusal) = guard.admit(&mut request) else {
        // A slot must outlast the request's parts, which a handler drops early.
        let _slot = request.extensions().get::<Slot>().cloned();
        if is_grpc {
            let is_stream = grpc::is_stream(request.uri().path());
            request = request.map(|body| timed(body, guard.engine.flags.upload, is_stream));
        }
        return grpc::with_usual_code(next.run(request).await);
    };
    if is_grpc {
        guard.engine.metrics.refused(Protocol::Grpc, &refusal);
        return tonic::Status::from(refusal).into_http();
    }
    guard.engine.metrics.refused(Protocol::Http, &refusal);
    if !request.headers().contains_key(header::EXPECT) {
        discard(request.into_body()).await;
    }
    refusal.into_response()
}

impl Guard {
    pub fn new(engine: Arc<Engine>, token: Option<Token>) -> Self {
        Self { engine, token }
    }

    fn admit(&self, request: &mut Request) -> Result<(), Refusal> {
        let path = request.uri().path();
        if page::has(path) || path == http::HEALTH || path.starts_with(grpc::HEALTH) {
            return Ok(());
        }
        match &self.token {
            Some(token) if token.admits(text(request, header::AUTHORIZATION)) => (),
            Some(_) => return Err(Refusal::Unauthenticated),
            None if is_local(request) => (),
            None => return Err(Refusal::Foreign),
        }
        if [http::PREDICT, http::RENDER].contains(&path) || path.starts_with(grpc::PREDICT) {
            let most = self.engine.flags.body_bytes;
            if (text(request, header::CONTENT_LENGTH).parse()).is_ok_and(|n: usize| n > most) {
                return Err(self.engine.limits().body_too_large());
            }
            let known = request.extensions();
            let secure = known.get::<TlsConnectInfo<Arc<Activity>>>();
            let connection = known.get().or(secure.map(TlsConnectInfo::get_ref));
            let slot = self.engine.slot(connection.map(|own| own.keep_open()))?;
            request.extensions_mut().insert(slot);
        }
        Ok(())
    }
}

/// Any site's script can make its visitor's browser call a loopback port. The browser then sends
/// that site's name, as `Origin` or (after DNS rebinding) as `Host`.
fn is_local(request: &Request) -> bool {
    let authority = request.uri().authority().map(Authority::as_str);
    let authority = authority.unwrap_or(text(request, header::HOST));
    let origin = text(request, header::ORIGIN);
    let same_origin = origin.is_empty() || origin.split("://").nth(1) == Some(authority);
    same_origin && is_loopback(authority)
}

/// Takes a host, with or without its port.
pub fn is_loopback(authority: &str) -> bool {
    authority.parse::<Authority>().is_ok_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        let ip = host.parse::<IpAddr>().map(|ip| ip.to_canonical());
        host.eq_ignore_ascii_case("localhost") || ip.is_ok_and(|ip| ip.is_loopback())
    })
}

fn text(request: &Request, name: HeaderName) -> &str {
    let value = request.headers().get(name);
    value.and_then(|value| value.to_str().ok()).unwrap_or("")
}
