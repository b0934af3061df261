use std::path::PathBuf;

use protein::Chain;
use protein::corpus::Reader;

/// Every record of these corpora, repeats included.
pub fn read(paths: &[PathBuf]) -> impl Iterator<Item = protein::Result<Chain>> {
    paths.iter().flat_map(|path| {
        let (reader, fault) = Reader::open(path)
            .map_or_else(|error| (None, Some(error)), |reader| (Some(reader), None));
        reader.into_iter().flatten().chain(fault.map(Err))
    })
}
