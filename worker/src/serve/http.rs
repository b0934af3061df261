//! The HTTP interface, which `page/openapi.json` describes.

use std::{io, str::FromStr, sync::Arc};

use axum::{
    Json, Router,
    body::Body,
    extract::{Query, State, rejection::QueryRejection},
    http::{HeaderName, HeaderValue, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use base::{Digest, Monitor};
use ensemble::Description;
use protein::{Chain, input::Need, prediction};
use render::{Format, Picture};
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
pub const RENDER: &str = "/v1/render";
/// The page gathers several answers, so this is more than a request may hold.
const MAX_RENDERED: usize = 2 * protein::MAX_RESIDUES;
pub const HEALTH: &str = "/healthz";

/// The first warnings go into headers, for the formats that have no place for them. Proxies allow
/// about 4 KB of headers in all.
const WARNING_HEADERS: usize = 10;
const WARNING_BYTES: usize = 300;

pub fn router(engine: Arc<Engine>) -> Router {
    Router::new()
        .route(PREDICT, post(predict))
        .route(RENDER, post(render))
        .route("/v1/model", get(model))
        .route("/metrics", get(metrics))
        .route(HEALTH, get(async || "ok\n"))
        .with_state(engine)
        .merge(page::router())
        .method_not_allowed_fallback(async || Refusal::Method)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    format: Option<String>,
    /// Names a chain that the file does not. It is never opened.
    name: Option<String>,
    /// Residues in a row of a picture.
    columns: Option<String>,
    residues: Option<String>,
}

/// What a response holds.
#[derive(Clone, Copy)]
struct Style {
    format: Format,
    picture: Picture,
}

impl Options {
    fn read(query: Result<Query<Self>, QueryRejection>) -> Result<(String, Style), Refusal> {
        fn parsed<T: FromStr<Err: ToString>>(text: Option<String>) -> Result<Option<T>, Refusal> {
            let value = text.map(|text| text.parse::<T>()).transpose();
            value.map_err(|cause| Refusal::Invalid(cause.to_string()))
        }
        let Query(options) = query.map_err(|error| Refusal::Invalid(error.body_text()))?;
        let format = parsed(options.format)?.unwrap_or(Format::Json);
        let (columns, residues) = (parsed(options.columns)?, parsed(options.residues)?);
        if format != Format::Svg && (columns.is_some() || residues.is_some()) {
            return Err(Refusal::Invalid(
                "`columns` and `residues` need the format svg".into(),
            ));
        }
        let picture = Picture::new(columns, residues);
        Ok((options.name.unwrap_or_default(), Style { format, picture }))
    }
}

async fn predict(
    State(engine): State<Arc<Engine>>,
    options: Result<Query<Options>, QueryRejection>,
    body: Body,
) -> Result<Response, Refusal> {
    let prediction = async {
        let body = receive(body, &engine).await?;
        let (name, style) = Options::read(options)?;
        // Gzip can hide a large file.
        let is_plain = !body.starts_with(&[0x1f, 0x8b]);
        let bytes = if is_plain { body.len() } else { usize::MAX };
        let decode = move |limits: &Limits, need, monitor: &dyn Monitor| {
            decode(&name, &body, limits, need, monitor)
        };
        let encode = move |answer| Ok(encode(&answer, style)?);
        engine
            .predict(WhenFull::Refuse, bytes, decode, encode)
            .await
    };
    engine.metrics.watch(Protocol::Http, prediction).await
}

/// Writes predictions that the client has already, as JSON, in another format.
async fn render(
    State(engine): State<Arc<Engine>>,
    options: Result<Query<Options>, QueryRejection>,
    body: Body,
) -> Result<Response, Refusal> {
    let body = receive(body, &engine).await?;
    let (_, style) = Options::read(options)?;
    let work = engine.decode(body.len(), move || {
        let (chains, predictions): (Vec<_>, _) = prediction::read_json(&body)?.into_iter().unzip();
        if chains.iter().map(Chain::len).sum::<usize>() > MAX_RENDERED {
            return Err(Refusal::TooLarge(format!(
                "at most {MAX_RENDERED} residues are written at once"
            )));
        }
        let input = Input {
            chains,
            ..Input::default()
        };
        let answer = Answer {
            model: None,
            input,
            predictions,
        };
        Ok(encode(&answer, style)?)
    });
    work.await
}

/// Goes by content, since `curl -d` and browsers give every body the same media type.
fn decode(
    name: &str,
    body: &[u8],
    limits: &Limits,
    need: Need,
    monitor: &dyn Monitor,
) -> Result<Input, Refusal> {
    #[derive(Deserialize)]
    struct Records {
        chains: Vec<Chain>,
    }
    let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let object = text.trim_ascii_start().strip_prefix(b"{");
    let meant = object.is_some_and(|keys| keys.trim_ascii_start().starts_with(b"\"chains\""));
    match serde_json::from_slice::<Records>(text) {
        Ok(records) => limits.read(need, records.chains.into_iter().map(Ok), None, monitor),
        Err(error) if meant => Err(Refusal::Invalid(error.to_string())),
        Err(_) => limits.read(need, std::iter::empty(), Some((name, body)), monitor),
    }
}

fn encode(answer: &Answer, Style { format, picture }: Style) -> io::Result<Response> {
    let Input {
        warnings, skipped, ..
    } = &answer.input;
    let body = match format {
        Format::Json if !warnings.is_empty() => with_warnings(answer)?,
        _ => write(answer, format, picture)?,
    };
    let headers = [
        (header::CONTENT_TYPE, format.media_type()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (
            HeaderName::from_static("psrsm-skipped"),
            &skipped.to_string(),
        ),
        (
            HeaderName::from_static("psrsm-warnings"),
            &warnings.len().to_string(),
        ),
    ];
    let model = answer
        .model
        .map(|model| [("psrsm-model", model.to_string())]);
    let mut response = (model, headers, body).into_response();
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

fn write(answer: &Answer, format: Format, picture: Picture) -> io::Result<String> {
    let mut writer = render::Writer::with_picture(Vec::new(), format, picture);
    (answer.chains()).try_for_each(|(chain, prediction)| writer.write(chain, prediction))?;
    String::from_utf8(writer.finish()?).map_err(io::Error::other)
}

fn with_warnings(answer: &Answer) -> io::Result<String> {
    #[derive(Serialize)]
    struct Extended<'a> {
        chains: Vec<prediction::Record<'a>>,
        warnings: &'a [String],
        skipped: usize,
    }
    Ok(serde_json::to_string(&Extended {
        chains: answer.chains().map(|(chain, p)| p.record(chain)).collect(),
        warnings: &answer.input.warnings,
        skipped: answer.input.skipped,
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
    let (predictor, limits) = (engine.predictor(), engine.limits());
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
