//! The whole path, from chains to predictions, on made-up chains whose profiles hint at their states.

use std::collections::BTreeMap;

use ensemble::{
    Assembly, Binner, Bounds, Levels, Model, Outline, Overrides, Recipe, Tables, Target, stage,
};
use ndarray::Array2;
use protein::{Chain, Prediction};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

fn chain(seed: u64, length: usize) -> Chain {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let state = |residue: usize| (residue / 6 + seed as usize) % 3;
    let seq: Vec<u8> = (0..length)
        .map(|_| protein::AMINO_ACIDS[random.random_range(0..20)])
        .collect();
    let labels: Vec<u8> = (0..length).map(|residue| b"HEC"[state(residue)]).collect();
    let pssm = Array2::from_shape_fn((length, 20), |(residue, column)| {
        random.random_range(-4..=2) + if column % 3 == state(residue) { 2 } else { 0 }
    });
    let chain = Chain::new(format!("c{seed}"), seq).unwrap();
    chain.with_labels(labels).unwrap().with_pssm(pssm).unwrap()
}

fn corpus() -> Vec<Chain> {
    (0..16).map(|n| chain(n, 30 + 3 * n as usize)).collect()
}

fn flags() -> Overrides {
    Overrides {
        window: Some(7),
        features: Some(61),
        members: Some(4),
        bins: Some(Bounds(vec![50, 1000])),
        ..Overrides::default()
    }
}

fn plan(chains: &[Chain], flags: &Overrides) -> Tables {
    plan_by(chains, Recipe::paper().with(flags).unwrap())
}

fn plan_by(chains: &[Chain], recipe: Recipe) -> Tables {
    let mut binner = Binner::<bytes::Bytes>::new(recipe, 7);
    for chain in chains {
        let channels = Levels::new(1.0).channels(chain).unwrap();
        binner.add(chain, channels.into()).unwrap();
    }
    binner.finish().unwrap().tables().unwrap()
}

fn train(chains: &[Chain], flags: &Overrides) -> Vec<u8> {
    train_on(&plan(chains, flags))
}

fn train_on(tables: &Tables) -> Vec<u8> {
    let mut parts = BTreeMap::from_iter(
        tables
            .tables
            .iter()
            .map(|t| (t.digest(), t.bytes().clone())),
    );
    for (_, _, task) in tables.outlines.iter().flat_map(Outline::tasks) {
        let table = tables.get(task.table).unwrap();
        let member = task.train(table, &()).unwrap().to_bytes();
        task.check(table, &member).unwrap();
        parts.insert(task.key(), member.into());
    }
    let parts = |key| Ok(parts[&key].clone());
    let stage =
        |o: &Outline| (o.recipe.second_stage).map(|_| stage::fit(o, &parts, &()).unwrap().into());
    let assembly = Assembly {
        targets: tables.outlines.iter().map(|o| (o, stage(o))).collect(),
        chains: &tables.chains,
        projection: None,
    };
    assembly.write(&parts, Vec::new(), &()).unwrap()
}

fn model(flags: &Overrides) -> Model {
    Model::from_bytes("model", train(&corpus(), flags).into()).unwrap()
}

fn predict(model: &Model, chains: &[Chain]) -> Result<Vec<Prediction>, ensemble::Error> {
    model.answer(None, &model.queries(chains, &())?, &())
}

fn accuracy(model: &Model) -> f64 {
    let chains = [chain(100, 45), chain(101, 155)];
    let predictions = predict(model, &chains).unwrap();
    let truth = chains.iter().flat_map(|c| c.labels().unwrap().states());
    let predicted = predictions.iter().flat_map(|p| p.states());
    let right = truth.zip(predicted).filter(|(t, p)| *t == Some(**p));
    right.count() as f64 / 200.0
}

