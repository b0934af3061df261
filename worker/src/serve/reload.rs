//! Takes up a new model when its file changes.

use std::{fs, os::unix::fs::MetadataExt, path::PathBuf, sync::Arc, time::Duration};

use ensemble::Model;
use tracing::{info, warn};

use super::engine::Engine;

/// Polling also works on network file systems, where change notifications do not.
const PERIOD: Duration = Duration::from_millis(500);

pub struct ModelFile {
    path: PathBuf,
    /// Of the last file that was tried, good or bad.
    tried: Option<Stamp>,
}

/// Inode, length, and the time of the last change, which `cp -p` cannot set back.
type Stamp = (u64, u64, i64, i64);

impl ModelFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, tried: None }
    }

    pub fn load(&mut self) -> Result<Model, ensemble::Error> {
        // Stamped first, so that a change during the reading counts as a new one.
        self.tried = self.stamp();
        Model::load(&self.path)
    }

    fn stamp(&self) -> Option<Stamp> {
        let file = fs::metadata(&self.path).ok().filter(|m| m.is_file())?;
        Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
    }

    pub async fn watch(mut self, engine: Arc<Engine>) {
        let mut before = None;
        loop {
            tokio::time::sleep(PERIOD).await;
            tokio::task::block_in_place(|| {
                // A file that is still being copied differs from one look to the next.
                let now = self.stamp();
                if now.is_some() && now == before && now != self.tried {
                    self.reload(&engine);
                }
                before = now;
            });
        }
    }

    fn reload(&mut self, engine: &Engine) {
        match self.load() {
            Ok(model) if model.checksum() == engine.model().checksum() => (),
            Ok(model) => {
                let checksum = model.checksum().to_string();
                engine.replace(model);
                engine.metrics.reloads.inc();
                info!("now serving model {checksum:.12}");
            }
            Err(error) => {
                engine.metrics.failed_reloads.inc();
                warn!("keeping the old model: {error}");
            }
        }
    }
}
