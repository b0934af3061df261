use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::state::Solver;
use crate::{Error, Pair};

/// Runs solvers, each with its expected work, in turns: the one with the most left goes next.
/// They then end together, so two threads share three pairs evenly and neither waits for the
/// other's serial steps. Threads without a turn help inside the others' turns.
pub(crate) fn take_turns(solvers: Vec<(Solver, f64)>) -> Result<Vec<Pair>, Error> {
    const TURNS: f64 = 8.0;
    /// Shorter turns would spend their time packing rows again.
    const SHORTEST_TURN: f64 = 3e7;
    let count = solvers.len();
    let waiting = Mutex::new(solvers);
    let waiting = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || {
        let mut waiting = waiting();
        let left = |(solver, expected): &(Solver, f64)| expected - solver.work;
        waiting.sort_by(|a, b| left(a).total_cmp(&left(b)));
        waiting.pop()
    };
    let solve_some = |_| {
        let mut solved = Vec::new();
        while let Some((mut solver, expected)) = next() {
            match solver.advance(solver.work + (expected / TURNS).max(SHORTEST_TURN))? {
                Some(pair) => solved.push(pair),
                None => waiting().push((solver, expected)),
            }
        }
        Ok(solved)
    };
    let solved: Result<Vec<Vec<Pair>>, Error> = (0..count)
        .into_par_iter()
        .with_max_len(1)
        .map(solve_some)
        .collect();
    let mut pairs: Vec<Pair> = solved?.into_iter().flatten().collect();
    pairs.sort_by_key(Pair::classes);
    Ok(pairs)
}
