//! The gRPC interface, with health and reflection.

use std::{future::ready, sync::Arc};

use axum::{Router, http::HeaderMap, http::header, response::IntoResponse};
use futures_util::{StreamExt, stream, stream::BoxStream};
use pipeline::prediction::Predictor;
use proto::inference::{
    self as messages, ModelInfo, ModelInfoRequest, PredictRequest, PredictResponse,
    inference_server::{Inference, InferenceServer, SERVICE_NAME},
};
use tonic::{Code, Request, Response, Status, Streaming, service::Routes};
use tonic_health::ServingStatus;

use super::{
    engine::{Answer, Engine, Slot, WhenFull},
    limits::Limits,
    metrics::Protocol,
    refusal::Refusal,
};

/// The start of both methods that predict.
pub const PREDICT: &str = "/psrsm.inference.v1.Inference/Predict";
pub const HEALTH: &str = "/grpc.health.v1.Health/";

/// Requests of one stream under way at once, so that a stream of single chains is batched too.
const PIPELINE: usize = 16;

/// Adds the gRPC services to `router`.
pub async fn routes(engine: Arc<Engine>, router: Router) -> anyhow::Result<Router> {
    let (mut reporter, health) = tonic_health::server::health_reporter();
    (reporter.set_service_status(SERVICE_NAME, ServingStatus::Serving)).await;
    let draining = engine.draining.clone();
    tokio::spawn(async move {
        draining.cancelled().await;
        for service in ["", SERVICE_NAME] {
            (reporter.set_service_status(service, ServingStatus::NotServing)).await;
            // This ends the watchers' streams, which would hold up the stop.
            reporter.clear_service_status(service).await;
        }
    });

    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(messages::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let most = engine.flags.body_bytes;
    let routes = Routes::from(router)
        .add_service(InferenceServer::new(Service(engine)).max_decoding_message_size(most))
        .add_service(health)
        .add_service(reflection().build_v1()?)
        // Python's reflection client knows only this one.
        .add_service(reflection().build_v1alpha()?);
    let unknown = async |headers: HeaderMap| match is_grpc(&headers) {
        true => Status::unimplemented("no such service").into_http(),
        false => Refusal::NotFound.into_response(),
    };
    Ok(routes.into_axum_router().fallback(unknown))
}

pub fn is_grpc(headers: &HeaderMap) -> bool {
    let media = headers.get(header::CONTENT_TYPE);
    media.is_some_and(|media| media.as_bytes().starts_with(b"application/grpc"))
}

/// Whether the method takes a stream of messages.
pub fn is_stream(path: &str) -> bool {
    path.ends_with("/PredictStream") || path.ends_with("/ServerReflectionInfo")
}

/// tonic refuses a message that is too large as OUT_OF_RANGE. Other gRPC servers, and our other
/// limits, say RESOURCE_EXHAUSTED.
fn usual_code(code: Code) -> Code {
    match code {
        Code::OutOfRange => Code::ResourceExhausted,
        other => other,
    }
}

pub fn with_usual_code(mut response: axum::response::Response) -> axum::response::Response {
    if let Some(value) = response.headers_mut().get_mut(Status::GRPC_STATUS) {
        *value = i32::from(usual_code(Code::from_bytes(value.as_bytes()))).into();
    }
    response
}

struct Service(Arc<Engine>);

#[tonic::async_trait]
impl Inference for Service {
    async fn predict(
        &self,
        request: Request<PredictRequest>,
    ) -> Result<Response<PredictResponse>, Status> {
        let response = predict(&self.0, request.into_inner(), WhenFull::Refuse).await;
        response.map(Response::new)
    }

    type PredictStreamStream = BoxStream<'static, Result<PredictResponse, Status>>;

    async fn predict_stream(
        &self,
        request: Request<Streaming<PredictRequest>>,
    ) -> Result<Response<Self::PredictStreamStream>, Status> {
        let engine = self.0.clone();
        let slot = request.extensions().get::<Slot>().cloned();
        // When the server stops, a stream that has more to send is told so after the answers that
        // it is owed.
        let stopping = engine.draining.clone().cancelled_owned();
        let requests = request.into_inner().map(Some).chain(stream::iter([None]));
        let requests = (requests.take_until(stopping))
            .chain(stream::iter([Some(Err(Refusal::Stopping.into()))]))
            .scan((), |(), request| ready(request));
        let responses = requests.map(move |request| {
            let (engine, _slot) = (engine.clone(), &slot);
            let request = request.map_err(|s| Status::new(usual_code(s.code()), s.message()));
            async move { predict(&engine, request?, WhenFull::Wait).await }
        });
        Ok(Response::new(responses.buffered(PIPELINE).boxed()))
    }

    async fn get_model_info(
        &self,
        _: Request<ModelInfoRequest>,
    ) -> Result<Response<ModelInfo>, Status> {
        let (Predictor { model, class }, limits) = (self.0.predictor(), self.0.limits());
        let outline = model.outline();
        Ok(Response::new(ModelInfo {
            checksum: model.checksum().to_string(),
            recipe: outline.recipe.to_toml(),
            seed: outline.seed,
            corpus_hash: outline.corpus.hash.to_string(),
            training_chains: outline.corpus.chains as u64,
            training_residues: outline.corpus.residues as u64,
            bins: outline.bins.iter().map(|bin| bin.name.clone()).collect(),
            members: model.members().len() as u64,
            class_model: class
                .map(|model| model.checksum().to_string())
                .unwrap_or_default(),
            limits: Some(messages::Limits {
                body_bytes: limits.body_bytes as u64,
                chain_residues: limits.chain_residues as u64,
                request_residues: limits.request_residues as u64,
                queue_residues: limits.queue_residues as u64,
                requests: limits.requests as u64,
                chain_charge: limits.chain_charge as u64,
            }),
        }))
    }
}

async fn predict(
    engine: &Engine,
    request: PredictRequest,
    when_full: WhenFull,
) -> Result<PredictResponse, Status> {
    // Empty chains take 2 bytes in a message and far more in memory, so these must not queue.
    if request.chains.len() > engine.limits().request_residues {
        let refusal = Refusal::TooLarge("the request has too many chains".into());
        engine.metrics.refused(Protocol::Grpc, &refusal);
        return Err(refusal.into());
    }
    let bytes = prost::Message::encoded_len(&request);
    let decode = move |limits: &Limits, need, monitor: &dyn base::Monitor| {
        let file = request
            .file
            .as_ref()
            .map(|file| (&*file.name, &*file.content));
        limits.read(
            need,
            request.chains.into_iter().map(TryInto::try_into),
            file,
            monitor,
        )
    };
    let encode = |answer: Answer| {
        Ok(PredictResponse {
            chains: (answer
                .chains()
                .map(|(chain, p)| messages::Prediction::new(chain, p)))
            .collect(),
            model: answer.model.map(String::from).unwrap_or_default(),
            warnings: answer.input.warnings,
            skipped: answer.input.skipped as u64,
        })
    };
    let prediction = engine.predict(when_full, bytes, decode, encode);
    Ok(engine.metrics.watch(Protocol::Grpc, prediction).await?)
}
