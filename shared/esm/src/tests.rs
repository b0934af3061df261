use std::fs;
use std::path::Path;

use base::Digest;
use safetensors::{Dtype, tensor::TensorView};
use simd::Isa;
use tempfile::{TempDir, tempdir};

use crate::cache::Cache;
use crate::checkpoint::{CONFIG, TENSORS};
use crate::weights::{FREQUENCIES, Part, parts};
use crate::{Checkpoint, Embedding, Precision, Shape, Weights};

const SHAPE: Shape = Shape {
    layers: 2,
    width: 48,
    heads: 2,
    inner: 256,
};
/// Where the published checkpoints have them.
const PUBLISHED: &str = "encoder.layer.0.attention.self.rotary_embeddings.inv_freq";

fn random_bytes(seed: &str, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    (blake3::Hasher::new().update(seed.as_bytes()).finalize_xof()).fill(&mut bytes);
    bytes
}

/// Saves a model with random weights.
fn save(folder: &Path, seed: &str, prefix: &str, frequencies: &str) {
    let mut config = serde_json::to_value(SHAPE).unwrap();
    config["position_embedding_type"] = "rotary".into();
    config["token_dropout"] = true.into();
    config["layer_norm_eps"] = 1e-5.into();
    fs::write(folder.join(CONFIG), config.to_string()).unwrap();
    let shapes = parts(SHAPE).into_iter().flat_map(|part| match part {
        Part::Floats(name, shape) => vec![(name, shape)],
        Part::Linear {
            name,
            inputs,
            outputs,
        } => vec![
            (format!("{name}.weight"), vec![outputs, inputs]),
            (format!("{name}.bias"), vec![outputs]),
        ],
    });
    let tensors = Vec::from_iter(shapes.map(|(name, shape)| {
        let bytes = random_bytes(&format!("{seed} {name}"), shape.iter().product());
        let values = Vec::from_iter(bytes.iter().map(|&byte| f32::from(byte) / 200.0 - 0.64));
        (
            format!("{prefix}{}", name.replace(FREQUENCIES, frequencies)),
            shape,
            values,
        )
    }));
    let views = tensors.iter().map(|(name, shape, values)| {
        let view = TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values));
        (name, view.unwrap())
    });
    // By renaming, as the hub's clients do.
    let file = safetensors::serialize(views, None).unwrap();
    base::atomic::write(&folder.join(TENSORS), &file).unwrap();
}

fn saved() -> TempDir {
    let folder = tempdir().unwrap();
    save(folder.path(), "first", "esm.", PUBLISHED);
    folder
}

fn load(folder: &TempDir, precision: Precision) -> Weights {
    Checkpoint::open(folder.path())
        .unwrap()
        .weights(precision)
        .unwrap()
}

fn chains(lengths: &[usize]) -> Vec<Vec<u8>> {
    let chain = |&length: &usize| random_bytes(&length.to_string(), length);
    let letters = |bytes: Vec<u8>| bytes.iter().map(|byte| b'A' + byte % 26).collect();
    lengths.iter().map(chain).map(letters).collect()
}

fn vectors(isa: Isa, weights: &Weights, chains: &[Vec<u8>]) -> Vec<Vec<f32>> {
    let chains = Vec::from_iter(chains.iter().map(Vec::as_slice));
    let windows = weights.encode_on(isa, &chains, &[1, 2], &(), |vectors| vectors);
    windows
        .unwrap()
        .iter()
        .map(|chain| chain.concat())
        .collect()
}

fn digest(chains: &[Vec<f32>]) -> String {
    Digest::of_parts(chains.iter().map(|chain| bytemuck::cast_slice(chain))).to_string()
}

#[test]
fn the_bytes_are_pinned_on_every_instruction_set_and_thread_count() {
    let (folder, chains) = (saved(), chains(&[9, 1, 70, 0, 30, 8, 161, 2]));
    let checkpoint = Checkpoint::open(folder.path()).unwrap();
    for (precision, pinned) in [
        (Precision::Eight, "eb1afc340a55f874"),
        (Precision::Sixteen, "a572dbbe050d7f5b"),
    ] {
        for (isa, threads) in Isa::available().flat_map(|isa| [(isa, 1), (isa, 3)]) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            let found = pool.unwrap().install(|| {
                let weights = checkpoint.round_on(isa, precision).unwrap();
                digest(&vectors(isa, &weights, &chains))
            });
            assert_eq!(
                found[..16],
                *pinned,
                "{precision} bits, {isa}, {threads} threads"
            );
        }
    }
}

