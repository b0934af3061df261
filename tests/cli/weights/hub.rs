//! A mock of the Hugging Face hub. Like the real one, it serves a small file itself, and redirects
//! to a store at another origin for a large one.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use ring::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// What goes wrong with a request for the weights.
#[derive(Clone)]
pub enum Fault {
    SilentHead,
    Status(u16),
    Page,
    /// These bytes, whatever range was asked for.
    Body(Vec<u8>),
    CloseAfter(usize),
    StallAfter(usize),
}

pub struct Hub {
    pub url: String,
    state: Arc<State>,
}

struct State {
    config: Vec<u8>,
    tensors: Vec<u8>,
    store: String,
    fault: Mutex<(Fault, usize)>,
    requests: Mutex<Vec<String>>,
}

impl Hub {
    pub fn start(folder: &Path) -> Self {
        let [hub, store] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let url = |listener: &TcpListener| format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(State {
            config: fs::read(folder.join("config.json")).unwrap(),
            tensors: fs::read(folder.join("model.safetensors")).unwrap(),
            store: url(&store),
            fault: Mutex::new((Fault::Page, 0)),
            requests: Mutex::default(),
        });
        let url = url(&hub);
        for listener in [hub, store] {
            let state = state.clone();
            thread::spawn(move || {
                listener
                    .incoming()
                    .flatten()
                    .for_each(|s| drop(state.answer(s)))
            });
        }
        Self { url, state }
    }

    pub fn fail(&self, fault: Fault, times: usize) {
        *self.state.fault.lock().unwrap() = (fault, times);
    }

    /// Those since the last call, with their headers, in lower case.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.state.requests.lock().unwrap())
    }

    /// Where a cache keeps an unfinished download of the weights.
    pub fn partial(&self, cache: &str) -> String {
        let blob = sha256(&self.state.tensors);
        format!("{cache}/models--tests--tiny/blobs/{blob}.incomplete")
    }
}

impl State {
    fn answer(&self, mut stream: TcpStream) -> io::Result<()> {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let lines = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let request = lines.join("\n").to_lowercase();
        self.requests.lock().unwrap().push(request.clone());
        let path = request.split(' ').nth(1).unwrap_or_default();
        let path = path.replace("/main/", &format!("/{COMMIT}/"));
        let is_head = request.starts_with("head");
        let fault = {
            let (fault, times) = &mut *self.fault.lock().unwrap();
            let applies = matches!(fault, Fault::SilentHead) || path == "/store/file";
            (applies && *times > 0).then(|| (fault.clone(), *times -= 1).0)
        };
        let mut send = |status: u16, headers: String, body: &[u8], limit: usize| {
            let length = body.len();
            write!(
                stream,
                "HTTP/1.1 {status} \r\nConnection: close\r\n{headers}"
            )?;
            write!(stream, "Content-Length: {length}\r\n\r\n")?;
            stream.write_all(&body[..if is_head { 0 } else { limit.min(length) }])
        };
        let (all, commit) = (usize::MAX, format!("X-Repo-Commit: {COMMIT}\r\n"));
        let file = path.strip_prefix(&format!("/tests/tiny/resolve/{COMMIT}"));
        match (file.unwrap_or(&path), &fault) {
            (_, Some(Fault::SilentHead)) => {}
            (_, Some(Fault::Status(status))) => send(*status, String::new(), b"", all)?,
            (_, Some(Fault::Page)) => send(200, "Content-Type: text/html\r\n".into(), b"<p>", all)?,
            (_, Some(Fault::Body(body))) => send(200, String::new(), body, all)?,
            ("/config.json", _) => {
                let blob = [
                    format!("blob {}\0", self.config.len()).as_bytes(),
                    &self.config,
                ]
                .concat();
                let etag = hex(&SHA1_FOR_LEGACY_USE_ONLY, &blob);
                send(
                    200,
                    format!("{commit}ETag: \"{etag}\"\r\n"),
                    &self.config,
                    all,
                )?
            }
            ("/model.safetensors", _) => {
                let (store, size, etag) = (&self.store, self.tensors.len(), sha256(&self.tensors));
                let headers = format!(
                    "{commit}Location: {store}/store/entry\r\n\
                     X-Linked-Size: {size}\r\nX-Linked-ETag: \"{etag}\"\r\n"
                );
                send(302, headers, b"Found", all)?
            }
            ("/store/entry", _) => send(307, "Location: /store/file\r\n".into(), b"", all)?,
            ("/store/file", _) => {
                let range = request
                    .lines()
                    .find_map(|l| l.strip_prefix("range: bytes="));
                let from = range.map_or(0, |range| range.trim_end_matches('-').parse().unwrap());
                let limit = match fault {
                    Some(Fault::CloseAfter(limit) | Fault::StallAfter(limit)) => limit,
                    _ => all,
                };
                let status = if range.is_some() { 206 } else { 200 };
                send(status, String::new(), &self.tensors[from..], limit)?
            }
            _ => send(404, String::new(), b"", all)?,
        }
        if matches!(fault, Some(Fault::SilentHead | Fault::StallAfter(_))) {
            // Until the client hangs up.
            io::copy(&mut stream, &mut io::sink())?;
        }
        Ok(())
    }
}

fn hex(algorithm: &'static Algorithm, bytes: &[u8]) -> String {
    String::from_iter((digest(algorithm, bytes).as_ref().iter()).map(|b| format!("{b:02x}")))
}

pub fn sha256(bytes: &[u8]) -> String {
    hex(&SHA256, bytes)
}
