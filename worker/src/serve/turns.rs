//! Shares the processors among requests under a language model, which uses them all at once.
//!
//! One request computes at a time: the one with the earliest deadline, as in weighted fair queueing.
//! A deadline lies as far ahead as the request is costly, on a clock that slows as requests pile
//! up. So a short request interrupts a long one between two layers, and none waits for ever.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use base::Monitor;
use ensemble::{Model, Query, Votes};
use protein::Chain;
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::metrics::Work;

/// A deadline in times the estimated cost: enough that a long request is done before it is due.
const SLACK: f64 = 4.0;
/// Requests up to the cost of a small protein of this length go in order of arrival. Otherwise a
/// flood of still smaller ones could hold them back.
const SMALL: usize = 80;
/// Residues that are embedded together, and that are voted on together.
const GROUP: usize = 512;
/// A group's projection cannot be interrupted, and it reads all its weights for each chain.
const GROUP_CHAINS: usize = 32;

static WORK_PER_SECOND: LazyLock<f64> =
    LazyLock::new(|| svm::work_per_second() * rayon::current_num_threads() as f64);

#[derive(Default)]
pub struct Turns {
    state: Mutex<State>,
    changed: Notify,
}

/// A deadline, and a number that tells equals apart.
type Ticket = (Duration, u64);

#[derive(Default)]
struct State {
    clock: Duration,
    wound: Option<Instant>,
    issued: u64,
    tickets: BTreeSet<Ticket>,
    computing: Option<Ticket>,
}

/// A request's place, which it gives up when this is dropped.
pub struct Turn {
    turns: Arc<Turns>,
    ticket: Ticket,
    work: Work,
    /// Residues that are not yet voted on.
    left: usize,
}

impl Turns {
    pub fn join(
        self: &Arc<Self>,
        model: &Model,
        chains: &[Chain],
        work: Work,
    ) -> Result<Turn, ensemble::Error> {
        let cost = chains.iter().map(|chain| model.work(chain.seq()));
        let cost = (cost.sum::<Result<f64, _>>()?).max(model.work(&"A".repeat(SMALL))?);
        let span = Duration::from_secs_f64(SLACK * cost / *WORK_PER_SECOND);
        let left: usize = chains.iter().map(Chain::len).sum();
        work.queued.inc_by(left as i64);
        let mut state = self.wound();
        state.issued += 1;
        let ticket = (state.clock + span, state.issued);
        state.tickets.insert(ticket);
        let turns = self.clone();
        Ok(Turn {
            turns,
            ticket,
            work,
            left,
        })
    }

    /// The state, with its clock brought up to date.
    fn wound(&self) -> MutexGuard<'_, State> {
        let (mut state, now) = (self.state.lock().expect("no holder panics"), Instant::now());
        let passed = now - state.wound.replace(now).unwrap_or(now);
        let share = passed / state.tickets.len().max(1) as u32;
        state.clock += share;
        state
    }
}

impl Turn {
    /// Lets any more urgent request go first, and returns when this one may compute.
    pub async fn wait(&self) {
        loop {
            let changed = self.turns.changed.notified();
            {
                let mut state = self.turns.wound();
                let is_first = state.tickets.first() == Some(&self.ticket);
                if is_first && *state.computing.get_or_insert(self.ticket) == self.ticket {
                    return;
                }
                if state.computing.take_if(|own| *own == self.ticket).is_some() {
                    self.turns.changed.notify_waiters();
                }
            }
            changed.await;
        }
    }

    /// Blocks until every residue is voted on. Call it off the async threads.
    pub fn compute(
        mut self,
        model: &Model,
        chains: &[Chain],
        abandoned: CancellationToken,
    ) -> Result<Vec<(Query, Vec<Votes>)>, ensemble::Error> {
        let mut voted = Vec::new();
        for group in ensemble::runs(chains, GROUP).flat_map(|run| run.chunks(GROUP_CHAINS)) {
            let queries = model.queries(group, &Yielding::new(&self, &abandoned))?;
            for query in queries {
                let mut votes = Vec::new();
                for start in (0..query.residues()).step_by(GROUP) {
                    if Yielding::new(&self, &abandoned).cancelled() {
                        return Err(ensemble::Error::Cancelled);
                    }
                    let slice = start..query.residues().min(start + GROUP);
                    votes.extend(model.vote(query.bin(), &[(&query, slice.clone())], &())?);
                    self.left -= slice.len();
                    self.work.queued.dec_by(slice.len() as i64);
                    self.work.residues.inc_by(slice.len() as u64);
                    self.work.rounds.inc();
                }
                voted.push((query, votes));
            }
        }
        Ok(voted)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.work.queued.dec_by(self.left as i64);
        self.work.cancelled.inc_by((self.left > 0).into());
        let mut state = self.turns.wound();
        state.tickets.remove(&self.ticket);
        state.computing.take_if(|own| *own == self.ticket);
        self.turns.changed.notify_waiters();
    }
}

/// Waits for its turn whenever the encoder asks whether to go on.
struct Yielding<'a> {
    turn: &'a Turn,
    abandoned: &'a CancellationToken,
    /// Only this one may wait: the pool's threads are needed by whoever goes first.
    thread: ThreadId,
}

impl<'a> Yielding<'a> {
    fn new(turn: &'a Turn, abandoned: &'a CancellationToken) -> Self {
        let thread = thread::current().id();
        Self {
            turn,
            abandoned,
            thread,
        }
    }
}

impl Monitor for Yielding<'_> {
    fn cancelled(&self) -> bool {
        if thread::current().id() == self.thread {
            Handle::current().block_on(self.abandoned.run_until_cancelled(self.turn.wait()));
        }
        self.abandoned.is_cancelled()
    }
}
