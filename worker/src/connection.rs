//! One connection's worth of orders, reports and transfers.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use base::Digest;
use bytes::Bytes;
use futures_util::future::try_join_all;
use futures_util::stream;
use proto::training::coordinator_client::CoordinatorClient;
use proto::training::{
    self, Delivery, Failure, Heartbeat, Key, Label, Leave, Start, digest, order, report,
};
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, timeout};
use tonic::transport::Channel;
use tonic::{Code, Status};

use crate::dial::Link;
use crate::jobs::{Finished, Jobs, Prepared, Ticket};

/// How long a worker that was told to stop goes on delivering.
const FAREWELL: Duration = Duration::from_secs(3);

/// The coordinator's last word.
pub enum Dismissal {
    Finished { model: Option<Bytes> },
    Failed(String),
}

pub struct Connection<'a> {
    link: Link,
    instance: u64,
    jobs: &'a mut Jobs,
    transfers: JoinSet<Result<Transferred, Status>>,
}

enum Transferred {
    Inputs(Prepared),
    Missing(Digest, Status),
    Result(Ticket),
}

impl<'a> Connection<'a> {
    pub fn new(link: Link, instance: u64, jobs: &'a mut Jobs) -> Self {
        Self {
            link,
            instance,
            jobs,
            transfers: JoinSet::new(),
        }
    }

    /// After an error, a new connection can take up where this one stopped.
    pub async fn serve(&mut self) -> Result<Dismissal> {
        for finished in self.jobs.undelivered().collect::<Vec<_>>() {
            self.deliver(finished);
        }
        let mut heartbeat = interval(self.link.heartbeat);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                order = self.link.orders.message() => {
                    let order = order?.and_then(|order| order.kind).context("the coordinator hung up")?;
                    if let Some(dismissal) = self.obey(order).await? {
                        return Ok(dismissal);
                    }
                }
                (key, outcome) = self.jobs.next_ended() => self.ended(key, outcome),
                Some(transfer) = self.transfers.join_next() => self.transferred(transfer??),
                _ = heartbeat.tick() => {
                    self.report(report::Kind::Heartbeat(Heartbeat { attempts: self.jobs.attempts() }));
                }
            }
        }
    }

    /// Hands in what is finished, and gives the rest back.
    pub async fn leave(mut self) {
        let farewell = async {
            while self.jobs.undelivered().next().is_some()
                && let Some(Ok(Ok(transfer))) = self.transfers.join_next().await
            {
                if let Transferred::Result(ticket) = transfer {
                    self.jobs.delivered(&ticket);
                }
            }
            self.report(report::Kind::Leave(Leave {}));
            while let Ok(Some(_)) = self.link.orders.message().await {}
        };
        let _ = timeout(FAREWELL, farewell).await;
    }

    async fn obey(&mut self, order: order::Kind) -> Result<Option<Dismissal>> {
        match order {
            order::Kind::Welcome(_) => {}
            order::Kind::Start(start) => self.start(start)?,
            order::Kind::Widen(widen) => {
                if let Err(error) = self.jobs.widen(digest(widen.task)?, widen.threads as usize) {
                    tracing::warn!("{error:#}");
                }
            }
            order::Kind::Cancel(key) => self.jobs.cancel(digest(key)?),
            order::Kind::Failed(cause) => return Ok(Some(Dismissal::Failed(cause))),
            order::Kind::Finished(finished) => {
                let model = match finished.model {
                    Some(key) => Some(fetch(self.link.client.clone(), key).await?),
                    None => None,
                };
                return Ok(Some(Dismissal::Finished { model }));
            }
        }
        Ok(None)
    }

    fn start(&mut self, start: Start) -> Result<()> {
        let task = serde_json::from_slice(&start.task).context("cannot read a task")?;
        let mut prepared = self
            .jobs
            .accept(task, start.threads.max(1) as usize, start.memory);
        let client = self.link.client.clone();
        self.transfers.spawn(async move {
            prepared.reserve_memory().await;
            let downloads = (prepared.inputs.iter())
                .map(|(&key, slot)| {
                    slot.get_or_try_init({
                        let client = client.clone();
                        move || fetch(client, key.into())
                    })
                })
                .collect::<Vec<_>>();
            match try_join_all(downloads).await {
                Ok(_) => Ok(Transferred::Inputs(prepared)),
                // A new connection would not help.
                Err(status) if status.code() == Code::NotFound => {
                    Ok(Transferred::Missing(prepared.ticket.key, status))
                }
                Err(status) => Err(status),
            }
        });
        Ok(())
    }

    fn transferred(&mut self, transfer: Transferred) {
        match transfer {
            Transferred::Result(ticket) => self.jobs.delivered(&ticket),
            Transferred::Missing(key, status) => {
                self.jobs.cancel(key);
                self.ended(
                    key,
                    Err(anyhow!("an input is missing: {}", status.message())),
                );
            }
            Transferred::Inputs(prepared) => {
                let key = prepared.ticket.key;
                if let Err(error) = self.jobs.launch(prepared) {
                    self.jobs.cancel(key);
                    self.ended(key, Err(error));
                }
            }
        }
    }

    fn ended(&mut self, key: Digest, outcome: Result<Finished>) {
        match outcome {
            Ok(finished) => {
                self.report(report::Kind::Computed(key.into()));
                self.deliver(finished);
            }
            Err(error) => {
                let (cause, permanent) = (format!("{error:#}"), pipeline::is_permanent(&error));
                self.report(report::Kind::Failure(Failure {
                    task: Some(key.into()),
                    cause,
                    permanent,
                }));
            }
        }
    }

    fn deliver(&mut self, finished: Finished) {
        let mut client = self.link.client.clone();
        let mut label = Some(Label {
            instance: self.instance,
            ..finished.label
        });
        let parts = training::split(finished.result).map(move |chunk| Delivery {
            label: label.take(),
            chunk: Some(chunk),
        });
        self.transfers.spawn(async move {
            client.deliver(stream::iter(parts)).await?;
            Ok(Transferred::Result(finished.ticket))
        });
    }

    /// A broken connection shows in the stream of orders.
    fn report(&self, report: report::Kind) {
        let _ = self.link.reports.send(report.into());
    }
}

async fn fetch(mut client: CoordinatorClient<Channel>, key: Key) -> Result<Bytes, Status> {
    training::gather(client.fetch(key).await?.into_inner()).await
}
