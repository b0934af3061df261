//! From a request's chains to their predictions, whichever protocol brought them.

use std::sync::{Arc, RwLock, mpsc};

use ensemble::Model;
use protein::{Chain, Prediction};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

use super::{
    limits::Limits,
    metrics::Metrics,
    queue::{Job, Queue, TURN},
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
    model: RwLock<Arc<Model>>,
    class: RwLock<Option<Arc<gasvm::Model>>>,
    slots: Arc<Semaphore>,
    decoders: Arc<Semaphore>,
    /// For short requests and for long ones, so that neither waits for the other.
    encoders: [Arc<Semaphore>; 2],
    room: Semaphore,
    jobs: mpsc::Sender<Job>,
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
    /// The one that was current when the request came.
    pub model: Arc<Model>,
    pub chains: Vec<(Chain, Prediction)>,
}

impl Engine {
    /// Nothing is predicted until the queue runs.
    pub fn new(model: Model, class: Option<gasvm::Model>, limits: Limits) -> (Arc<Self>, Queue) {
        let (metrics, (jobs, arrivals)) = (Metrics::new(), mpsc::channel());
        let queue = Queue::new(arrivals, metrics.work.clone());
        let engine = Self {
            limits,
            metrics,
            draining: CancellationToken::new(),
            model: RwLock::new(Arc::new(model)),
            class: RwLock::new(class.map(Arc::new)),
            slots: Arc::new(Semaphore::new(limits.requests)),
            decoders: Arc::new(Semaphore::new(DECODERS)),
            encoders: [(); 2].map(|()| Arc::new(Semaphore::new(ENCODERS))),
            room: Semaphore::new(limits.queue_residues),
            jobs,
        };
        (Arc::new(engine), queue)
    }

    pub fn model(&self) -> Arc<Model> {
        self.model.read().expect("no holder panics").clone()
    }

    /// Requests under way finish on the model that they started with.
    pub fn replace(&self, model: Model) {
        *self.model.write().expect("no holder panics") = Arc::new(model);
    }

    pub fn class_model(&self) -> Option<Arc<gasvm::Model>> {
        self.class.read().expect("no holder panics").clone()
    }

    pub fn replace_class_model(&self, model: gasvm::Model) {
        *self.class.write().expect("no holder panics") = Some(Arc::new(model));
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
        decode: impl FnOnce(&Limits, &Model) -> Result<Vec<Chain>, Refusal> + Send + 'static,
        encode: impl FnOnce(Answer) -> Result<R, Refusal> + Send + 'static,
    ) -> Result<R, Refusal> {
        let (model, class, limits) = (self.model(), self.class_model(), self.limits);
        let decoder = self.decoders.clone().acquire_owned().await;
        let (model, chains) = blocking(move || {
            let _decoder = decoder;
            decode(&limits, &model).map(|chains| (model, chains))
        })
        .await?;
        let residues = chains.iter().map(Chain::len).sum();
        let _room = self.room_for(residues, when_full).await?;

        let abandoned = CancellationToken::new();
        let _on_drop = abandoned.clone().drop_guard();
        let encoders = self.encoders[usize::from(residues > TURN)].clone();
        let encoder = encoders.acquire_owned().await;
        let (model, chains, queries) = blocking(move || {
            let (_encoder, monitor) = (encoder, Abandoned(abandoned.clone()));
            let wanted = chains.iter().take_while(|_| !abandoned.is_cancelled());
            let queries = wanted
                .map(|c| model.query(c, &monitor))
                .collect::<Result<_, _>>()?;
            Ok((model, chains, queries))
        })
        .await?;

        let (job, voted) = Job::new(model.clone(), queries);
        self.jobs.send(job).map_err(Refusal::failed)?;
        let voted = voted.await.map_err(Refusal::failed)??;
        blocking(move || {
            let predictions = (voted.iter()).map(|(query, votes)| model.conclude(query, votes));
            let mut predictions: Vec<Prediction> = predictions.collect();
            if let Some(class) = class {
                class.annotate(&mut predictions).map_err(Refusal::failed)?;
            }
            let chains = chains.into_iter().zip(predictions).collect();
            encode(Answer { model, chains })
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
