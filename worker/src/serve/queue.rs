//! Shares the processors among requests, in rounds.
//!
//! Asking a bin's members anything has a fixed cost, that of reading their support vectors. So the
//! request at the front picks a bin, every request with residues in that bin adds up to a turn of
//! them, and those that took part go to the back. Short requests are batched and long ones sliced.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{Arc, mpsc},
};

use ensemble::{Model, Query, Votes};
use tokio::sync::oneshot;

use super::{metrics::Work, refusal::Refusal};

/// The most residues of one request in a round.
pub const TURN: usize = 2048;
/// A round takes no more requests once it has this many residues.
const ROUND: usize = 8192;

type Outcome = Result<Vec<(Query, Vec<Votes>)>, Refusal>;

/// A request in the queue.
pub struct Request {
    model: Arc<Model>,
    chains: Vec<(Query, Vec<Votes>)>,
    backlog: Backlog,
    reply: oneshot::Sender<Outcome>,
}

impl Request {
    /// Dropping the receiver cancels the request.
    pub fn new(model: Arc<Model>, queries: Vec<Query>) -> (Self, oneshot::Receiver<Outcome>) {
        let (reply, receiver) = oneshot::channel();
        let request = Self {
            backlog: Backlog::new(queries.iter().map(|query| (query.bin(), query.residues()))),
            chains: queries.into_iter().map(|q| (q, Vec::new())).collect(),
            model,
            reply,
        };
        (request, receiver)
    }
}

/// A chain's index in its request, and some of its residues.
type Slice = (usize, Range<usize>);

/// For each bin, what a request still needs votes on.
struct Backlog(Vec<VecDeque<Slice>>);

impl Backlog {
    /// Takes each chain's bin and length.
    fn new(chains: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut bins = Vec::new();
        for (chain, (bin, length)) in chains.enumerate() {
            bins.resize(bins.len().max(bin + 1), VecDeque::new());
            bins[bin].push_back((chain, 0..length));
        }
        Self(bins)
    }

    fn next_bin(&self) -> Option<usize> {
        self.0.iter().position(|slices| !slices.is_empty())
    }

    fn residues(&self) -> usize {
        self.0.iter().flatten().map(|(_, range)| range.len()).sum()
    }

    fn take(&mut self, bin: usize, mut most: usize) -> Vec<Slice> {
        let mut taken = Vec::new();
        while most > 0
            && let Some((chain, all)) = self.0.get_mut(bin).and_then(VecDeque::pop_front)
        {
            let end = all.end.min(all.start + most);
            if end < all.end {
                self.0[bin].push_front((chain, end..all.end));
            }
            most -= end - all.start;
            taken.push((chain, all.start..end));
        }
        taken
    }
}

pub struct Queue {
    arrivals: mpsc::Receiver<Request>,
    waiting: VecDeque<Request>,
    work: Work,
}

/// The requests that share a call to the members, each with its part.
struct Round(Vec<(Request, Vec<Slice>)>);

impl base::Monitor for Round {
    fn cancelled(&self) -> bool {
        self.0.iter().all(|(request, _)| request.reply.is_closed())
    }
}

impl Queue {
    pub fn new(arrivals: mpsc::Receiver<Request>, work: Work) -> Self {
        Self {
            arrivals,
            waiting: VecDeque::new(),
            work,
        }
    }

    /// Blocks for as long as requests can arrive.
    pub fn run(mut self) {
        let mut served = Vec::new();
        loop {
            // Newcomers go ahead of those that have just had a turn.
            self.waiting.extend(self.arrivals.try_iter());
            self.waiting.extend(served.drain(..));
            self.settle();
            let Some(front) = self.waiting.front() else {
                let Ok(request) = self.arrivals.recv() else {
                    return;
                };
                self.waiting.push_back(request);
                continue;
            };
            let (model, bin) = (front.model.clone(), front.backlog.next_bin());
            let bin = bin.expect("finished requests have left");
            let round = self.gather(&model, bin);
            served = self.vote(&model, bin, round);
        }
    }

    /// Answers the finished requests and drops the cancelled ones.
    fn settle(&mut self) {
        for request in std::mem::take(&mut self.waiting) {
            if request.reply.is_closed() {
                self.work.cancelled.inc();
            } else if request.backlog.next_bin().is_none() {
                let _ = request.reply.send(Ok(request.chains));
            } else {
                self.waiting.push_back(request);
            }
        }
        let queued: usize = self
            .waiting
            .iter()
            .map(|request| request.backlog.residues())
            .sum();
        self.work.queued.set(queued as i64);
    }

    fn gather(&mut self, model: &Arc<Model>, bin: usize) -> Round {
        let (mut round, mut residues) = (Vec::new(), 0);
        for mut request in std::mem::take(&mut self.waiting) {
            let fits = residues < ROUND && Arc::ptr_eq(model, &request.model);
            let slices = request.backlog.take(bin, if fits { TURN } else { 0 });
            residues += slices.iter().map(|(_, range)| range.len()).sum::<usize>();
            if slices.is_empty() {
                self.waiting.push_back(request);
            } else {
                round.push((request, slices));
            }
        }
        Round(round)
    }

    /// Returns the round's requests, less any that it failed.
    fn vote(&self, model: &Model, bin: usize, round: Round) -> Vec<Request> {
        let slices: Vec<_> = (round.0.iter())
            .flat_map(|(request, own)| {
                own.iter()
                    .map(|(c, range)| (&request.chains[*c].0, range.clone()))
            })
            .collect();
        let outcome = model.vote(bin, &slices, &round);
        let requests = round.0.into_iter();
        match outcome {
            Ok(votes) => {
                self.work.residues.inc_by(votes.len() as u64);
                self.work.rounds.inc();
                let mut votes = votes.into_iter();
                let deal = |(mut request, own): (Request, Vec<Slice>)| {
                    for (chain, range) in own {
                        request.chains[chain]
                            .1
                            .extend(votes.by_ref().take(range.len()));
                    }
                    request
                };
                requests.map(deal).collect()
            }
            Err(ensemble::Error::Cancelled) => requests.map(|(request, _)| request).collect(),
            Err(error) => {
                let refusal = Refusal::from(error);
                requests.for_each(|(request, _)| drop(request.reply.send(Err(refusal.clone()))));
                Vec::new()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_cuts_a_long_chain_and_joins_short_ones() {
        let mut backlog = Backlog::new([(2, 25), (0, 4), (2, 3), (2, 9)].into_iter());
        assert_eq!((backlog.next_bin(), backlog.residues()), (Some(0), 41));
        assert_eq!(backlog.take(5, 20), []);
        assert_eq!(backlog.take(0, 20), [(1, 0..4)]);
        assert_eq!(backlog.take(2, 20), [(0, 0..20)]);
        assert_eq!(backlog.take(2, 10), [(0, 20..25), (2, 0..3), (3, 0..2)]);
        assert_eq!(backlog.take(2, 10), [(3, 2..9)]);
        assert_eq!(backlog.next_bin(), None);
    }
}
