#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Rows(String),
    #[error("PSRSM_ISA={0}: choose scalar, avx2, avx512 or neon")]
    UnknownIsa(String),
    #[error("PSRSM_ISA={0}: this processor lacks that instruction set")]
    UnavailableIsa(String),
}
