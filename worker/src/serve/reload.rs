//! Takes up a new model when its file changes.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, ensure};
use base::Digest;
use ensemble::{Channels, Model};
use pipeline::prediction::Predictor;
use tracing::{info, warn};

use super::engine::Engine;

/// Polling also works on network file systems, where change notifications do not.
const PERIOD: Duration = Duration::from_millis(500);

pub struct ModelFile {
    path: PathBuf,
    /// Of the last file that was tried, good or bad.
    tried: Option<Stamp>,
    take_up: fn(&Path, &Engine) -> Result<Option<Digest>>,
}

/// A kind of model that the engine holds.
pub trait Served: Sized {
    fn read(path: &Path) -> Result<Self>;

    /// Replaces the predictor's, and returns the new checksum unless it is the old one.
    fn install(self, predictor: &mut Predictor) -> Option<Digest>;
}

/// Also does now what the first prediction would.
pub fn check_servable(model: &Model) -> Result<()> {
    ensure!(
        !matches!(model.outline().recipe.channels, Channels::Embeddings(_)),
        "this model reads embeddings from files, which a request cannot bring; use `psrsm predict`"
    );
    Ok(model.prepare()?)
}

impl Served for Model {
    fn read(path: &Path) -> Result<Self> {
        let model = Self::load(path)?;
        check_servable(&model).map(|()| model)
    }

    fn install(self, predictor: &mut Predictor) -> Option<Digest> {
        let new = Some(self.checksum()).filter(|&new| new != predictor.model.checksum());
        new.inspect(|_| predictor.model = self.into())
    }
}

impl Served for gasvm::Model {
    fn read(path: &Path) -> Result<Self> {
        Ok(Self::open(path)?)
    }

    fn install(self, predictor: &mut Predictor) -> Option<Digest> {
        let old = predictor.class.as_ref()?.checksum();
        let new = Some(self.checksum()).filter(|&new| new != old);
        new.inspect(|_| predictor.class = Some(self.into()))
    }
}

/// Inode, length, and the time of the last change, which `cp -p` cannot set back.
type Stamp = (u64, u64, i64, i64);

impl ModelFile {
    pub fn open<M: Served>(path: PathBuf) -> Result<(M, Self)> {
        let mut file = Self {
            path,
            tried: None,
            take_up: |path, engine| {
                let model = M::read(path)?;
                Ok(engine.update(|predictor| model.install(predictor)))
            },
        };
        // Stamped first, so that a change during the reading counts as a new one.
        file.tried = file.stamp();
        Ok((M::read(&file.path)?, file))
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
        self.tried = self.stamp();
        match (self.take_up)(&self.path, engine) {
            Ok(None) => (),
            Ok(Some(checksum)) => {
                let checksum = checksum.to_string();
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
