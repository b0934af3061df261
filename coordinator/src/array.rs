use pipeline::{CostedTask, RunDir};

pub struct Job(Vec<CostedTask>);
pub struct Element(CostedTask);

impl Job {
    pub fn open(plan: &std::path::Path) -> anyhow::Result<Self> {
        let dir = RunDir::at(plan.parent().unwrap_or(plan));
        Ok(Self(pipeline::array::Array::read(&dir)?.batch.tasks))
    }

    pub fn elements(self) -> Vec<Element> {
        self.0.into_iter().map(Element).collect()
    }
}

impl Element {
    pub fn is_done(&self, results: &base::Store) -> bool {
        results.find(self.0.task.key()).is_some()
    }

    pub fn core_seconds(&self) -> f64 {
        self.0.core_seconds()
    }
}
