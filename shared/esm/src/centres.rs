//! The mean input of each linear layer, which 8-bit layers subtract before they round.
//!
//! It holds about two thirds of an input's energy and is much the same for every protein, so a few
//! fixed ones tell it. Changing them changes every 8-bit vector.

use std::sync::Mutex;

use simd::Isa;
use simd::dense::{LANES, Lanes};

use crate::Weights;
use crate::layer::Input;
use crate::pass::{Pass, Workspace};

/// Ubiquitin, lysozyme, myoglobin, thioredoxin, melittin and angiotensin II: 16 full tiles.
const CHAINS: [&[u8]; 6] = [
    b"MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG",
    b"KVFGRCELAAAMKRHGLDNYRGYSLGNWVCAAKFESNFNTQATNRNTDGSTDYGILQINSRWWCNDGRTPGSRNLCNIPCSALLSSD\
      ITASVNCAKKIVSDGNGMNAWVAWRNRCKGTDVQAWIRGCRL",
    b"VLSEGEWQLVLHVWAKVEADVAGHGQDILIRLFKSHPETLEKFDRFKHLKTEAEMKASEDLKKHGVTVLTALGAILKKKGHHEAELK\
      PLAQSHATKHKIPIKYLEFISEAIIHVLHSRHPGDFGADAQGAMNKALELFRKDIAAKYKELGYQG",
    b"SDKIIHLTDDSFDTDVLKADGAILVDFWAEWCGPCKMIAPILDEIADEYQGKLTVAKLNIDQNPGTAPKYGIRGIPTLLLFKNGEVA\
      ATKVGALSKGQLKEFLDANLA",
    b"GIGAVLKVLTTGLPALISWIKRKRQQ",
    b"DRVYIHPF",
];

/// Sums are of integers in this unit, so that the tiles may come in any order.
const UNIT: f32 = 1.0 / 65_536.0;

/// In the order of the layers in the weights.
pub(crate) fn centres(isa: Isa, weights: &Weights) -> Vec<Vec<f32>> {
    let (view, tokens) = (weights.view(), CHAINS.iter().map(|chain| chain.len() + 2));
    let tokens = tokens.sum::<usize>().next_multiple_of(LANES) as f32;
    let workspace = Workspace::new(isa, weights.shape(), weights.precision());
    let (mut pass, mut centres) = (Pass::new(&workspace, &view, &CHAINS), Vec::new());
    for layer in &view.layers {
        let sums: [Mutex<Vec<i64>>; 4] = Default::default();
        let sums = |input: Input| sums[input as usize].lock().expect("adding cannot panic");
        pass.run(layer, &|input, tile: &[Lanes]| {
            let mut sums = sums(input);
            sums.resize(tile.len(), 0);
            for (sum, feature) in sums.iter_mut().zip(tile) {
                *sum = sum.wrapping_add((feature.0.iter().sum::<f32>() / UNIT) as i64);
            }
        });
        let inputs = [Input::Attention; 3].into_iter();
        for input in inputs.chain([Input::Mixed, Input::Feed, Input::Activated]) {
            centres.push(Vec::from_iter(
                sums(input).iter().map(|&sum| sum as f32 * UNIT / tokens),
            ));
        }
    }
    centres
}
