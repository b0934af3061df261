//! Balanced semi-random subspaces: which features of the window each member reads.

use crate::{Random, Recipe};

/// One sorted list of features per member. Each has the whole centre and half of the rest from
/// each side; the right side takes the odd one.
pub(crate) fn draw(recipe: &Recipe, seed: u64) -> Vec<Vec<usize>> {
    let centre = recipe.channels.count();
    let side = recipe.window / 2 * centre;
    let flanking = recipe.features - centre;
    let mut random = Random::new(seed, b"subspaces");
    let left = draw_side(side, flanking / 2, recipe.members, &mut random);
    let right = draw_side(side, flanking.div_ceil(2), recipe.members, &mut random);
    let centre = vec![true; centre];
    (left.iter().zip(&right))
        .map(|(left, right)| {
            let chosen = left.iter().chain(&centre).chain(right).enumerate();
            chosen.filter_map(|(f, &has)| has.then_some(f)).collect()
        })
        .collect()
}

/// For each member, a mask with `taken` of the `width` features set. Features are swapped until
/// the numbers of members that hold them differ by at most one.
fn draw_side(width: usize, taken: usize, members: usize, random: &mut Random) -> Vec<Vec<bool>> {
    let mut masks = vec![(0..width).map(|f| f < taken).collect::<Vec<_>>(); members];
    masks.iter_mut().for_each(|mask| random.shuffle(mask));
    let mut counts: Vec<usize> = (0..width)
        .map(|f| masks.iter().filter(|mask| mask[f]).count())
        .collect();

    while let (Some(&least), Some(&most)) = (counts.iter().min(), counts.iter().max())
        && most - least > 1
    {
        let mut pick_counted = |count| random.pick(&select(width, |f| counts[f] == count));
        let (rare, common) = (pick_counted(least), pick_counted(most));
        // More members hold `common` than `rare`, so at least one can swap.
        let member = random.pick(&select(members, |m| masks[m][common] && !masks[m][rare]));
        masks[member].swap(rare, common);
        counts[rare] += 1;
        counts[common] -= 1;
    }
    masks
}

fn select(count: usize, keep: impl Fn(usize) -> bool) -> Vec<usize> {
    (0..count).filter(|&index| keep(index)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn counts(subspaces: &[Vec<usize>], width: usize) -> Vec<usize> {
        let holders = |f| subspaces.iter().filter(|s| s.contains(&f)).count();
        (0..width).map(holders).collect()
    }

    #[test]
    fn the_papers_side_features_are_each_in_seven_subspaces() {
        let expected = [[7; 120].as_slice(), &[12; 20], &[7; 120]].concat();
        for seed in 0..20 {
            assert_eq!(counts(&draw(&Recipe::paper(), seed), 260), expected);
        }
    }

    #[test]
    fn the_seed_decides() {
        let recipe = Recipe::paper();
        assert_eq!(draw(&recipe, 1), draw(&recipe, 1));
        assert_ne!(draw(&recipe, 1), draw(&recipe, 2));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 96,
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn subspaces_have_r_distinct_features_the_centre_and_equal_counts(
            (half, features) in (0..=10usize).prop_flat_map(|h| (Just(h), 20..=40 * h + 20)),
            members in 1..=24usize,
            seed: u64,
        ) {
            let (window, side) = (2 * half + 1, 20 * half);
            let subspaces = draw(&Recipe { window, features, members, ..Recipe::paper() }, seed);
            prop_assert_eq!(subspaces.len(), members);
            for subspace in &subspaces {
                prop_assert_eq!(subspace.len(), features);
                prop_assert!(subspace.is_sorted_by(|a, b| a < b));
                prop_assert!(subspace[features - 1] < 20 * window);
            }
            let counts = counts(&subspaces, 20 * window);
            prop_assert_eq!(&counts[side..side + 20], &[members; 20]);
            let sides = [&counts[..side], &counts[side + 20..]];
            let taken = [(features - 20) / 2, (features - 20).div_ceil(2)];
            for (counts, taken) in sides.into_iter().zip(taken) {
                let total = members * taken;
                prop_assert_eq!(counts.iter().sum::<usize>(), total);
                for count in counts {
                    prop_assert!((total / side..=total.div_ceil(side)).contains(count));
                }
            }
        }
    }
}
