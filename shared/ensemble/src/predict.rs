//! The one path from chains to predictions.
//!
//! It has three steps: `queries`, `vote` and `conclude`. `answer` runs the last two over a batch; a server
//! calls them itself, to vote on a long chain a slice at a time. The bytes are the same either way.

use std::ops::Range;

use base::progress::Part;
use protein::{Chain, State, prediction::Prediction};
use rayon::prelude::*;

use crate::ensemble::Span;
use crate::segments::best_states;
use crate::target::UNLABELLED;
use crate::votes::{favour, first_best};
use crate::{Error, Input, Model, Target, Votes};

/// Residues in a batch. Each batch reads the support vectors
/// of its bins afresh, which at this size costs a few percent.
pub const BATCH: usize = 32_768;

/// A chain, ready for the members of one bin.
pub struct Query {
    values: Vec<u8>,
    residues: usize,
    bin: usize,
}

impl Query {
    pub fn residues(&self) -> usize {
        self.residues
    }

    /// An index into the outline's bins.
    pub fn bin(&self) -> usize {
        self.bin
    }
}

impl Model {
    /// Fails if the chain lacks what the recipe's channels are made from.
    pub fn input(&self, chain: &Chain) -> protein::Result<Input> {
        self.encoder.input(chain)
    }

    /// Under a language model this is nearly all of the work, on the current rayon pool.
    pub fn queries(
        &self,
        chains: &[Chain],
        monitor: &dyn base::Monitor,
    ) -> Result<Vec<Query>, Error> {
        let inputs = chains.iter().map(|chain| self.input(chain));
        self.queries_of(&inputs.collect::<Result<Vec<_>, _>>()?, monitor)
    }

    /// The same, from what [`input`](Self::input) gave.
    pub fn queries_of(
        &self,
        inputs: &[Input],
        monitor: &dyn base::Monitor,
    ) -> Result<Vec<Query>, Error> {
        let values = self.encoder.encode(inputs, monitor)?;
        let queries = inputs.iter().zip(values).map(|(input, values)| Query {
            values,
            residues: input.sequence.len(),
            bin: self.outline().bin_of(input.sequence.as_bytes()),
        });
        Ok(queries.collect())
    }

    /// Asks one bin's members about the given residues of each query, on the current rayon pool.
    /// Returns the votes on each residue, slice after slice.
    pub fn vote(
        &self,
        bin: usize,
        slices: &[(&Query, Range<usize>)],
        monitor: &dyn base::Monitor,
    ) -> Result<Vec<Votes>, Error> {
        let spans: Vec<_> = (slices.iter())
            .map(|(query, residues)| Span {
                values: &query.values,
                residues: residues.clone(),
            })
            .collect();
        let residues = spans.iter().map(|span| span.residues.len()).sum();
        let mut votes = vec![Votes(Vec::new()); residues];
        for (place, target) in self.targets.iter().enumerate() {
            let part = Part::of(monitor, place..place + 1, self.targets.len());
            let outline = &target.stored.outline;
            let own = outline.bin_holding(self.outline().bins[bin].parts.start);
            let tallies = target
                .ensemble(&self.file, own)?
                .vote(outline, &spans, &part)?;
            (votes.iter_mut().zip(tallies)).for_each(|(votes, tally)| votes.0.push(tally));
        }
        Ok(votes)
    }

    /// Turns the votes of all of a query's residues into states and probabilities.
    pub fn conclude(&self, query: &Query, votes: &[Votes]) -> Prediction {
        assert_eq!(votes.len(), query.residues);
        let of = |wanted: Target| {
            let mut targets = self.targets.iter();
            let place = targets.position(|own| own.stored.outline.target == wanted)?;
            let tallies = Vec::from_iter(votes.iter().map(|votes| &votes.0[place]));
            Some(self.targets[place].probabilities(&query.values, &tallies))
        };
        let three = of(Target::Three).expect("every model has three states");
        let mut three = Vec::from_iter(three.iter().map(|p| [p[0], p[1], p[2]]));
        let eight = of(Target::Eight).map(|all| Vec::from_iter(all.iter().map(|p| refine(p))));
        let recipe = &self.outline().recipe;
        let states = match (recipe.shortest_helix, recipe.ss8_weight) {
            (None, None) => Vec::from_iter(three.iter_mut().zip(votes).map(|(p, votes)| {
                let winner = match self.targets[0].stage {
                    Some(_) => first_best(*p),
                    None => votes.0[0].winner(),
                };
                *p = favour(winner, *p);
                winner
            })),
            // These may overrule a residue's probabilities, which stay as they are.
            (shortest, weight) => {
                let mut gains = three.clone();
                for (gains, letters) in gains.iter_mut().zip(eight.iter().flatten()) {
                    for (gain, (_, p)) in gains.iter_mut().zip(letters) {
                        *gain += weight.unwrap_or(0.0) * p;
                    }
                }
                best_states(&gains, shortest.unwrap_or(1))
            }
        };
        let mut prediction = Prediction::new(
            states.iter().map(|&state| State::ALL[state]).collect(),
            three.iter().map(|p| p.map(|p| p as f32)).collect(),
        );
        if let Some(eight) = eight {
            let letters = eight.iter().zip(states).map(|(own, state)| own[state].0);
            prediction = prediction.with_ss8(letters.collect());
        }
        if let Some(all) = of(Target::Disorder) {
            prediction = prediction.with_disorder(all.iter().map(|p| p[1] as f32).collect());
        }
        prediction
    }

