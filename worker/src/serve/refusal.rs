//! Why a request got no prediction, and the code that says so in each protocol.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use tonic::Code;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("this server needs its token, as the header `Authorization: Bearer TOKEN`")]
    Unauthenticated,
    #[error("a server without a token answers only requests for localhost, from its own page")]
    Foreign,
    #[error("there is nothing at this path; /openapi.json lists what there is")]
    NotFound,
    #[error("this path takes another method; /openapi.json says which")]
    Method,
    #[error("the request took too long to arrive")]
    Slow,
    #[error("the server is busy; try again in a moment")]
    Busy,
    #[error("the server is stopping; try again")]
    Stopping,
    #[error("the server failed; its log has the cause")]
    Failed,
}

impl Refusal {
    /// Logs the cause, which may name the server's files, and keeps it from the client.
    pub fn failed(cause: impl std::fmt::Display) -> Self {
        tracing::error!("a prediction failed: {cause}");
        Self::Failed
    }

    pub fn codes(&self) -> (StatusCode, Code) {
        match self {
            Self::Invalid(_) => (StatusCode::BAD_REQUEST, Code::InvalidArgument),
            Self::TooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, Code::ResourceExhausted),
            Self::Unauthenticated => (StatusCode::UNAUTHORIZED, Code::Unauthenticated),
            Self::Foreign => (StatusCode::FORBIDDEN, Code::PermissionDenied),
            Self::NotFound => (StatusCode::NOT_FOUND, Code::Unimplemented),
            Self::Method => (StatusCode::METHOD_NOT_ALLOWED, Code::Unimplemented),
            Self::Slow => (StatusCode::REQUEST_TIMEOUT, Code::DeadlineExceeded),
            Self::Busy | Self::Stopping => (StatusCode::SERVICE_UNAVAILABLE, Code::Unavailable),
            Self::Failed => (StatusCode::INTERNAL_SERVER_ERROR, Code::Internal),
        }
    }
}

impl From<protein::Error> for Refusal {
    fn from(error: protein::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// From writing a response in memory, which only a picture's limits can fail.
impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::InvalidInput => Self::Invalid(error.to_string()),
            _ => Self::failed(error),
        }
    }
}

impl From<ensemble::Error> for Refusal {
    fn from(error: ensemble::Error) -> Self {
        match error {
            ensemble::Error::Chain(error) => error.into(),
            // Only a client that has left cancels, so nobody reads this.
            ensemble::Error::Cancelled => Self::Stopping,
            other => Self::failed(other),
        }
    }
}

impl From<Refusal> for tonic::Status {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.codes().1, refusal.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = Json(serde_json::json!({"error": self.to_string()}));
        let mut response = (self.codes().0, body).into_response();
        let (name, value) = match self {
            Self::Unauthenticated => (header::WWW_AUTHENTICATE, "Bearer"),
            Self::Busy | Self::Stopping => (header::RETRY_AFTER, "1"),
            _ => return response,
        };
        (response.headers_mut()).insert(name, HeaderValue::from_static(value));
        response
    }
}
