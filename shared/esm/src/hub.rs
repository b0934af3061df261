//! Finding a model by name: in a folder, in the Hugging Face hub's cache, or on the hub.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, thread};

use hf_hub::Cache;
use hf_hub::api::tokio::{ApiBuilder, ApiError, Progress};

use crate::checkpoint::{CONFIG, TENSORS};
use crate::{Checkpoint, Error};

/// Names a folder to use instead of the hub.
const FOLDER: &str = "PSRSM_WEIGHTS";

const BETWEEN_REPORTS: Duration = Duration::from_secs(5);

/// Whether this is `owner/name` as the hub allows them, and so is safe in a path and a URL.
pub fn is_model_name(name: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric()) && part.chars().all(allowed)
    };
    (name.split_once('/')).is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

impl Checkpoint {
    /// `PSRSM_WEIGHTS` may name the model's folder, or one that holds it under the last part of its
    /// name. Otherwise the files come from the hub's cache, and are downloaded if they are not there.
    pub fn find(name: &str) -> Result<Self, Error> {
        let unavailable = |cause| Error::Unavailable {
            name: name.into(),
            cause,
        };
        if !is_model_name(name) {
            return Err(unavailable("a name on the hub is OWNER/MODEL".into()));
        }
        let folder = match variable(FOLDER) {
            Some(folder) => Some(folder.join(Path::new(name).file_name().unwrap_or_default()))
                .filter(|own| own.is_dir())
                .unwrap_or(folder),
            None => cached(name).map_err(unavailable)?,
        };
        Self::open(&folder)
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|v| !v.is_empty()).map(Into::into)
}

fn cached(name: &str) -> Result<PathBuf, String> {
    let cache = variable("HF_HUB_CACHE").map_or_else(Cache::from_env, Cache::new);
    let find = || {
        let files = cache.model(name.into());
        (files.get(TENSORS).and(files.get(CONFIG))).and_then(|file| Some(file.parent()?.into()))
    };
    if let Some(folder) = find() {
        return Ok(folder);
    }
    let offline = env::var("HF_HUB_OFFLINE").unwrap_or_default();
    if ["1", "true", "yes", "on"].contains(&offline.to_ascii_lowercase().as_str()) {
        let cache = cache.path().display();
        return Err(format!("it is not in {cache}, and HF_HUB_OFFLINE is set"));
    }
    tracing::info!("downloading {name} to {}", cache.path().display());
    // The caller's thread may be running a runtime of its own.
    let download = thread::scope(|scope| scope.spawn(|| download(name, &cache)).join());
    download.expect("the download panicked").map_err(|error| {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
        causes.last().expect("the first is there").to_string()
    })?;
    find().ok_or_else(|| "it changed on the hub during the download".into())
}

fn download(name: &str, cache: &Cache) -> Result<(), ApiError> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build()?.block_on(async {
        let api = ApiBuilder::from_env().with_cache_dir(cache.path().clone());
        let files = api.build()?.model(name.into());
        for file in [CONFIG, TENSORS] {
            // The client gives up after 5 seconds on a file that another process is fetching.
            while cache.model(name.into()).get(file).is_none() {
                match files.download_with_progress(file, Report::default()).await {
                    Err(ApiError::LockAcquisition(lock)) => {
                        tracing::info!("waiting for the download that holds {}", lock.display());
                    }
                    Err(error) => return Err(error),
                    Ok(_) => break,
                }
            }
        }
        Ok(())
    })
}

#[derive(Clone, Default)]
struct Report {
    total: usize,
    /// Bytes so far, and when that was last said.
    state: Arc<Mutex<(usize, Option<Instant>)>>,
}

impl Progress for Report {
    async fn init(&mut self, total: usize, _file: &str) {
        self.total = total;
    }

    async fn update(&mut self, more: usize) {
        let (done, said) = &mut *self.state.lock().expect("no holder panics");
        *done += more;
        if said.get_or_insert_with(Instant::now).elapsed() > BETWEEN_REPORTS {
            let [done, total] = [*done, self.total].map(|bytes| bytes / 1_000_000);
            tracing::info!("downloading: {done} of {total} MB");
            *said = None;
        }
    }

    async fn finish(&mut self) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_no_name() {
        assert!(is_model_name("facebook/esm2_t6_8M_UR50D"));
        for name in [
            "", "esm", "./esm", "../esm", "a/..", "/a/b", "a/b/c", "a/b?c", "a/",
        ] {
            assert!(!is_model_name(name), "{name}");
        }
    }
}
