//! Accepting connections without running out of files: past the limit, the idlest is closed.

use std::collections::HashMap;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::{Stream, stream};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};
use tonic::transport::server::Connected;

/// Each takes some tens of kilobytes.
pub const MOST: usize = 10_000;
/// Files for all else: models, the runtime, and psiblast's pipes.
const RESERVE: u64 = 128;
const PAUSE: Duration = Duration::from_millis(50);

/// A request holds a clone of its connection's, which keeps that open.
#[derive(Clone)]
pub struct Use(#[expect(dead_code, reason = "its clones are counted")] Arc<()>);

pub struct Activity {
    last: Mutex<Instant>,
    uses: Arc<()>,
    closed: CancellationToken,
}

impl Activity {
    pub fn keep_open(&self) -> Use {
        Use(self.uses.clone())
    }
}

type Open = Arc<Mutex<HashMap<u64, Arc<Activity>>>>;

pub struct Connection {
    socket: TcpStream,
    activity: Arc<Activity>,
    closed: Pin<Box<WaitForCancellationFutureOwned>>,
    number: u64,
    open: Open,
    _file: OwnedSemaphorePermit,
}

pub fn accept(listener: TcpListener) -> impl Stream<Item = io::Result<Connection>> {
    let (files, open) = (Arc::new(Semaphore::new(limit())), Open::default());
    stream::unfold((listener, 0), move |(listener, number)| {
        let (files, open) = (files.clone(), open.clone());
        async move {
            let socket = loop {
                match listener.accept().await {
                    Ok((socket, _)) => break socket,
                    Err(_) => sleep(PAUSE).await,
                }
            };
            let _file = loop {
                if files.available_permits() == 0 {
                    close_idlest(&open);
                }
                if let Ok(file) = timeout(PAUSE, files.clone().acquire_owned()).await {
                    break file.ok()?;
                }
            };
            let _ = socket.set_nodelay(true);
            let activity = Arc::new(Activity {
                last: Instant::now().into(),
                uses: Arc::default(),
                closed: CancellationToken::new(),
            });
            lock(&open).insert(number, activity.clone());
            let closed = Box::pin(activity.closed.clone().cancelled_owned());
            let connection = Connection {
                socket,
                activity,
                closed,
                number,
                open,
                _file,
            };
            Some((Ok(connection), (listener, number + 1)))
        }
    })
}

/// Takes all the files that the system allows.
fn limit() -> usize {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE).unwrap_or((1024, 1024));
    let files = setrlimit(Resource::RLIMIT_NOFILE, hard, hard).map_or(soft, |()| hard);
    ((files - RESERVE.min(files / 2)) as usize).min(MOST)
}

fn close_idlest(open: &Open) {
    let open = lock(open);
    let idle = (open.values())
        .filter(|own| Arc::strong_count(&own.uses) == 1 && !own.closed.is_cancelled());
    if let Some(idlest) = idle.min_by_key(|own| *lock(&own.last)) {
        idlest.closed.cancel();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl Connection {
    fn transfer<T>(
        &mut self,
        context: &mut Context,
        poll: impl FnOnce(Pin<&mut TcpStream>, &mut Context) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if self.closed.as_mut().poll(context).is_ready() {
            return Poll::Ready(Err(io::ErrorKind::ConnectionAborted.into()));
        }
        let outcome = poll(Pin::new(&mut self.socket), context);
        if outcome.is_ready() {
            *lock(&self.activity.last) = Instant::now();
        }
        outcome
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        lock(&self.open).remove(&self.number);
    }
}

impl Connected for Connection {
    type ConnectInfo = Arc<Activity>;

    fn connect_info(&self) -> Self::ConnectInfo {
        self.activity.clone()
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        self.transfer(context, |socket, context| socket.poll_read(context, buffer))
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.transfer(context, |socket, context| socket.poll_write(context, bytes))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
