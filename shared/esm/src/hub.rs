//! Finding a model by name: in a folder, in the Hugging Face hub's cache, or on the hub.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use hf_hub::api::tokio::{ApiBuilder, ApiError};
use hf_hub::{Cache, Repo, RepoType};
use reqwest::header::HeaderName;
use tokio::time::timeout;

use crate::checkpoint::{CONFIG, TENSORS};
use crate::{Checkpoint, Error};

/// Names a folder to use instead of the hub.
const FOLDER: &str = "PSRSM_WEIGHTS";

const COMMIT: HeaderName = HeaderName::from_static("x-repo-commit");
const STALLED: Duration = Duration::from_secs(300);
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
    let block = || {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        (runtime.enable_all().build()?).block_on(download(name, &cache))
    };
    let download = thread::scope(|scope| scope.spawn(block).join());
    download.expect("the download panicked").map_err(|error| {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
        causes.last().expect("the first is there").to_string()
    })?;
    find().ok_or_else(|| "it changed on the hub during the download".into())
}

/// The client's own download expects the revision in the answer to a partial GET, where not every
/// mirror gives it. This asks with HEAD, as Python's client does.
async fn download(name: &str, cache: &Cache) -> Result<(), ApiError> {
    let api = ApiBuilder::from_env().build()?;
    let asked = api.client().head(api.model(name.into()).url(CONFIG));
    let answer = asked.send().await?.error_for_status()?;
    let commit = (answer
        .headers()
        .get(COMMIT)
        .and_then(|commit| commit.to_str().ok()))
    .filter(|commit| commit.len() == 40 && commit.bytes().all(|b| b.is_ascii_hexdigit()))
    .ok_or(ApiError::InvalidHeader(COMMIT))?;
    let source = api.repo(Repo::with_revision(
        name.into(),
        RepoType::Model,
        commit.into(),
    ));
    let stored = cache.model(name.into());
    let folder = stored.pointer_path(commit);
    fs::create_dir_all(&folder)?;
    // Of several processes that want the model, one fetches it.
    let lock = File::create(folder.join(".psrsm.lock"))?;
    lock.lock()?;
    for file in [CONFIG, TENSORS] {
        let path = folder.join(file);
        if !path.exists() {
            let answer = api.client().get(source.url(file)).send().await?;
            save(answer.error_for_status()?, &path).await?;
        }
    }
    Ok(stored.create_ref(commit)?)
}

/// The file appears only when whole.
async fn save(mut answer: reqwest::Response, path: &Path) -> Result<(), ApiError> {
    let partial = path.with_added_extension("incomplete");
    let (mut file, total) = (File::create(&partial)?, answer.content_length());
    let total = total.map_or_else(String::new, |bytes| format!(" of {}", bytes / 1_000_000));
    let (mut done, mut said) = (0, Instant::now());
    while let Some(chunk) = timeout(STALLED, answer.chunk())
        .await
        .map_err(io::Error::from)??
    {
        file.write_all(&chunk)?;
        done += chunk.len();
        if said.elapsed() > BETWEEN_REPORTS {
            tracing::info!("downloading: {}{total} MB", done / 1_000_000);
            said = Instant::now();
        }
    }
    file.sync_all()?;
    Ok(fs::rename(partial, path)?)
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
