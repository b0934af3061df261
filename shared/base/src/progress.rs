//! Following a long computation, and stopping it.

/// Watches a long computation. It is called from the pool's threads, many times a second.
pub trait Monitor: Sync {
    /// A rough share of the work that is done; it never falls.
    fn progress(&self, _fraction: f64) {}

    fn cancelled(&self) -> bool {
        false
    }
}

impl Monitor for () {}

/// Reports one step's progress as a part of the whole.
pub struct Part<'a> {
    pub whole: &'a dyn Monitor,
    /// The shares of the whole that are done when the step starts and when it ends.
    pub from: f64,
    pub to: f64,
}

impl<'a> Part<'a> {
    /// For the step that does these items of a total.
    pub fn of(whole: &'a dyn Monitor, items: std::ops::Range<usize>, total: usize) -> Self {
        let [from, to] = [items.start, items.end].map(|done| done as f64 / total.max(1) as f64);
        Self { whole, from, to }
    }
}

impl Monitor for Part<'_> {
    fn progress(&self, fraction: f64) {
        (self.whole).progress(self.from + fraction * (self.to - self.from));
    }

    fn cancelled(&self) -> bool {
        self.whole.cancelled()
    }
}
