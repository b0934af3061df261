//! Finding a model by name: in a folder, in the Hugging Face hub's cache, or on the hub.

mod cache;
mod checksum;
mod client;
mod environment;
mod format;

use std::path::{Path, PathBuf};

use crate::{Checkpoint, Error};
use cache::Cache;

/// Whether this is `owner/name` as the hub allows them, and so is safe in a path and a URL.
pub fn is_model_name(name: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric()) && part.chars().all(allowed)
    };
    (name.split_once('/')).is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

/// Whether this is a whole commit hash. A branch or a tag can move, and so pins nothing.
pub fn is_revision(revision: &str) -> bool {
    checksum::is_hex(revision, 40)
}

impl Checkpoint {
    pub fn find(name: &str) -> Result<Self, Error> {
        Ok(Self::verified(name, None)?.0)
    }

    /// The model's files, checked against the hub's checksums, and their commit.
    ///
    /// Files in `PSRSM_WEIGHTS` have no checksum, and their commit is taken to be `revision`.
    pub fn verified(name: &str, revision: Option<&str>) -> Result<(Self, Option<String>), Error> {
        if let Some(folder) = own_folder(name, revision)? {
            let checkpoint = Self::open(&folder)?;
            if format::has_zeroed_block(checkpoint.path()) {
                return Err(Error::File {
                    path: checkpoint.path().into(),
                    cause: "damaged: a part of it holds only zeros; copy it again".into(),
                });
            }
            return Ok((checkpoint, revision.map(Into::into)));
        }
        let cache = Cache::new(name);
        let commit = revision.map(Into::into).or_else(|| cache.main());
        let commit = (cache.fetch(commit.as_deref())).map_err(|cause| unavailable(name, cause))?;
        Ok((Self::open(&cache.folder(&commit))?, Some(commit)))
    }

    /// For a caller that can tell the right weights itself, and so need not wait for the hub's
    /// slower checksum. Only if `read` fails are the files verified, repaired and offered again.
    ///
    /// Without a revision, `read` is offered each commit in the cache, and then the hub's newest.
    pub fn read<T, E: From<Error>>(
        name: &str,
        revision: Option<&str>,
        read: impl Fn(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(folder) = own_folder(name, revision)? {
            return read(&Self::open(&folder)?);
        }
        let cache = Cache::new(name);
        let read = |commit: &str| read(&Self::open(&cache.folder(commit))?);
        let commits = revision.map_or_else(|| cache.commits(), |commit| vec![commit.into()]);
        let mut cached = commits.iter().filter(|c| !cache.has_damaged_config(c));
        if let Some(value) = cached.find_map(|commit| read(commit).ok()) {
            return Ok(value);
        }
        let newest = revision.is_none().then_some(None);
        let mut first_error = None;
        for commit in commits.iter().map(|c| Some(c.as_str())).chain(newest) {
            let fetched = cache.fetch(commit).map_err(|c| unavailable(name, c).into());
            match fetched.and_then(|commit| read(&commit)) {
                Ok(value) => return Ok(value),
                Err(error) => first_error.get_or_insert(error),
            };
        }
        Err(first_error.expect("the revision or the newest commit was tried"))
    }
}

/// `PSRSM_WEIGHTS` may name the model's folder, or one that holds it under the last part of its name.
fn own_folder(name: &str, revision: Option<&str>) -> Result<Option<PathBuf>, Error> {
    if !is_model_name(name) {
        return Err(unavailable(name, "a name on the hub is OWNER/MODEL"));
    }
    if !revision.is_none_or(is_revision) {
        return Err(unavailable(name, "a revision is 40 hexadecimal digits"));
    }
    Ok(environment::path("PSRSM_WEIGHTS").map(|folder| {
        let own = folder.join(Path::new(name).file_name().unwrap_or_default());
        if own.is_dir() { own } else { folder }
    }))
}

fn unavailable(name: &str, cause: impl ToString) -> Error {
    Error::Unavailable {
        name: name.into(),
        cause: cause.to_string(),
    }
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

    #[test]
    fn only_a_whole_commit_is_a_revision() {
        assert!(is_revision("c731040fcd8d73dceaa04b0a8e6329b345b0f5df"));
        for revision in ["", "main", "c731040", &"../a".repeat(10)] {
            assert!(!is_revision(revision), "{revision}");
        }
    }
}
