//! One connection's worth of orders, reports and transfers.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use base::{Digest, Store};
use bytes::Bytes;
use futures_util::{FutureExt, TryFutureExt};
use pipeline::Task;
use proto::training::{
    Failure, Finished, Header, Heartbeat, Hello, Leave, Start, digest, order, report,
};
use proto::transfer;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, timeout};
use tonic::{Code, Status};

use crate::dial::Link;
use crate::inputs::Source;
use crate::tasks::{Computed, Handle, Ready, Tasks};

/// How long a worker that was told to stop goes on delivering.
const GRACE: Duration = Duration::from_secs(3);

/// Why a worker's part in a run is over.
pub enum Ending {
    /// With the model file's bytes, if they were wanted and the coordinator was there to send them.
    Finished(Option<Bytes>),
    Failed(String),
    /// With what the caller's `stop` gave.
    Stopped(Error),
}

pub struct Connection<'a> {
    link: Link,
    source: Source,
    hello: &'a Hello,
    tasks: &'a mut Tasks,
    transfers: JoinSet<(Arc<Handle>, Result<Transferred>)>,
}

enum Transferred {
    Inputs(Box<Ready>),
    Result,
}

impl<'a> Connection<'a> {
    pub fn new(link: Link, results: Option<Store>, hello: &'a Hello, tasks: &'a mut Tasks) -> Self {
        let client = link.client.clone();
        Self {
            link,
            source: Source { client, results },
            hello,
            tasks,
            transfers: JoinSet::new(),
        }
    }

    /// After an error, a new connection can take up where this one stopped.
    pub async fn serve(&mut self) -> Result<Ending> {
        for computed in self.tasks.undelivered().collect::<Vec<_>>() {
            self.deliver(computed);
        }
        let mut heartbeat = interval(self.link.heartbeat);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                order = self.link.orders.message() => {
                    let order = order?.and_then(|order| order.kind).context("the coordinator hung up")?;
                    if let Some(ending) = self.obey(order).await? {
                        return Ok(ending);
                    }
                }
                (key, outcome) = self.tasks.next_ended() => match outcome {
                    Ok(computed) => {
                        self.report(report::Kind::Computed(computed.attempt()));
                        self.deliver(computed);
                    }
                    Err(error) => self.report_failure(key, &error),
                },
                Some(transfer) = self.transfers.join_next() => self.transferred(transfer?)?,
                _ = heartbeat.tick() => {
                    self.report(report::Kind::Heartbeat(Heartbeat { attempts: self.tasks.attempts() }));
                }
            }
        }
    }

    /// Hands in what is finished, and gives the rest back.
    pub async fn leave(mut self) {
        self.tasks.drop_unstarted();
        let leaving = async {
            while let Some(Ok(transfer)) = self.transfers.join_next().await
                && self.transferred(transfer).is_ok()
            {}
            self.report(report::Kind::Leave(Leave {}));
            while let Ok(Some(_)) = self.link.orders.message().await {}
        };
        let _ = timeout(GRACE, leaving).await;
    }

    async fn obey(&mut self, order: order::Kind) -> Result<Option<Ending>> {
        match order {
            order::Kind::Welcome(_) => {}
            order::Kind::Start(start) => {
                let key = digest(start.key.clone())?;
                if let Err(error) = self.start(key, start) {
                    self.report_failure(key, &error);
                }
            }
            order::Kind::Widen(widen) => {
                if let Err(error) = self
                    .tasks
                    .widen(digest(widen.task)?, widen.threads as usize)
                {
                    tracing::warn!("{error:#}");
                }
            }
            order::Kind::Cancel(key) => self.tasks.cancel(digest(key)?),
            order::Kind::Failed(cause) => return Ok(Some(Ending::Failed(cause))),
            order::Kind::Finished(finished) => return self.finish(finished).await.map(Some),
        }
        Ok(None)
    }

    async fn finish(&mut self, finished: Finished) -> Result<Ending> {
        let Some(key) = finished.model.filter(|_| self.hello.wants_model) else {
            return Ok(Ending::Finished(None));
        };
        match self.source.fetch(digest(key)?).await {
            Ok(model) => Ok(Ending::Finished(Some(model))),
            Err(error) if is_broken_connection(&error) => Err(error),
            Err(error) => Ok(Ending::Failed(cause(
                &error.context("cannot get its model"),
            ))),
        }
    }

    fn start(&mut self, key: Digest, start: Start) -> Result<()> {
        let other_build =
            "the worker does not understand it: install the coordinator's build of psrsm";
        let task: Task = serde_json::from_slice(&start.task).context(other_build)?;
        ensure!(task.key() == key, other_build);
        let (threads, source) = (start.threads.max(1) as usize, self.source.clone());
        let (handle, ready) = self.tasks.accept(task, threads, start.memory, source);
        let transfer = ready.map_ok(|ready| Transferred::Inputs(ready.into()));
        self.transfers
            .spawn(transfer.map(|outcome| (handle, outcome)));
        Ok(())
    }

    fn deliver(&mut self, computed: Computed) {
        let header = Header {
            instance: self.hello.instance,
            ..computed.header
        };
        let delivery = transfer::deliver(self.link.client.clone(), header, computed.result);
        self.transfers.spawn(async move {
            let outcome = delivery.await.context("cannot deliver its result");
            (computed.handle, outcome.map(|()| Transferred::Result))
        });
    }

    fn transferred(&mut self, (handle, outcome): (Arc<Handle>, Result<Transferred>)) -> Result<()> {
        let outcome = outcome.and_then(|transferred| match transferred {
            Transferred::Inputs(ready) => self.tasks.launch(*ready),
            Transferred::Result => {
                self.tasks.remove(&handle);
                Ok(())
            }
        });
        match outcome {
            Err(error) if is_broken_connection(&error) => return Err(error),
            Err(error) if self.tasks.remove(&handle) => self.report_failure(handle.key, &error),
            _ => {}
        }
        Ok(())
    }

    fn report_failure(&self, key: Digest, error: &Error) {
        self.report(report::Kind::Failure(Failure {
            task: Some(key.into()),
            cause: cause(error),
            permanent: pipeline::is_permanent(error) || code(error) == Some(Code::OutOfRange),
        }));
    }

    /// A broken connection shows in the stream of orders.
    fn report(&self, report: report::Kind) {
        let _ = self.link.reports.send(report.into());
    }
}

/// Whether a new connection could help. It cannot with what is missing or too large.
fn is_broken_connection(error: &Error) -> bool {
    code(error).is_some_and(|code| !matches!(code, Code::NotFound | Code::OutOfRange))
}

fn code(error: &Error) -> Option<Code> {
    error.downcast_ref().map(Status::code)
}

/// The whole chain, but of a status only its message.
fn cause(error: &Error) -> String {
    let causes = error.chain().map(crate::dial::message);
    causes.collect::<Vec<_>>().join(": ")
}
