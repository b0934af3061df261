//! Workers that speak the protocol, and are wrong.

use bytes::Bytes;
use pipeline::Task;
use proto::training::coordinator_client::CoordinatorClient;
use proto::training::{self, Failure, Header, Hello, Order, Report, order, report};
use proto::{Access, transfer};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Status, Streaming};

use super::*;

/// A coordinator that waits for workers, which need send no heartbeats.
pub fn waiting_coordinator(sandbox: &Sandbox) -> (Process, Access) {
    let mut coordinator = sandbox.spawn(&train(&["--workers", "0", "--lease", "3600"]));
    coordinator.wait_for_log("listening");
    (coordinator, Access::read(&sandbox.path(ACCESS)).unwrap())
}

pub fn channel(access: &Access, tls: ClientTlsConfig) -> Channel {
    let endpoint = Endpoint::from_shared(format!("https://{}", access.addresses[0])).unwrap();
    endpoint.tls_config(tls).unwrap().connect_lazy()
}

pub struct Mock {
    pub client: CoordinatorClient<Channel>,
    instance: u64,
    reports: UnboundedSender<Report>,
    orders: Streaming<Order>,
}

impl Mock {
    pub async fn join(access: &Access, instance: u64, version: &str) -> Result<Self, Status> {
        let mut client = CoordinatorClient::new(channel(access, access.credentials.client()));
        let (name, version) = (format!("mock{instance}"), version.into());
        let hello = Hello {
            version,
            name,
            instance,
            cores: 1,
            memory: 1 << 40,
            ..Hello::default()
        };
        let (reports, outbox) = unbounded_channel();
        reports.send(report::Kind::Hello(hello).into()).unwrap();
        let orders = client
            .join(UnboundedReceiverStream::new(outbox))
            .await?
            .into_inner();
        Ok(Self {
            client,
            instance,
            reports,
            orders,
        })
    }

    /// None once the run has failed.
    pub async fn next_task(&mut self) -> Option<Task> {
        loop {
            match self.orders.message().await.unwrap().unwrap().kind.unwrap() {
                order::Kind::Start(start) => {
                    return Some(serde_json::from_slice(&start.task).unwrap());
                }
                order::Kind::Failed(_) => return None,
                _ => {}
            }
        }
    }

    pub async fn table(&mut self, task: &Task) -> impl Fn(Digest) -> anyhow::Result<Bytes> + use<> {
        let chunks = self
            .client
            .fetch(training::Key::from(task.inputs()[0]))
            .await
            .unwrap();
        let table = transfer::Receiver::new(chunks.into_inner())
            .gather()
            .await
            .unwrap();
        move |_| Ok(table.clone())
    }

    pub async fn deliver(&mut self, task: &Task, result: Vec<u8>) {
        let header = Header {
            task: Some(task.key().into()),
            instance: self.instance,
            ..Header::default()
        };
        transfer::deliver(self.client.clone(), header, result.into())
            .await
            .unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_result_does_not_count() {
    let sandbox = Sandbox::new();
    let (mut coordinator, access) = waiting_coordinator(&sandbox);
    let mut mock = Mock::join(&access, 1, training::VERSION).await.unwrap();
    let task = mock.next_task().await.unwrap();
    let Task::Member(mut other) = task.clone() else {
        panic!("not a member")
    };
    other.features = (0..other.features.len()).collect();
    let wrong = Task::Member(other)
        .run(&mock.table(&task).await, &())
        .unwrap();
    mock.deliver(&task, wrong).await;
    coordinator.wait_for_log("its result is wrong");
    assert_eq!(results(&sandbox).len(), 0);
    drop(mock);
    sandbox.run(&join(&[])).succeeds();
    assert_undisturbed(&sandbox, &coordinator.wait());
}

#[tokio::test(flavor = "multi_thread")]
async fn two_plausible_results_that_differ_stop_the_run_and_neither_is_kept() {
    let sandbox = Sandbox::new();
    let (coordinator, access) = waiting_coordinator(&sandbox);
    let mut first = Mock::join(&access, 1, training::VERSION).await.unwrap();
    let task = first.next_task().await.unwrap();
    let table = first.table(&task).await;
    let right = task.run(&table, &()).unwrap();
    // One bit that the check cannot notice.
    let flipped = |at| {
        Vec::from_iter(
            right
                .iter()
                .enumerate()
                .map(|(index, byte)| byte ^ u8::from(index == at)),
        )
    };
    let plausible = (0..right.len())
        .map(flipped)
        .find(|result| task.check(&table, result).is_ok());
    first.deliver(&task, plausible.unwrap()).await;
    let mut second = Mock::join(&access, 2, training::VERSION).await.unwrap();
    second.deliver(&task, right).await;
    drop((first, second));
    coordinator
        .wait()
        .fails_with("workers mock1 and mock2 gave different results");
    assert_undisturbed(&sandbox, &sandbox.run(&train(&[])));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_task_that_keeps_failing_ends_the_run_with_its_cause() {
    let sandbox = Sandbox::new();
    let (coordinator, access) = waiting_coordinator(&sandbox);
    let mut mock = Mock::join(&access, 1, training::VERSION).await.unwrap();
    while let Some(task) = mock.next_task().await {
        let failure = Failure {
            task: Some(task.key().into()),
            cause: "bad RAM".into(),
            permanent: false,
        };
        mock.reports
            .send(report::Kind::Failure(failure).into())
            .unwrap();
    }
    drop(mock);
    coordinator
        .wait()
        .fails_with("failed 3 times, last on worker mock1: bad RAM");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_of_another_version_is_told_so() {
    let sandbox = Sandbox::new();
    let (_coordinator, access) = waiting_coordinator(&sandbox);
    let refusal = Mock::join(&access, 1, "0.0.1").await.err().unwrap();
    assert_eq!(refusal.code(), tonic::Code::FailedPrecondition);
    assert!(
        refusal
            .message()
            .contains("the worker is psrsm 0.0.1 and the coordinator")
    );
}