#[test]
fn a_model_learns_under_either_partition() {
    let by_length = model(&flags());
    let names: Vec<_> = by_length.outline().bins.iter().map(|b| &b.name).collect();
    assert_eq!(names, ["1-50", "51+"]);
    assert_eq!(by_length.training_chains().unwrap().len(), 16);
    assert!(accuracy(&by_length) > 0.85);

    let partition = Some("random".parse().unwrap());
    let random = model(&Overrides {
        partition,
        ..flags()
    });
    assert_eq!(random.outline().bins[0].name, "random 1");
    assert!(accuracy(&random) > 0.85);
}

fn staged(bins: &[usize]) -> Overrides {
    Overrides {
        bins: Some(Bounds(bins.into())),
        second_stage: Some(true),
        ..flags()
    }
}

#[test]
fn a_second_stage_withholds_chains_only_from_a_single_bin() {
    let bins = |flags| plan(&corpus(), &flags).outlines.remove(0).bins;
    assert_eq!(bins(staged(&[50, 1000])), bins(flags()));
    let all: usize = corpus().iter().map(Chain::len).sum();
    assert!((all * 9 / 10..all).contains(&bins(staged(&[]))[0].samples));
}

#[test]
fn a_second_stage_is_the_same_on_any_number_of_threads() {
    for flags in [staged(&[50]), staged(&[])] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            pool.unwrap().install(|| model(&flags))
        });
        assert_eq!(one.checksum(), three.checksum());
        assert!(accuracy(&one) > 0.85);
    }
}

#[test]
fn batches_and_slices_do_not_change_a_prediction() {
    let model = model(&staged(&[50]));
    let chains = [chain(100, 70), chain(101, 1), chain(102, 2), chain(103, 60)];
    let together = predict(&model, &chains).unwrap();
    for (chain, expected) in chains.iter().zip(together) {
        let query = model
            .queries(std::slice::from_ref(chain), &())
            .unwrap()
            .remove(0);
        let mut votes = Vec::new();
        for start in (0..chain.len()).step_by(2) {
            let slice = (&query, start..chain.len().min(start + 2));
            votes.extend(model.vote(query.bin(), &[slice], &()).unwrap());
        }
        assert_eq!(model.conclude(&query, &votes), expected);
    }
}

#[test]
fn the_order_of_the_corpus_does_not_matter() {
    let reversed: Vec<_> = corpus().into_iter().rev().collect();
    let [a, b] = [corpus(), reversed].map(|chains| plan(&chains, &flags()));
    assert_eq!((a.outlines, a.chains), (b.outlines, b.chains));
}

#[test]
fn a_new_chain_changes_only_its_own_bins_keys() {
    let keys = |chains: &[Chain]| -> Vec<_> {
        let outline = plan(chains, &flags()).outlines.remove(0);
        outline.tasks().map(|(_, _, task)| task.key()).collect()
    };
    let grown = [corpus(), vec![chain(99, 80)]].concat();
    let (before, after) = (keys(&corpus()), keys(&grown));
    assert_eq!(before[..4], after[..4]);
    assert!(after[4..].iter().all(|key| !before.contains(key)));
}

#[test]
fn a_member_of_another_task_is_refused() {
    let Tables {
        outlines, tables, ..
    } = plan(&corpus(), &flags());
    let task = |bin, subspace| outlines[0].task(bin, subspace);
    let bytes = task(0, 0).train(&tables[0], &()).unwrap().to_bytes();
    assert!(task(0, 0).check(&tables[0], &bytes).is_ok());
    assert!(task(0, 1).check(&tables[0], &bytes).is_err());
    assert!(task(1, 0).check(&tables[1], &bytes).is_err());
    assert!(task(1, 0).train(&tables[0], &()).is_err());
}

