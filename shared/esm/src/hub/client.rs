//! Asking the hub about a file, and downloading it.
//!
//! `hf-hub`'s own download neither times out nor verifies, and it expects the commit in the answer
//! to a partial GET, where not every mirror gives it. This asks with HEAD, as Python's client does.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::thread;
use std::time::{Duration, Instant};

use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, ETAG, LOCATION, RANGE};
use reqwest::{Client, Method, Response, StatusCode, Url, redirect};

use super::checksum::{Checksum, is_hex};
use super::environment;

const REDIRECTS: usize = 10;
/// Of requests in a row that fail and bring nothing new.
const ATTEMPTS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(500);
const BETWEEN_REPORTS: Duration = Duration::from_secs(5);

/// A file on the hub.
pub struct Remote {
    url: Url,
    pub commit: Option<String>,
    pub checksum: Option<Checksum>,
    pub size: Option<u64>,
}

/// Why a request failed.
enum Failure {
    /// Another attempt may succeed.
    Temporary(String),
    Permanent(String),
    /// No answer within the time that this variable sets.
    Timeout(&'static str),
}

impl From<reqwest::Error> for Failure {
    /// The outer causes repeat the URL, which after a redirect is a signed one.
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
        Self::Temporary(causes.last().expect("the first is there").to_string())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Permanent(format!("cannot save it: {error}"))
    }
}

impl Remote {
    pub fn find(name: &str, revision: &str, file: &str) -> io::Result<Self> {
        if let Some(variable) = environment::offline() {
            return Err(io::Error::other(format!("{variable} is set")));
        }
        let endpoint = environment::endpoint();
        let url = Url::parse(&format!("{endpoint}/{name}/resolve/{revision}/{file}"))
            .map_err(|error| io::Error::other(format!("HF_ENDPOINT is no URL: {error}")))?;
        let head = async || within("HF_HUB_ETAG_TIMEOUT", send(Method::HEAD, &url, 0)).await?;
        let answer = retry(&url, head, || 0)?;
        let header = |name: &str| answer.headers().get(name)?.to_str().ok();
        let length = header(CONTENT_LENGTH.as_str()).filter(|_| answer.status().is_success());
        let etag = header("x-linked-etag").or(header(ETAG.as_str()));
        Ok(Self {
            commit: (header("x-repo-commit").filter(|c| is_hex(c, 40))).map(Into::into),
            checksum: etag.and_then(Checksum::from_etag),
            size: (header("x-linked-size").or(length)).and_then(|size| size.parse().ok()),
            url,
        })
    }

    /// Adds what `file` still lacks.
    pub fn download(&self, file: &File) -> io::Result<()> {
        let length = || file.metadata().map_or(0, |metadata| metadata.len());
        retry(&self.url, async || self.save(file).await, length)
    }

    async fn save(&self, mut file: &File) -> Result<(), Failure> {
        const TIMEOUT: &str = "HF_HUB_DOWNLOAD_TIMEOUT";
        // Without a size, a whole file cannot be told from a part.
        let mut done = self.size.map_or(Ok(0), |_| file.seek(SeekFrom::End(0)))?;
        if self.size.is_some_and(|size| done >= size) {
            return Ok(());
        }
        let mut answer = within(TIMEOUT, send(Method::GET, &self.url, done)).await??;
        if answer.status() != StatusCode::PARTIAL_CONTENT {
            done = file.seek(SeekFrom::Start(0))?;
        }
        let mut reported = Instant::now();
        while let Some(chunk) = within(TIMEOUT, answer.chunk()).await?? {
            done += chunk.len() as u64;
            if self.size.is_some_and(|size| done > size) {
                return Err(Failure::Permanent("it is longer than announced".into()));
            }
            file.write_all(&chunk)?;
            if reported.elapsed() > BETWEEN_REPORTS {
                tracing::info!("downloaded {} MB", done / 1_000_000);
                reported = Instant::now();
            }
        }
        match self.size {
            Some(size) if done < size => Err(Failure::Temporary("it was cut short".into())),
            _ => Ok(()),
        }
    }
}

/// Redirects are followed here so that the token goes to the hub's own origin and to no other.
async fn send(method: Method, first: &Url, from: u64) -> Result<Response, Failure> {
    let client = Client::builder().redirect(redirect::Policy::none());
    let client = (client.user_agent(concat!("psrsm/", env!("CARGO_PKG_VERSION")))).build()?;
    let mut url = first.clone();
    for _ in 0..REDIRECTS {
        let mut request = client.request(method.clone(), url.clone());
        if let Some(token) = environment::token().filter(|_| url.origin() == first.origin()) {
            request = request.bearer_auth(token);
        }
        if from > 0 {
            request = request.header(RANGE, format!("bytes={from}-"));
        }
        let answer = request.send().await?;
        let (status, headers) = (answer.status(), answer.headers());
        // The ETag of the store that the hub redirects to is not the file's checksum.
        if status.is_redirection()
            && method == Method::HEAD
            && headers.contains_key("x-linked-etag")
        {
            return Ok(answer);
        }
        let location = headers.get(LOCATION).filter(|_| status.is_redirection());
        match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
            Some(next) => url = next,
            None => return check(answer),
        }
    }
    Err(Failure::Permanent("too many redirects".into()))
}

fn check(answer: Response) -> Result<Response, Failure> {
    let (status, kind) = (answer.status(), answer.headers().get(CONTENT_TYPE));
    let cause = match status.as_u16() {
        200..300 if kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html")) => {
            "the answer is a web page, perhaps a proxy's".into()
        }
        200..300 => return Ok(answer),
        408 | 429 | 500.. => return Err(Failure::Temporary(status.to_string())),
        401 | 403 => format!("{status}: check the model's name, and HF_TOKEN if it is private"),
        404 => format!("{status}: check the model's name and revision"),
        _ => status.to_string(),
    };
    Err(Failure::Permanent(cause))
}

async fn within<T>(variable: &'static str, work: impl Future<Output = T>) -> Result<T, Failure> {
    let result = tokio::time::timeout(environment::timeout(variable), work).await;
    result.map_err(|_| Failure::Timeout(variable))
}

/// Repeats a request for as long as its `progress` grows.
fn retry<T: Send>(
    url: &Url,
    request: impl AsyncFn() -> Result<T, Failure> + Sync,
    progress: impl Fn() -> u64,
) -> io::Result<T> {
    let mut failures = 0;
    loop {
        let before = progress();
        let run = || {
            let mut builder = tokio::runtime::Builder::new_current_thread();
            let runtime = builder.enable_all().build()?;
            let result = runtime.block_on(request());
            // Dropping it would wait for a name server that does not answer.
            runtime.shutdown_background();
            result
        };
        // The caller's thread may be running a runtime of its own.
        let result = thread::scope(|scope| scope.spawn(run).join()).expect("a request panicked");
        failures = if progress() > before { 0 } else { failures + 1 };
        let (cause, repeat) = match result {
            Ok(value) => return Ok(value),
            Err(Failure::Temporary(cause)) => (cause, failures < ATTEMPTS),
            Err(Failure::Permanent(cause)) => (cause, false),
            Err(Failure::Timeout(variable)) => {
                let limit = environment::timeout(variable).as_secs();
                let cause = format!("timed out after {limit} s of silence ({variable})");
                (cause, failures == 0)
            }
        };
        let place = format!("{}{}", url.origin().ascii_serialization(), url.path());
        if !repeat {
            return Err(io::Error::other(format!("{place}: {cause}")));
        }
        tracing::warn!("{place}: {cause}; trying again");
        thread::sleep(PAUSE * failures);
    }
}