    /// The recipe's slope that makes the labels of these chains likeliest, in steps of 5%. They must
    /// be new to the model, which must have no second stage.
    pub fn fit_slope(&self, chains: &[Chain], monitor: &dyn base::Monitor) -> Result<f64, Error> {
        let votes = self.votes(None, &self.queries(chains, monitor)?, monitor)?;
        let labels = chains.iter().flat_map(|chain| Target::Three.labels(chain));
        let labelled = Vec::from_iter(
            votes
                .iter()
                .flatten()
                .zip(labels)
                .filter(|(_, label)| *label != UNLABELLED),
        );
        let slopes = Vec::from_iter(
            (0..108).map(|step| (10.0 * libm::pow(1.05, step.into())).round() / 100.0),
        );
        let likelihoods = slopes.par_iter().map(|&slope| {
            let own = |(votes, label): &(&Votes, u8)| {
                votes.0[0].probabilities(slope)[usize::from(*label)]
            };
            labelled.iter().map(own).map(libm::log).sum::<f64>()
        });
        Ok(slopes[first_best(likelihoods.collect::<Vec<_>>())])
    }

    /// All three steps.
    pub fn predict(
        &self,
        inputs: &[Input],
        monitor: &dyn base::Monitor,
    ) -> Result<Vec<Prediction>, Error> {
        let (encoding, voting) = self.steps(monitor);
        self.answer(None, &self.queries_of(inputs, &encoding)?, &voting)
    }

    /// The parts of a prediction's progress that are `queries` and `answer`.
    pub fn steps<'a>(&self, whole: &'a dyn base::Monitor) -> (Part<'a>, Part<'a>) {
        let percent = self.vectors().map_or(0, |_| 95);
        (
            Part::of(whole, 0..percent, 100),
            Part::of(whole, percent..100, 100),
        )
    }

    /// Votes and concludes. Given a bin, its members answer every query, whatever the chain's length.
    pub fn answer(
        &self,
        bin: Option<usize>,
        queries: &[Query],
        monitor: &dyn base::Monitor,
    ) -> Result<Vec<Prediction>, Error> {
        let votes = self.votes(bin, queries, monitor)?;
        let pairs = queries.par_iter().zip(&votes);
        Ok(pairs
            .map(|(query, votes)| self.conclude(query, votes))
            .collect())
    }

    fn votes(
        &self,
        bin: Option<usize>,
        queries: &[Query],
        monitor: &dyn base::Monitor,
    ) -> Result<Vec<Vec<Votes>>, Error> {
        let mut votes = vec![Vec::new(); queries.len()];
        let (total, mut done) = (queries.iter().map(Query::residues).sum(), 0);
        for voter in 0..self.outline().bins.len() {
            let (slices, outputs): (Vec<_>, Vec<_>) = (queries.iter().zip(&mut votes))
                .filter(|(query, _)| bin.unwrap_or(query.bin) == voter)
                .map(|(query, output)| ((query, 0..query.residues), output))
                .unzip();
            if !slices.is_empty() {
                let from = done;
                done += slices
                    .iter()
                    .map(|(query, _)| query.residues)
                    .sum::<usize>();
                let part = Part::of(monitor, from..done, total);
                let mut all = self.vote(voter, &slices, &part)?.into_iter();
                for ((query, _), output) in slices.iter().zip(outputs) {
                    output.extend(all.by_ref().take(query.residues));
                }
            }
        }
        Ok(votes)
    }
}

/// For each of the three states, the likeliest of the eight that reduce to it, and its probability.
/// The two answers therefore always agree.
fn refine(probabilities: &[f64]) -> [(char, f64); 3] {
    State::ALL.map(|state| {
        let letters = Target::LETTERS.iter().zip(probabilities);
        let ranks = letters.map(|(&letter, p)| (State::from_dssp(letter) == Some(state), p));
        let best = first_best(ranks);
        (Target::LETTERS[best].into(), probabilities[best])
    })
}

/// Runs of chains, each with at least this many residues but for the last.
pub fn runs(chains: &[Chain], residues: usize) -> impl Iterator<Item = &[Chain]> {
    runs_by(chains, residues, Chain::len)
}

/// The same for anything that has a length.
pub(crate) fn runs_by<T>(
    mut chains: &[T],
    residues: usize,
    length: fn(&T) -> usize,
) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let mut sum = 0;
        let last = chains.iter().position(|chain| {
            sum += length(chain);
            sum >= residues
        });
        chains.split_off(..=last.unwrap_or(chains.len().checked_sub(1)?))
    })
}

/// Groups a stream of any length into batches for `Model::queries`, which bounds its memory.
pub fn batches<E>(
    chains: impl IntoIterator<Item = Result<Chain, E>>,
) -> impl Iterator<Item = Result<Vec<Chain>, E>> {
    let mut chains = chains.into_iter().fuse();
    std::iter::from_fn(move || {
        let (mut batch, mut residues) = (Vec::new(), 0);
        while residues < BATCH
            && let Some(chain) = chains.next()
        {
            match chain {
                Ok(chain) => {
                    residues += chain.len();
                    batch.push(chain);
                }
                Err(error) => return Some(Err(error)),
            }
        }
        (!batch.is_empty()).then_some(Ok(batch))
    })
}
