//! Giving each chain an id of its own.

use std::collections::HashMap;

/// How often each id has come. Hashes keep a proteome's ids in a few megabytes.
#[derive(Default)]
pub(super) struct Ids(HashMap<[u8; 12], u32>);

fn key(id: &str) -> [u8; 12] {
    *blake3::hash(id.as_bytes())
        .as_bytes()
        .first_chunk()
        .expect("a hash has 32 bytes")
}

impl Ids {
    pub fn has(&self, id: &str) -> bool {
        self.0.contains_key(&key(id))
    }

    /// `a-2` would read as a UniProt isoform, `a.2` as a version and `a_2` as a chain of a complex.
    pub fn unused(&mut self, id: &str) -> String {
        let mut unused = id.to_owned();
        while let Some(count) = self.0.get_mut(&key(&unused)) {
            *count += 1;
            unused = format!("{unused}#{count}");
        }
        self.0.insert(key(&unused), 1);
        unused
    }
}
