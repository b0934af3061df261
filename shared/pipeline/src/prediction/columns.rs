//! The scores that a table gives for each group of chains, in text and in the report alike.

use protein::score::Summary;

pub struct Column {
    pub name: &'static str,
    pub value: fn(&Summary) -> Option<f64>,
    /// In percent; otherwise from -1 to 1.
    pub is_percent: bool,
}

impl Column {
    /// Those that the test set as a whole has a score in.
    pub fn all_of(overall: &Summary) -> Vec<Self> {
        let column = |name, value, is_percent| Self {
            name,
            value,
            is_percent,
        };
        let mut all = vec![
            column("Q3", |s| Some(s.q3), true),
            column("mean Q3", |s| Some(s.mean_q3), true),
            column("SOV'99", |s| Some(s.sov99), true),
            column("Q8", |s| s.q8, true),
            column("disorder MCC", |s| s.disorder_mcc, false),
        ];
        all.retain(|column| (column.value)(overall).is_some());
        all
    }
}