#[test]
fn a_chain_does_not_depend_on_its_batch() {
    // Chains start at every lane, and the longest has windows in two passes.
    let lengths = Vec::from_iter((0..40).chain([9; 32]).chain([1900, 300]));
    let (folder, chains, isa) = (saved(), chains(&lengths), Isa::fastest());
    for precision in [Precision::Eight, Precision::Sixteen] {
        let weights = load(&folder, precision);
        let alone = chains.chunks(1).flat_map(|one| vectors(isa, &weights, one));
        assert_eq!(
            digest(&vectors(isa, &weights, &chains)),
            digest(&Vec::from_iter(alone))
        );
    }
}

#[test]
fn eight_bits_are_near_sixteen() {
    let (folder, chains) = (saved(), chains(&[5, 300]));
    let [rough, fine] = [Precision::Eight, Precision::Sixteen]
        .map(|precision| vectors(Isa::fastest(), &load(&folder, precision), &chains).concat());
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    for (a, b) in rough.chunks(SHAPE.width).zip(fine.chunks(SHAPE.width)) {
        let cosine = dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
        assert!(cosine > 0.998, "{cosine}");
    }
}

#[test]
fn weights_travel_as_bytes_and_sizes_are_foreseen() {
    let (folder, chain) = (saved(), chains(&[1100]).remove(0));
    for precision in [Precision::Eight, Precision::Sixteen] {
        let bytes = load(&folder, precision).into_bytes();
        assert_eq!(bytes.len() as u64, SHAPE.at(precision).weight_bytes());
        assert!(Weights::from_bytes(bytes.slice(..bytes.len() - 4)).is_err());
        let weights = Weights::from_bytes(bytes).unwrap();
        assert_eq!(weights.precision(), precision);
        let embedding = weights.embed(&chain, &[1], &()).unwrap().into_bytes();
        assert_eq!(embedding.len(), Embedding::size(chain.len(), SHAPE.width));
    }
}

#[test]
fn every_way_that_transformers_names_the_tensors_is_read() {
    let expected = load(&saved(), Precision::Sixteen).into_bytes();
    let starred = PUBLISHED.replace('0', "*");
    for frequencies in [
        &starred,
        "rotary_emb.inv_freq",
        "rotary_embeddings.inv_freq",
    ] {
        for prefix in ["", "esm."] {
            let folder = tempdir().unwrap();
            save(folder.path(), "first", prefix, frequencies);
            assert!(load(&folder, Precision::Sixteen).into_bytes() == expected);
        }
    }
}

/// The hash and the 8-bit weights' digest.
fn through(cache: Option<&Path>, folder: &TempDir) -> ([u8; 32], Digest) {
    let mut checkpoint = Checkpoint::open(folder.path()).unwrap();
    checkpoint.cache = cache.map(|cache| Cache(cache.into()));
    let hash = checkpoint.hash();
    (
        hash,
        Digest::of(&checkpoint.weights(Precision::Eight).unwrap().into_bytes()),
    )
}

#[test]
fn the_cache_is_used_and_never_changes_an_answer() {
    let (folder, cache) = (saved(), tempdir().unwrap());
    let (cache, expected) = (cache.path(), through(None, &folder));
    let entries = || Vec::from_iter(fs::read_dir(cache).unwrap().map(|e| e.unwrap().path()));
    let stamp = |entry: &Path| crate::cache::stamp(&entry.metadata().unwrap());
    let stamps = || Vec::from_iter(entries().iter().map(|entry| stamp(entry)));
    assert_eq!(through(Some(cache), &folder), expected);
    let written = stamps();
    assert_eq!(through(Some(cache), &folder), expected);
    assert_eq!((stamps(), 2), (written.clone(), written.len()));

    for entry in entries() {
        let whole = fs::read(&entry).unwrap();
        let mut altered = whole.clone();
        altered[20] ^= 1;
        for damaged in [&altered[..], &whole[..whole.len() / 2], &[]] {
            fs::write(&entry, damaged).unwrap();
            assert_eq!(through(Some(cache), &folder), expected);
            assert!(fs::read(&entry).unwrap() == whole);
        }
    }

    let unwritable = folder.path().join(CONFIG).join("cache");
    assert_eq!(through(Some(&unwritable), &folder), expected);

    save(folder.path(), "second", "esm.", PUBLISHED);
    assert_ne!(through(None, &folder), expected);
    assert_eq!(through(Some(cache), &folder), through(None, &folder));
}