#[test]
fn a_model_of_another_encoder_or_second_stage_is_refused() {
    let whole = train(&corpus(), &flags());
    let (body, length) = whole[..whole.len() - 32].split_last_chunk().unwrap();
    let open = |versions: &str| {
        let key = format!(",\"versions\":{versions}}}");
        let length = u64::from_le_bytes(*length) + key.len() as u64 - 1;
        let mut bytes = [
            &body[..body.len() - 1],
            key.as_bytes(),
            &length.to_le_bytes(),
        ]
        .concat();
        bytes.extend(base::Digest::of(&bytes).0);
        Model::from_bytes("model", bytes.into())
    };
    assert!(open(r#"{"encoder":1,"second_stage":1}"#).is_ok());
    for other in [
        r#"{"encoder":2,"second_stage":1}"#,
        r#"{"encoder":1,"second_stage":2}"#,
    ] {
        assert!(open(other).is_err_and(|error| error.to_string().contains("needs a psrsm")));
    }
}

/// Strands are bridges and coils turns; the coils are missing from the structure.
fn detailed(chain: Chain) -> Chain {
    let labels = chain
        .labels()
        .unwrap()
        .as_str()
        .replace('E', "B")
        .replace('C', "T");
    let resolved = labels.bytes().map(|letter| letter != b'T').collect();
    chain
        .with_labels(labels)
        .unwrap()
        .with_resolved(resolved)
        .unwrap()
}

/// The eight states, which must reduce to the three.
fn agreeing_letters(prediction: &Prediction) -> protein::Labels {
    let letters = protein::Labels::new(prediction.ss8().unwrap()).unwrap();
    let states = prediction.states().iter().copied();
    assert!(letters.states().flatten().eq(states));
    letters
}

fn with_targets(chains: &[Chain], samples: Option<usize>) -> Model {
    let recipe = Recipe {
        targets: vec![Target::Eight, Target::Disorder],
        samples,
        shortest_helix: Some(3),
        ..Recipe::paper().with(&staged(&[50])).unwrap()
    };
    Model::from_bytes("model", train_on(&plan_by(chains, recipe)).into()).unwrap()
}

#[test]
fn each_target_is_learnt_from_the_chains_that_have_its_labels() {
    assert_eq!(with_targets(&corpus(), None).targets(), [Target::Three]);
    // Only the longer bin has detailed chains, and they lack five of the eight states.
    let mixed = corpus()
        .into_iter()
        .map(|c| if c.len() > 55 { detailed(c) } else { c });
    let (mixed, unseen) = (Vec::from_iter(mixed), detailed(chain(100, 48)));
    for samples in [None, Some(250)] {
        let model = with_targets(&mixed, samples);
        assert!(model.outline().bins[1].samples <= samples.map_or(usize::MAX, |most| most + 3));
        let prediction = predict(&model, std::slice::from_ref(&unseen))
            .unwrap()
            .remove(0);
        let reduced = agreeing_letters(&prediction);
        let right = reduced
            .as_str()
            .bytes()
            .zip(unseen.labels().unwrap().as_str().bytes());
        assert!(right.filter(|(a, b)| a == b).count() > 38, "{reduced:?}");
        let right = prediction
            .disorder()
            .unwrap()
            .iter()
            .zip(unseen.resolved().unwrap());
        assert!(
            right
                .filter(|(p, resolved)| (**p < 0.5) == **resolved)
                .count()
                > 38
        );
    }
}

#[test]
fn a_weight_on_eight_states_favours_the_state_whose_letter_is_surest() {
    // Coil takes one of three letters by chance, so none of them is ever likely.
    let blurred = |chain: Chain| {
        let letters = chain.labels().unwrap().as_str().chars().enumerate();
        let blur = |(at, letter)| {
            if letter == 'C' {
                ['C', 'T', 'S'][at % 3]
            } else {
                letter
            }
        };
        let labels = String::from_iter(letters.map(blur));
        chain.with_labels(labels).unwrap()
    };
    let chains = Vec::from_iter(corpus().into_iter().map(blurred));
    let [plain, weighted] = [None, Some(10.0)].map(|ss8_weight| {
        let recipe = Recipe {
            targets: vec![Target::Eight],
            ss8_weight,
            shortest_helix: Some(1),
            ..Recipe::paper().with(&flags()).unwrap()
        };
        let model = Model::from_bytes("model", train_on(&plan_by(&chains, recipe)).into());
        predict(&model.unwrap(), &[chain(100, 2000)])
            .unwrap()
            .remove(0)
    });
    assert_eq!(plain.probabilities(), weighted.probabilities());
    let coil = |own: &Prediction| own.states().iter().filter(|s| s.letter() == 'C').count();
    assert!(coil(&weighted) < coil(&plain));
    agreeing_letters(&weighted);
}

#[test]
fn disorder_has_a_penalty_of_its_own() {
    let chains = Vec::from_iter(corpus().into_iter().map(detailed));
    let [shared, own] = [None, Some(0.0)].map(|penalty| {
        let mut recipe = Recipe::paper().with(&staged(&[50])).unwrap();
        recipe.targets = vec![Target::Disorder];
        recipe.second_stage.as_mut().unwrap().disorder_penalty = penalty;
        let model = Model::from_bytes("model", train_on(&plan_by(&chains, recipe)).into());
        predict(&model.unwrap(), &[chain(100, 48)])
            .unwrap()
            .remove(0)
    });
    assert_eq!(shared.probabilities(), own.probabilities());
    assert_ne!(shared.disorder(), own.disorder());
}

#[test]
fn a_shared_model_predicts_every_bit_the_same_and_holds_no_chain() {
    let chains = Vec::from_iter(corpus().into_iter().map(detailed));
    let queries = [chain(100, 45), chain(101, 155)];
    for model in [model(&flags()), with_targets(&chains, Some(250))] {
        let bytes = model.write_shared(Vec::new()).unwrap();
        let holds = |part: &[u8]| bytes.windows(part.len()).any(|window| window == part);
        for chain in &chains {
            assert!(!holds(&chain.seq().as_bytes()[..10]) && !holds(&Target::Three.labels(chain)));
        }
        let shared = Model::from_bytes("shared", bytes.into()).unwrap();
        assert!(shared.training_chains().unwrap().is_empty());
        assert_eq!(
            predict(&shared, &queries).unwrap(),
            predict(&model, &queries).unwrap()
        );
    }
}

#[test]
fn a_forged_model_is_refused_or_used_but_never_panics() {
    let mut recipe = staged(&[40]);
    (recipe.members, recipe.window, recipe.features) = (Some(2), Some(3), Some(24));
    let whole = train(&corpus()[2..6], &recipe);
    let content = &whole[..whole.len() - 32];
    // The second stage's weights are most of the file, and the least interesting part.
    let regions = [0..12_000, content.len() - 2000..content.len()];

    let (mut random, mut refused) = (ChaCha8Rng::seed_from_u64(0), 0);
    let rounds = std::env::var("PSRSM_FUZZ_ROUNDS").map_or(300, |n| n.parse().unwrap());
    let queries = [chain(0, 1), chain(1, 41)];
    for round in 0..rounds {
        let mut bytes = content.to_vec();
        for _ in 0..random.random_range(1..4) {
            let byte = &mut bytes[random.random_range(regions[round % 2].clone())];
            *byte = match byte.is_ascii_digit() {
                true => random.random_range(b'0'..=b'9'),
                false => random.random(),
            };
        }
        bytes.extend(base::Digest::of(&bytes).0);
        let outcome = Model::from_bytes("forged", bytes.into()).and_then(|model| {
            assert!(!model.describe().to_string().is_empty());
            model.training_chains()?;
            model.export(1)?.unwrap().write_model(std::io::sink())?;
            predict(&model, &queries)
        });
        refused += usize::from(outcome.is_err());
    }
    assert!((rounds / 4..rounds).contains(&refused));
}
