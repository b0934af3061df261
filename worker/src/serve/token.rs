//! The secret that a server and its clients share.

use std::{env, fs, path::Path};

use anyhow::{Context, Result, ensure};

const SHORTEST: usize = 8;

/// Has no `Debug`, so it cannot end up in a log.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// From the file, or else from `PSRSM_TOKEN`. Never from an argument, which `ps` shows to all.
    pub fn find(file: Option<&Path>) -> Result<Option<Self>> {
        let (origin, text) = match (file, env::var_os("PSRSM_TOKEN")) {
            (Some(path), _) => (path.display().to_string(), fs::read_to_string(path)),
            (None, Some(text)) => ("PSRSM_TOKEN".into(), Ok(text.to_string_lossy().into())),
            (None, None) => return Ok(None),
        };
        let text = text.with_context(|| format!("cannot read a token from {origin}"))?;
        let token = text.trim_start_matches('\u{feff}').trim();
        ensure!(
            token.len() >= SHORTEST && token.bytes().all(|byte| byte.is_ascii_graphic()),
            "{origin}: a token must be at least {SHORTEST} ASCII characters, without spaces; \
             `openssl rand -hex 32` makes one"
        );
        Ok(Some(Self(token.into())))
    }

    /// The value of an `Authorization` header.
    pub(super) fn header(&self) -> String {
        format!("Bearer {}", self.0)
    }

    pub(super) fn admits(&self, header: &str) -> bool {
        // Comparing BLAKE3 hashes takes the same time wherever they differ.
        header.split_once(' ').is_some_and(|(scheme, given)| {
            scheme.eq_ignore_ascii_case("bearer")
                && blake3::hash(given.trim().as_bytes()) == blake3::hash(self.0.as_bytes())
        })
    }
}
