//! The hub's checksum of a file, which is also the file's name in the cache.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};

/// SHA-256 for a large file, and Git's blob id for a small one.
pub struct Checksum(String);

pub fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
}

impl Checksum {
    /// `None` for an ETag that is neither, as some mirrors give.
    pub fn from_etag(etag: &str) -> Option<Self> {
        let hex = etag.trim_start_matches("W/").trim_matches('"');
        (is_hex(hex, 64) || is_hex(hex, 40)).then(|| Self(hex.into()))
    }

    /// `None` unless this is a link to a file that is named by its checksum.
    pub fn from_link(link: &Path) -> Option<Self> {
        Self::from_etag(fs::read_link(link).ok()?.file_name()?.to_str()?)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.compute(path).is_ok_and(|found| found == self.0)
    }

    fn compute(&self, path: &Path) -> io::Result<String> {
        let mut file = File::open(path)?;
        let mut hash = Context::new(&SHA256);
        if self.0.len() == 40 {
            hash = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
            hash.update(format!("blob {}\0", file.metadata()?.len()).as_bytes());
        }
        let mut buffer = vec![0; 1 << 18];
        while let count @ 1.. = file.read(&mut buffer)? {
            hash.update(&buffer[..count]);
        }
        let digest = hash.finish();
        Ok(digest.as_ref().iter().map(|b| format!("{b:02x}")).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checksums_are_those_of_sha256sum_and_git_hash_object() {
        let empty = Path::new("/dev/null");
        for etag in [
            "\"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\"",
            "W/\"e69de29bb2d1d6434b8b29ae775ad8c2e48c5391\"",
        ] {
            assert!(Checksum::from_etag(etag).unwrap().matches(empty));
            assert!(!(Checksum::from_etag(&etag.replace('e', "f")).unwrap()).matches(empty));
        }
        assert!(Checksum::from_etag("\"../5f-1a\"").is_none());
    }
}
