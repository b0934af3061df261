//! The HTTP interface, which `page/openapi.json` describes.

use std::{collections::BTreeMap, io, sync::Arc};

use axum::{
    Json, Router,
    body::Body,
    extract::{Query, State, rejection::QueryRejection},
    http::{HeaderName, HeaderValue, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use base::Digest;
use ensemble::Description;
use protein::{Chain, input::Need, prediction};
use render::Format;
use serde::{Deserialize, Serialize};

use super::{
    body::receive,
    engine::{Answer, Engine, WhenFull},
    limits::{Input, Limits},
    metrics::Protocol,
    page,
    refusal::Refusal,
};

pub const PREDICT: &str = "/v1/predict";
pub const HEALTH: &str = "/healthz";

/// The first warnings go into headers, for the formats that have no place for them. Proxies allow
/// about 4 KB of headers in all.
const WARNING_HEADERS: usize = 10;
const WARNING_BYTES: usize = 300;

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
        let body = receive(body, &engine.limits).await?;
        let Query(options) = options.map_err(|error| Refusal::Invalid(error.body_text()))?;
        let format = options.format.map_or(Ok(Format::Json), |name| name.parse());
        let format = format.map_err(Refusal::Invalid)?;
        if options.columns.is_some() && format != Format::Json {
            return Err(Refusal::Invalid("`columns` needs the format json".into()));
        }
        let name = options.name.unwrap_or_default();
        let decode = move |limits: &Limits, need| decode(&name, &body, limits, need);
        let encode =
            move |answer| encode(&answer, format, options.columns).map_err(Refusal::failed);
        engine.predict(WhenFull::Refuse, decode, encode).await
    };
    engine.metrics.watch(Protocol::Http, prediction).await
}

/// Goes by content, since `curl -d` and browsers give every body the same media type.
fn decode(name: &str, body: &[u8], limits: &Limits, need: Need) -> Result<Input, Refusal> {
    #[derive(Deserialize)]
    struct Records {
        chains: Vec<Chain>,
    }
    let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let object = text.trim_ascii_start().strip_prefix(b"{");
    let meant = object.is_some_and(|keys| keys.trim_ascii_start().starts_with(b"\"chains\""));
    match serde_json::from_slice::<Records>(text) {
        Ok(records) => limits.read(need, records.chains.into_iter().map(Ok), None),
        Err(error) if meant => Err(Refusal::Invalid(error.to_string())),
        Err(_) => limits.read(need, std::iter::empty(), Some((name, body))),
    }
}

fn encode(answer: &Answer, format: Format, columns: Option<usize>) -> io::Result<Response> {
    let Input {
        warnings, skipped, ..
    } = &answer.input;
    let body = match format {
        Format::Json if columns.is_some() || !warnings.is_empty() => extended(answer, columns)?,
        _ => write(answer, format)?,
    };
    let headers = [
        (header::CONTENT_TYPE, format.media_type()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (
            HeaderName::from_static("psrsm-model"),
            &answer.model.to_string(),
        ),
        (
            HeaderName::from_static("psrsm-skipped"),
            &skipped.to_string(),
        ),
        (
            HeaderName::from_static("psrsm-warnings"),
            &warnings.len().to_string(),
        ),
    ];
    let mut response = (headers, body).into_response();
    for warning in warnings.iter().take(WARNING_HEADERS) {
        let printable = |c: char| {
            if c.is_ascii_graphic() || c == ' ' {
                c
            } else {
                '?'
            }
        };
        let text: String = warning.chars().take(WARNING_BYTES).map(printable).collect();
        let text = HeaderValue::try_from(text).map_err(io::Error::other)?;
        response.headers_mut().append("psrsm-warning", text);
    }
    Ok(response)
}

fn write(answer: &Answer, format: Format) -> io::Result<String> {
    let mut writer = render::Writer::new(Vec::new(), format);
    (answer.chains()).try_for_each(|(chain, prediction)| writer.write(chain, prediction))?;
    String::from_utf8(writer.finish()?).map_err(io::Error::other)
}

/// The JSON format with further keys: the warnings and, given `columns`, what the page shows.
fn extended(answer: &Answer, columns: Option<usize>) -> io::Result<String> {
    #[derive(Serialize)]
    struct Extended<'a> {
        chains: Vec<prediction::Record<'a>>,
        warnings: &'a [String],
        skipped: usize,
        #[serde(flatten)]
        page: Option<Page>,
    }
    #[derive(Serialize)]
    struct Page {
        pictures: Vec<String>,
        files: BTreeMap<&'static str, String>,
    }
    let page = |columns| -> io::Result<Page> {
        let files = Format::all().map(|format| Ok((format.name(), write(answer, format)?)));
        Ok(Page {
            pictures: (answer
                .chains()
                .map(|(chain, p)| render::draw(chain, p, columns)))
            .collect(),
            files: files.collect::<io::Result<_>>()?,
        })
    };
    Ok(serde_json::to_string(&Extended {
        chains: answer.chains().map(|(chain, p)| p.record(chain)).collect(),
        warnings: &answer.input.warnings,
        skipped: answer.input.skipped,
        page: columns.map(page).transpose()?,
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
    let (predictor, limits) = (engine.predictor(), engine.limits);
    let description = predictor.model.describe();
    Json(Info {
        description,
        class_model: predictor.class.as_ref().map(|model| model.checksum()),
        limits,
    })
    .into_response()
}

async fn metrics(State(engine): State<Arc<Engine>>) -> impl IntoResponse {
    let media = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    let text = engine.metrics.text(engine.requests_under_way());
    ([(header::CONTENT_TYPE, media)], text)
}
