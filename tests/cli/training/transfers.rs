//! Transfers that cannot succeed, or must wait: a real worker under a mock coordinator, and the
//! other way round.

use std::time::Duration;

use bytes::Bytes;
use pipeline::Task;
use proto::training::coordinator_server::{Coordinator, CoordinatorServer};
use proto::training::{
    Chunk, Delivery, Failure, Header, Key, Order, Receipt, Report, Start, VERSION, Welcome, order,
    report,
};
use proto::{Access, Credentials, transfer};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::timeout;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Code, Request, Response, Status, Streaming};

use super::faulty_workers::{Mock, waiting_coordinator};
use super::*;
use crate::sequence_only::trained;

const TOO_LARGE: u64 = (4 << 30) + 1;
const MEMORY: u64 = 100 << 20;

type Sender<T> = UnboundedSender<Result<T, Status>>;
type Stream<T> = UnboundedReceiverStream<Result<T, Status>>;

/// Hands each call to the test. It finds every result too large.
struct Service {
    joined: UnboundedSender<(Sender<Order>, Streaming<Report>)>,
    fetches: UnboundedSender<Sender<Chunk>>,
}

#[tonic::async_trait]
impl Coordinator for Service {
    type JoinStream = Stream<Order>;
    type FetchStream = Stream<Chunk>;
    type DeliverStream = Stream<Receipt>;

    async fn join(
        &self,
        call: Request<Streaming<Report>>,
    ) -> Result<Response<Stream<Order>>, Status> {
        let (orders, stream) = unbounded_channel();
        self.joined.send((orders, call.into_inner())).unwrap();
        Ok(Response::new(stream.into()))
    }

    async fn fetch(&self, _: Request<Key>) -> Result<Response<Stream<Chunk>>, Status> {
        let (chunks, stream) = unbounded_channel();
        self.fetches.send(chunks).unwrap();
        Ok(Response::new(stream.into()))
    }

    async fn deliver(
        &self,
        _: Request<Streaming<Delivery>>,
    ) -> Result<Response<Stream<Receipt>>, Status> {
        Err(transfer::check_size(TOO_LARGE).unwrap_err())
    }
}

/// A real worker of one core, and a task for it.
struct Worker {
    orders: Sender<Order>,
    reports: Streaming<Report>,
    fetches: UnboundedReceiver<Sender<Chunk>>,
    task: Task,
    process: Process,
}

impl Worker {
    async fn start(sandbox: &Sandbox, task: Task) -> Self {
        let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let address = incoming.local_addr().unwrap().to_string();
        let access = Access::new(vec![address], Credentials::generate().unwrap());
        access.write(&sandbox.path("mock.json")).unwrap();
        let ((joined, mut joins), (fetched, fetches)) = (unbounded_channel(), unbounded_channel());
        let service = CoordinatorServer::new(Service {
            joined,
            fetches: fetched,
        });
        let server = Server::builder().tls_config(access.credentials.server());
        tokio::spawn(
            server
                .unwrap()
                .add_service(service)
                .serve_with_incoming(incoming),
        );
        let process =
            sandbox.spawn(&["worker", "--join=mock.json", "--threads=1", "--memory=100M"]);
        let (orders, reports) = joins.recv().await.unwrap();
        let worker = Self {
            orders,
            reports,
            fetches,
            task,
            process,
        };
        worker.order(order::Kind::Welcome(Welcome {
            heartbeat_milliseconds: 1000,
        }));
        worker
    }

    fn order(&self, order: order::Kind) {
        self.orders.send(Ok(order.into())).unwrap();
    }

    /// The task takes all of the worker's memory.
    fn start_order(&self) -> Start {
        Start {
            key: Some(self.task.key().into()),
            task: serde_json::to_vec(&self.task).unwrap().into(),
            threads: 1,
            memory: MEMORY,
        }
    }

    /// Returns the download that the task then waits for.
    async fn start_task(&mut self) -> Sender<Chunk> {
        self.order(order::Kind::Start(self.start_order()));
        soon(self.fetches.recv()).await.unwrap()
    }

    async fn failure(&mut self) -> Failure {
        soon(async {
            loop {
                let report = self.reports.message().await.unwrap().unwrap();
                if let Some(report::Kind::Failure(failure)) = report.kind {
                    return failure;
                }
            }
        })
        .await
    }
}

/// From a real coordinator, with its table.
async fn member(sandbox: &Sandbox) -> (Task, Bytes) {
    let (_coordinator, access) = waiting_coordinator(sandbox);
    let mut mock = Mock::join(&access, 1, VERSION).await.unwrap();
    let task = mock.next_task().await.unwrap();
    let table = mock.table(&task).await(task.key()).unwrap();
    (task, table)
}

