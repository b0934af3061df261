//! A tiny ESM-2 with random weights, as `transformers` would save it.

use safetensors::{Dtype, tensor::TensorView};

use crate::harness::Sandbox;

const LAYERS: usize = 2;
const WIDTH: usize = 16;
const INNER: usize = 32;

pub fn write(sandbox: &Sandbox, folder: &str, mut seed: u32) {
    let config = serde_json::json!({
        "num_hidden_layers": LAYERS,
        "hidden_size": WIDTH,
        "num_attention_heads": 2,
        "intermediate_size": INNER,
        "position_embedding_type": "rotary",
        "token_dropout": true,
        "layer_norm_eps": 1e-5,
    });
    sandbox.write(&format!("{folder}/config.json"), config.to_string());

    let mut shapes = vec![("embeddings.word_embeddings.weight".into(), vec![33, WIDTH])];
    let mut weight_and_bias = |name: String, shape: &[usize]| {
        shapes.push((format!("{name}.weight"), shape.to_vec()));
        shapes.push((format!("{name}.bias"), vec![shape[0]]));
    };
    weight_and_bias("encoder.emb_layer_norm_after".into(), &[WIDTH]);
    for layer in 0..LAYERS {
        for (name, shape) in [
            ("attention.LayerNorm", &[WIDTH][..]),
            ("attention.self.query", &[WIDTH, WIDTH]),
            ("attention.self.key", &[WIDTH, WIDTH]),
            ("attention.self.value", &[WIDTH, WIDTH]),
            ("attention.output.dense", &[WIDTH, WIDTH]),
            ("LayerNorm", &[WIDTH]),
            ("intermediate.dense", &[INNER, WIDTH]),
            ("output.dense", &[WIDTH, INNER]),
        ] {
            weight_and_bias(format!("encoder.layer.{layer}.{name}"), shape);
        }
    }
    let frequencies = "encoder.layer.0.attention.self.rotary_embeddings.inv_freq";
    shapes.push((frequencies.into(), vec![4]));

    let mut draw = |_| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((seed >> 16) as f32 / 65_536.0 - 0.5).to_le_bytes()
    };
    let values: Vec<Vec<u8>> = (shapes.iter())
        .map(|(_, shape)| {
            (0..shape.iter().product::<usize>())
                .flat_map(&mut draw)
                .collect()
        })
        .collect();
    let tensors = shapes
        .into_iter()
        .zip(&values)
        .map(|((name, shape), values)| {
            let tensor = TensorView::new(Dtype::F32, shape, values).unwrap();
            (format!("esm.{name}"), tensor)
        });
    let file = safetensors::serialize(tensors, None).unwrap();
    sandbox.write(&format!("{folder}/model.safetensors"), file);
}
