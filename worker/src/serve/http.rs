//! The HTTP interface, which `page/openapi.json` describes.

use std::{collections::BTreeMap, io, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{Query, State, rejection::QueryRejection},
    http::{HeaderName, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use base::Digest;
use ensemble::{Description, Model};
use futures_util::StreamExt;
use protein::{Chain, prediction};
use render::Format;
use serde::{Deserialize, Serialize};

use super::{
    engine::{Answer, Engine, WhenFull},
    guard,
    limits::Limits,
    metrics::Protocol,
    page,
    refusal::Refusal,
};

pub const PREDICT: &str = "/v1/predict";
pub const HEALTH: &str = "/healthz";

const JSON: Format = Format::Text(prediction::Format::Json);

/// A body holds one of the server's slots while it arrives.
const UPLOAD: Duration = Duration::from_secs(60);

pub fn router(engine: Arc<Engine>) -> Router {
    Router::new()
        .route(PREDICT, post(predict))
        .route("/v1/model", get(model))
        .route("/metrics", get(metrics))
        .route(HEALTH, get(async || "ok\n"))
        .with_state(engine)
        .merge(page::router())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    format: Option<String>,
    /// Names a chain that the file does not. It is never opened.
    name: Option<String>,
    /// Asks for what the page needs: pictures with this many residues in a row, and every format.
    columns: Option<usize>,
}

async fn predict(
    State(engine): State<Arc<Engine>>,
    options: Result<Query<Options>, QueryRejection>,
    body: Body,
) -> Result<Response, Refusal> {
    let prediction = async {
        let body = receive(body, engine.limits.body_bytes).await?;
        let Query(options) = options.map_err(|error| Refusal::Invalid(error.body_text()))?;
        let format = options.format.map_or(Ok(JSON), |name| name.parse());
        let format = format.map_err(Refusal::Invalid)?;
        if options.columns.is_some() && format != JSON {
            return Err(Refusal::Invalid("`columns` needs the format json".into()));
        }
        let name = options.name.unwrap_or("query".into());
        let decode = move |limits: &Limits, model: &Model| decode(&name, &body, limits, model);
        let encode =
            move |answer| encode(&answer, format, options.columns).map_err(Refusal::failed);
        engine.predict(WhenFull::Refuse, decode, encode).await
    };
    engine.metrics.watch(Protocol::Http, prediction).await
}

pub fn too_large(most: usize) -> Refusal {
    Refusal::TooLarge(format!(
        "the body is larger than this server's limit of {most} bytes; send fewer chains"
    ))
}

async fn receive(body: Body, most: usize) -> Result<Vec<u8>, Refusal> {
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let all = async move {
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Refusal::Invalid("the body was cut short".into()))?;
            if bytes.len() + chunk.len() > most {
                guard::discard(Body::from_stream(chunks)).await;
                return Err(too_large(most));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    };
    (tokio::time::timeout(UPLOAD, all).await).map_err(|_| Refusal::Slow)?
}

/// Goes by content, since `curl -d` and browsers give every body the same media type.
fn decode(name: &str, body: &[u8], limits: &Limits, model: &Model) -> Result<Vec<Chain>, Refusal> {
    #[derive(Deserialize)]
    struct Records {
        chains: Vec<Chain>,
    }
    let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let object = text.trim_ascii_start().strip_prefix(b"{");
    let meant = object.is_some_and(|keys| keys.trim_ascii_start().starts_with(b"\"chains\""));
    match serde_json::from_slice::<Records>(text) {
        Ok(records) => limits.collect(model, records.chains.into_iter().map(Ok)),
        Err(error) if meant => Err(Refusal::Invalid(error.to_string())),
        Err(_) => limits.collect(
            model,
            corpus::queries::from_bytes(name, body, limits.text_bytes())?,
        ),
    }
}

fn encode(answer: &Answer, format: Format, columns: Option<usize>) -> io::Result<Response> {
    let body = match columns {
        Some(columns) => illustrated(answer, columns)?,
        None => write(answer, format)?,
    };
    let media = match format {
        JSON => "application/json",
        Format::Svg => "image/svg+xml",
        Format::Text(_) => "text/plain; charset=utf-8",
    };
    let checksum = answer.model.checksum().to_string();
    let headers = [
        (header::CONTENT_TYPE, media),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (HeaderName::from_static("psrsm-model"), &checksum),
    ];
    Ok((headers, body).into_response())
}

fn write(answer: &Answer, format: Format) -> io::Result<String> {
    let mut writer = render::Writer::new(Vec::new(), format);
    (answer.chains.iter()).try_for_each(|(chain, prediction)| writer.write(chain, prediction))?;
    String::from_utf8(writer.finish()?).map_err(io::Error::other)
}

fn illustrated(answer: &Answer, columns: usize) -> io::Result<String> {
    #[derive(Serialize)]
    struct Illustrated<'a> {
        chains: Vec<prediction::Record<'a>>,
        pictures: Vec<String>,
        files: BTreeMap<&'static str, String>,
    }
    let chains = || answer.chains.iter();
    let files = Format::all().map(|format| Ok((format.name(), write(answer, format)?)));
    Ok(serde_json::to_string(&Illustrated {
        chains: chains().map(|(chain, p)| p.record(chain)).collect(),
        pictures: (chains().map(|(chain, p)| render::draw(chain, p, columns))).collect(),
        files: files.collect::<io::Result<_>>()?,
    })?)
}

async fn model(State(engine): State<Arc<Engine>>) -> Response {
    #[derive(Serialize)]
    struct Info<'a> {
        #[serde(flatten)]
        description: Description<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        class_model: Option<Digest>,
        limits: Limits,
    }
    let (model, limits) = (engine.model(), engine.limits);
    let description = model.describe();
    Json(Info {
        description,
        class_model: engine.class_model().map(|model| model.checksum()),
        limits,
    })
    .into_response()
}

async fn metrics(State(engine): State<Arc<Engine>>) -> impl IntoResponse {
    let media = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    let text = engine.metrics.text(engine.requests_under_way());
    ([(header::CONTENT_TYPE, media)], text)
}