async fn soon<T>(future: impl Future<Output = T>) -> T {
    timeout(Duration::from_secs(120), future).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transfer_that_can_never_succeed_fails_its_task_and_keeps_the_connection() {
    let sandbox = Sandbox::new();
    let (task, table) = member(&sandbox).await;
    let mut worker = Worker::start(&sandbox, task).await;
    let limit = "it has 4295 MB, and the limit of a transfer is 4294 MB (4 GiB)";
    let huge = Chunk {
        size: TOO_LARGE,
        data: Bytes::new(),
    };
    let missing = Status::not_found("no such file");
    let table = transfer::split(table).map(Ok).collect();
    for (chunks, what, why, permanent) in [
        (vec![Ok(huge)], "cannot get its input", limit, true),
        (
            vec![Err(missing)],
            "cannot get its input",
            "no such file",
            false,
        ),
        (table, "cannot deliver its result", limit, true),
    ] {
        let download = worker.start_task().await;
        (chunks.into_iter()).for_each(move |chunk| download.send(chunk).unwrap());
        let failure = worker.failure().await;
        let cause = failure.cause;
        assert!(cause.starts_with(what) && cause.ends_with(why), "{cause}");
        assert_eq!(failure.permanent, permanent);
    }
    worker.order(order::Kind::Start(Start {
        task: r#"{"unknown": {}}"#.into(),
        ..worker.start_order()
    }));
    assert!(worker.failure().await.cause.contains("does not understand"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancelled_task_ends_its_download_and_frees_its_memory() {
    let sandbox = Sandbox::new();
    let mut worker = Worker::start(&sandbox, member(&sandbox).await.0).await;
    let endless = worker.start_task().await;
    worker.order(order::Kind::Cancel(worker.task.key().into()));
    soon(endless.closed()).await;
    worker.start_task().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_coordinator_takes_only_the_results_that_it_has_room_for() {
    let sandbox = Sandbox::new();
    let (_coordinator, access) = waiting_coordinator(&sandbox);
    let mock = Mock::join(&access, 1, VERSION).await.unwrap();
    // Announces a result, and never sends it.
    let announce = async |size| {
        let (parts, stream) = unbounded_channel();
        let data = Bytes::new();
        let (header, chunk) = (Some(Header::default()), Some(Chunk { size, data }));
        parts.send(Delivery { header, chunk }).unwrap();
        let (mut client, stream) = (mock.client.clone(), UnboundedReceiverStream::new(stream));
        client.deliver(stream).await.map(|answer| (parts, answer))
    };
    let refusal = announce(TOO_LARGE).await.unwrap_err();
    assert_eq!(refusal.code(), Code::OutOfRange);
    let first = announce(300 << 20).await.unwrap();
    let mut second = Box::pin(announce(1 << 30));
    assert!(
        timeout(Duration::from_millis(200), &mut second)
            .await
            .is_err()
    );
    drop(first);
    soon(second).await.unwrap();
}

/// Trains the tiny language model's recipe again, with a temporary folder that does not exist.
fn train_again(sandbox: &Sandbox, workers: &str) -> Process {
    let args = [
        "train",
        "train.jsonl",
        "--recipe=recipe.toml",
        "-o",
        "again",
        "--lease=3600",
    ];
    let mut command = sandbox.command(&args);
    command.args(["--workers", workers]);
    Process::start(command.envs([("PSRSM_WEIGHTS", "weights"), ("TMPDIR", "absent")]))
}

#[test]
fn only_a_remote_worker_needs_a_temporary_folder_for_the_embeddings() {
    let local = trained();
    train_again(&local, "1").wait().succeeds();

    let sandbox = trained();
    let worker = || {
        let mut command = sandbox.command(&["worker", "--join=again.run/access.json"]);
        Process::start(command.env("TMPDIR", "scratch")).wait()
    };
    let coordinator = train_again(&sandbox, "0");
    worker().fails_with("the run failed");
    (coordinator.wait()).fails_with("temporary folder scratch (set the worker's TMPDIR");
    fs::create_dir(sandbox.path("scratch")).unwrap();
    let coordinator = train_again(&sandbox, "0");
    worker().succeeds();
    coordinator.wait().succeeds();
    assert!(sandbox.read("again") == sandbox.read("model"));
    assert_eq!(fs::read_dir(sandbox.path("scratch")).unwrap().count(), 0);
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn bulk_inputs_are_mapped_from_closed_files_and_go_with_their_task() {
    const INPUTS: usize = 200;
    let sandbox = trained();
    let mut coordinator = train_again(&sandbox, "0");
    coordinator.wait_for_log("listening");
    let access = Access::read(&sandbox.path("again.run/access.json")).unwrap();
    let mut mock = Mock::join(&access, 1, VERSION).await.unwrap();
    let mut projection = loop {
        let task = mock.next_task().await.unwrap();
        if let Task::Projection(_) = task {
            break serde_json::to_value(task).unwrap();
        }
        let result = task.run(&mock.table(&task).await, &()).unwrap();
        mock.deliver(&task, result).await;
    };
    let keys = (0..INPUTS).map(|n| Digest::of(&n.to_le_bytes()).to_string());
    projection["projection"]["chains"]["batches"] = keys.collect();

    let mut worker = Worker::start(&sandbox, serde_json::from_value(projection).unwrap()).await;
    let mut download = worker.start_task().await;
    // With the list of chains there is one more input, which never arrives.
    for _ in 0..INPUTS {
        let chunk = transfer::split("embeddings".into()).next().unwrap();
        download.send(Ok(chunk)).unwrap();
        assert!(worker.fetches.len() < 4);
        drop(download);
        download = soon(worker.fetches.recv()).await.unwrap();
    }
    let process = PathBuf::from(format!("/proc/{}", worker.process.pid()));
    let mapped = || {
        let maps = fs::read_to_string(process.join("maps")).unwrap();
        maps.matches("(deleted)").count()
    };
    wait_for("the mappings", || (mapped() >= INPUTS - 1).then_some(()));
    assert!(fs::read_dir(process.join("fd")).unwrap().count() < 50);
    worker.order(order::Kind::Cancel(worker.task.key().into()));
    wait_for("the mappings to go", || (mapped() == 0).then_some(()));
}
