//! From a request's chains to their predictions, whichever protocol brought them.

use std::sync::{Arc, RwLock, mpsc};

use base::Digest;
use pipeline::prediction::Predictor;
use protein::{Chain, Prediction, input::Need};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

use super::{
    limits::{Input, Limits},
    metrics::Metrics,
    queue::{Queue, Request, TURN},
    refusal::Refusal,
};

/// Requests decoded at once. Decoding can take several times a body's size in memory.
const DECODERS: usize = 4;

/// Short requests, and as many long ones, whose channels are made at once. Under a language model
/// each takes tens of megabytes and every core.
const ENCODERS: usize = 2;

pub struct Engine {
    pub limits: Limits,
    pub metrics: Metrics,
    pub draining: CancellationToken,
    predictor: RwLock<Predictor>,
    slots: Arc<Semaphore>,
    decoders: Arc<Semaphore>,
    /// For short requests and for long ones, so that neither waits for the other.
    encoders: [Arc<Semaphore>; 2],
    room: Semaphore,
    queue: mpsc::Sender<Request>,
}

/// One of `Limits::requests`, given back when its last clone is dropped.
#[derive(Clone)]
pub struct Slot {
    _permit: Arc<OwnedSemaphorePermit>,
}

/// What a request does when the queue has no room for it.
#[derive(Clone, Copy)]
pub enum WhenFull {
    Refuse,
    Wait,
}

pub struct Answer {
    /// The checksum of the model that was current when the request came.
    pub model: Digest,
    pub input: Input,
    predictions: Vec<Prediction>,
}

impl Answer {
    pub fn chains(&self) -> impl Iterator<Item = (&Chain, &Prediction)> {
        self.input.chains.iter().zip(&self.predictions)
    }
}

impl Engine {
    /// Nothing is predicted until the queue runs.
    pub fn new(predictor: Predictor, limits: Limits) -> (Arc<Self>, Queue) {
        let (metrics, (sender, arrivals)) = (Metrics::new(), mpsc::channel());
        let queue = Queue::new(arrivals, metrics.work.clone());
        let engine = Self {
            limits,
            metrics,
            draining: CancellationToken::new(),
            predictor: RwLock::new(predictor),
            slots: Arc::new(Semaphore::new(limits.requests)),
            decoders: Arc::new(Semaphore::new(DECODERS)),
            encoders: [(); 2].map(|()| Arc::new(Semaphore::new(ENCODERS))),
            room: Semaphore::new(limits.queue_residues),
            queue: sender,
        };
        (Arc::new(engine), queue)
    }

    pub fn predictor(&self) -> Predictor {
        self.predictor.read().expect("no holder panics").clone()
    }

    /// Requests under way finish on the models that they started with.
    pub fn update<T>(&self, change: impl FnOnce(&mut Predictor) -> T) -> T {
        change(&mut self.predictor.write().expect("no holder panics"))
    }

    pub fn slot(&self) -> Result<Slot, Refusal> {
        let permit = self.slots.clone().try_acquire_owned();
        let _permit = Arc::new(permit.map_err(|_| Refusal::Busy)?);
        Ok(Slot { _permit })
    }

    pub fn requests_under_way(&self) -> usize {
        self.limits.requests - self.slots.available_permits()
    }

    /// `decode` gets the chains out of the request, and `encode` makes the response; both run off
    /// the async threads. Dropping the future stops the computing.
    pub async fn predict<R: Send + 'static>(
        &self,
        when_full: WhenFull,
        decode: impl FnOnce(&Limits, Need) -> Result<Input, Refusal> + Send + 'static,
        encode: impl FnOnce(Answer) -> Result<R, Refusal> + Send + 'static,
    ) -> Result<R, Refusal> {
        let (predictor, limits) = (self.predictor(), self.limits);
        let (model, need) = (predictor.model.clone(), predictor.need());
        let decoder = self.decoders.clone().acquire_owned().await;
        let input = blocking(move || {
            let _decoder = decoder;
            decode(&limits, need)
        })
        .await?;
        let residues = input.chains.iter().map(Chain::len).sum();
        let _room = self.room_for(residues, when_full).await?;

        let abandoned = CancellationToken::new();
        let _on_drop = abandoned.clone().drop_guard();
        let encoders = self.encoders[usize::from(residues > TURN)].clone();
        let encoder = encoders.acquire_owned().await;
        let (input, queries) = blocking(move || {
            let _encoder = encoder;
            let queries = model.queries(&input.chains, &Abandoned(abandoned))?;
            Ok((input, queries))
        })
        .await?;

        let (request, voted) = Request::new(predictor.model.clone(), queries);
        self.queue.send(request).map_err(Refusal::failed)?;
        let voted = voted.await.map_err(Refusal::failed)??;
        blocking(move || {
            encode(Answer {
                model: predictor.model.checksum(),
                predictions: predictor.conclude(&voted).map_err(Refusal::failed)?,
                input,
            })
        })
        .await
    }

    /// A request that fits in one turn needs no room, so long ones cannot crowd it out. The slots
    /// bound how many of those there are.
    async fn room_for(
        &self,
        residues: usize,
        when_full: WhenFull,
    ) -> Result<Option<SemaphorePermit<'_>>, Refusal> {
        if residues <= TURN {
            return Ok(None);
        }
        // A request larger than the whole queue runs when it has the queue to itself.
        let needed = residues.min(self.limits.queue_residues) as u32;
        let room = match when_full {
            WhenFull::Refuse => self.room.try_acquire_many(needed).ok(),
            WhenFull::Wait => self.room.acquire_many(needed).await.ok(),
        };
        room.map(Some).ok_or(Refusal::Busy)
    }
}

struct Abandoned(CancellationToken);

impl base::Monitor for Abandoned {
    fn cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    (tokio::task::spawn_blocking(work).await).map_err(Refusal::failed)?
}
