//! Opening a connection with the coordinator.

use std::io;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use proto::Credentials;
use proto::training::coordinator_client::CoordinatorClient;
use proto::training::{Hello, Order, Report, WINDOW_BYTES, order, report};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status, Streaming};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// Pings notice a coordinator that is frozen or cut off, which closes no socket.
const PING_INTERVAL: Duration = Duration::from_secs(10);
const PING_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Link {
    pub client: CoordinatorClient<Channel>,
    pub reports: UnboundedSender<Report>,
    pub orders: Streaming<Order>,
    pub heartbeat: Duration,
}

pub async fn dial(address: &str, credentials: &Credentials, hello: Hello) -> Result<Link> {
    let channel = Endpoint::from_shared(format!("https://{address}"))?
        .tls_config(credentials.client())?
        .tcp_nodelay(true)
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(PING_INTERVAL)
        .keep_alive_timeout(PING_TIMEOUT)
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        .connect()
        .await?;
    let mut client = CoordinatorClient::new(channel).max_decoding_message_size(usize::MAX);
    let (reports, outbox) = unbounded_channel();
    reports.send(report::Kind::Hello(hello).into())?;
    let mut orders = client
        .join(UnboundedReceiverStream::new(outbox))
        .await?
        .into_inner();
    let first = orders.message().await?.context("the coordinator hung up")?;
    let Some(order::Kind::Welcome(welcome)) = first.kind else {
        bail!("the coordinator sent no welcome");
    };
    let heartbeat = Duration::from_millis(welcome.heartbeat_milliseconds.max(1).into());
    Ok(Link {
        client,
        reports,
        orders,
        heartbeat,
    })
}

/// The reason, if a coordinator was reached and the two would have nothing to do with each other.
pub fn refusal(error: &anyhow::Error) -> Option<anyhow::Error> {
    use rustls::Error::{AlertReceived, InvalidCertificate};
    error.chain().find_map(|cause| {
        if let Some(status) = cause.downcast_ref::<Status>() {
            return (status.code() == Code::FailedPrecondition)
                .then(|| anyhow!("{}", status.message()));
        }
        let tls = cause
            .downcast_ref::<io::Error>()?
            .get_ref()?
            .downcast_ref()?;
        matches!(tls, AlertReceived(_) | InvalidCertificate(_)).then(|| {
            anyhow!("the credentials are refused ({tls}): use the access file of this run")
        })
    })
}

/// Without a status's code and metadata.
pub fn message(cause: &(dyn std::error::Error + 'static)) -> String {
    cause
        .downcast_ref::<Status>()
        .map_or_else(|| cause.to_string(), |status| status.message().into())
}
