//! Real seconds per estimated second, learned from the finished tasks.

#[derive(Default)]
pub struct Pace {
    estimated: f64,
    spent: f64,
}

impl Pace {
    pub fn observe(&mut self, estimated: f64, spent: f64) {
        self.estimated += estimated;
        self.spent += spent;
    }

    pub fn is_known(&self) -> bool {
        self.estimated > 0.0
    }

    pub fn seconds(&self, cost: f64) -> f64 {
        if self.is_known() {
            cost * self.spent / self.estimated
        } else {
            cost
        }
    }
}
