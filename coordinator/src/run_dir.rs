use std::io::Write;

pub use pipeline::RunDir;

/// For a report that no result depends on, so it does not wait for the disk.
pub fn write_report(path: &std::path::Path, report: &impl serde::Serialize) -> anyhow::Result<()> {
    let mut file = base::atomic::AtomicFile::create(path)?;
    file.write_all(&serde_json::to_vec_pretty(report)?)?;
    Ok(file.commit_unsynced()?)
}
