//! From a request's chains to their predictions, whichever protocol brought them.

use std::sync::{Arc, RwLock, mpsc};

use base::{Digest, Monitor};
use pipeline::prediction::Predictor;
use protein::{Chain, Prediction, input::Need};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

use super::{
    connections::Use,
    limits::{Input, LimitFlags, Limits},
    metrics::Metrics,
    queue::{Queue, Request},
    refusal::Refusal,
    turns::Turns,
};

/// Small bodies that are decoded at once, and large ones, so that neither kind waits for the other.
/// Decoding can take several times a body's size in memory.
const DECODERS: [usize; 2] = [4, 2];
const SMALL_BODY: usize = 64 << 10;
/// The queue's room is counted in shares, since a new model may change its size in residues.
const SHARES: usize = 1 << 24;

pub struct Engine {
    pub flags: LimitFlags,
    pub metrics: Metrics,
    pub draining: CancellationToken,
    predictor: RwLock<Predictor>,
    slots: Arc<Semaphore>,
    decoders: [Arc<Semaphore>; 2],
    room: Semaphore,
    queue: mpsc::Sender<Request>,
    turns: Arc<Turns>,
}

/// One of `Limits::requests`, given back when its last clone is dropped.
#[derive(Clone)]
pub struct Slot {
    _permit: Arc<OwnedSemaphorePermit>,
    _connection: Option<Use>,
}

/// What a request does when the queue has no room for it.
#[derive(Clone, Copy)]
pub enum WhenFull {
    Refuse,
    Wait,
}

pub struct Answer {
    /// The checksum of the model that was current when the request came, if one was asked.
    pub model: Option<Digest>,
    pub input: Input,
    pub predictions: Vec<Prediction>,
}

impl Answer {
    pub fn chains(&self) -> impl Iterator<Item = (&Chain, &Prediction)> {
        self.input.chains.iter().zip(&self.predictions)
    }
}

impl Engine {
    /// Nothing is predicted until the queue runs.
    pub fn new(predictor: Predictor, flags: LimitFlags) -> (Arc<Self>, Queue) {
        let (metrics, (sender, arrivals)) = (Metrics::new(), mpsc::channel());
        let queue = Queue::new(arrivals, metrics.work.clone());
        let engine = Self {
            flags,
            metrics,
            draining: CancellationToken::new(),
            predictor: RwLock::new(predictor),
            slots: Arc::new(Semaphore::new(flags.requests)),
            decoders: DECODERS.map(|count| Arc::new(Semaphore::new(count))),
            room: Semaphore::new(SHARES),
            turns: Arc::default(),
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

    pub fn limits(&self) -> Limits {
        self.flags.following(&self.predictor().model)
    }

    pub fn slot(&self, _connection: Option<Use>) -> Result<Slot, Refusal> {
        let permit = self.slots.clone().try_acquire_owned();
        let _permit = Arc::new(permit.map_err(|_| Refusal::Busy)?);
        Ok(Slot {
            _permit,
            _connection,
        })
    }

    pub fn requests_under_way(&self) -> usize {
        self.flags.requests - self.slots.available_permits()
    }

    /// Runs work that grows with a body of this size off the async threads, a few at a time.
    pub async fn decode<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let decoders = self.decoders[usize::from(bytes > SMALL_BODY)].clone();
        let decoder = decoders.acquire_owned().await;
        blocking(move || {
            let _decoder = decoder;
            work()
        })
        .await
    }

    /// `decode` gets the chains out of a request of this many bytes, and `encode` makes the response;
    /// both run off the async threads. Dropping the future stops the computing.
    pub async fn predict<R: Send + 'static>(
        &self,
        when_full: WhenFull,
        bytes: usize,
        decode: impl FnOnce(&Limits, Need, &dyn Monitor) -> Result<Input, Refusal> + Send + 'static,
        encode: impl FnOnce(Answer) -> Result<R, Refusal> + Send + 'static,
    ) -> Result<R, Refusal> {
        let (predictor, abandoned) = (self.predictor(), CancellationToken::new());
        let _on_drop = abandoned.clone().drop_guard();
        let (model, need) = (predictor.model.clone(), predictor.need());
        let (limits, monitor) = (self.flags.following(&model), Abandoned(abandoned.clone()));
        let input = self
            .decode(bytes, move || decode(&limits, need, &monitor))
            .await?;
        let _room = self.room_for(input.charge, &limits, when_full).await?;

        let (input, voted) = if model.outline().recipe.channels.projection().is_some() {
            let turn = self
                .turns
                .join(&model, &input.chains, self.metrics.work.clone())?;
            turn.wait().await;
            blocking(move || {
                Ok(turn
                    .compute(&model, &input.chains, abandoned)
                    .map(|own| (input, own))?)
            })
            .await?
        } else {
            let (request, voted) = Request::new(model.clone(), model.queries(&input.chains, &())?);
            self.queue.send(request).map_err(Refusal::failed)?;
            (input, voted.await.map_err(Refusal::failed)??)
        };
        blocking(move || {
            encode(Answer {
                model: Some(predictor.model.checksum()),
                predictions: predictor.conclude(&voted).map_err(Refusal::failed)?,
                input,
            })
        })
        .await
    }

    /// A short request needs no room, so long ones cannot crowd it out. The slots
    /// bound how many of those there are.
    async fn room_for(
        &self,
        residues: usize,
        limits: &Limits,
        when_full: WhenFull,
    ) -> Result<Option<SemaphorePermit<'_>>, Refusal> {
        if residues <= limits.short_residues {
            return Ok(None);
        }
        // A request larger than the whole queue runs when it has the queue to itself.
        let needed = (residues * SHARES / limits.queue_residues).min(SHARES) as u32;
        let room = match when_full {
            WhenFull::Refuse => self.room.try_acquire_many(needed).ok(),
            WhenFull::Wait => self.room.acquire_many(needed).await.ok(),
        };
        room.map(Some).ok_or(Refusal::Busy)
    }
}

struct Abandoned(CancellationToken);

impl Monitor for Abandoned {
    fn cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    (tokio::task::spawn_blocking(work).await).map_err(Refusal::failed)?
}
