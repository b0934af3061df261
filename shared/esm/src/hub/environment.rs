//! The variables of Python's `huggingface_hub`, with its order of precedence and its defaults.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

fn text(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_true(name: &str) -> bool {
    text(name).is_some_and(|v| ["1", "true", "yes", "on"].contains(&v.to_lowercase().as_str()))
}

/// `~` and `$NAME` are expanded, since no shell does it in a Dockerfile or a manifest.
pub fn path(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    let expand = |value| shellexpand::full_with_context_no_errors(value, || text("HOME"), text);
    let expanded = value.to_str().map(|value| expand(value).as_ref().into());
    expanded.or_else(|| Some(value.into()))
}

fn home() -> PathBuf {
    let default = || env::home_dir().unwrap_or_default().join(".cache");
    let caches = path("XDG_CACHE_HOME").unwrap_or_else(default);
    path("HF_HOME").unwrap_or_else(|| caches.join("huggingface"))
}

pub fn cache() -> PathBuf {
    let named = path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE"));
    named.unwrap_or_else(|| home().join("hub"))
}

pub fn endpoint() -> String {
    let endpoint = text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    endpoint.trim_end_matches('/').into()
}

/// The variable that forbids asking the hub, if one does.
pub fn offline() -> Option<&'static str> {
    let names = ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"];
    (names.into_iter().find(|name| text(name).is_some())).filter(|name| is_true(name))
}

pub fn token() -> Option<String> {
    let saved = || fs::read_to_string(path("HF_TOKEN_PATH").unwrap_or(home().join("token"))).ok();
    let given = text("HF_TOKEN").or_else(|| text("HUGGING_FACE_HUB_TOKEN"));
    let token = given.or_else(saved)?.trim().to_owned();
    (!token.is_empty() && !is_true("HF_HUB_DISABLE_IMPLICIT_TOKEN")).then_some(token)
}

/// How long the hub may stay silent, by the variable of this name.
pub fn timeout(name: &str) -> Duration {
    let seconds = text(name).and_then(|seconds| seconds.trim().parse().ok());
    Duration::from_secs(seconds.filter(|&seconds| seconds > 0).unwrap_or(10))
}
