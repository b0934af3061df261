//! How and when a chain's structure was found.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MONTHS: [&str; 12] = [
    "JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC",
];

/// Each field is a key of a corpus record.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Experiment {
    /// In the wwPDB's words, such as `X-RAY DIFFRACTION`. Several are parted by `; `.
    pub method: Option<String>,
    /// In ångströms.
    pub resolution: Option<f64>,
    pub released: Option<Date>,
    pub deposited: Option<Date>,
}

/// Written `2024-05-31`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Date(u16, u8, u8);

impl Experiment {
    /// When a predictor could first have learnt from it: its release, or else its deposition.
    pub fn date(&self) -> Option<Date> {
        self.released.or(self.deposited)
    }

    pub(crate) fn add_method(&mut self, text: &str, joint: &str) {
        let methods = self
            .method
            .take()
            .into_iter()
            .chain([text.trim().to_uppercase()]);
        let methods = Vec::from_iter(methods.filter(|own| !own.is_empty())).join(joint);
        self.method = (!methods.is_empty() && methods.len() < 1000).then_some(methods);
    }

    pub(crate) fn add_resolution(&mut self, text: &[u8]) {
        let value = crate::text::number(text).filter(|own: &f64| own.is_finite() && *own > 0.0);
        self.resolution = self.resolution.or(value);
    }

    /// The earliest revision is the release.
    pub(crate) fn add_revision(&mut self, date: Option<Date>) {
        self.released = self.released.into_iter().chain(date).min();
    }
}

impl Date {
    /// The PDB format's `31-MAY-24`. The archive began in 1971.
    pub(crate) fn of_pdb(text: &[u8]) -> Option<Self> {
        let [day, month, year] = Vec::from_iter(str::from_utf8(text).ok()?.split('-'))[..] else {
            return None;
        };
        let (month, year) = (
            MONTHS.iter().position(|own| *own == month)?,
            year.parse::<u8>().ok()?,
        );
        let century = if year < 70 { 20 } else { 19 };
        format!("{century}{year:02}-{}-{day}", month + 1)
            .parse()
            .ok()
    }
}

impl FromStr for Date {
    type Err = &'static str;

    /// A year or a month alone stands for its first day. A time of day is passed over.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let mut parts = text.split(['T', ' ']).next()?.split('-').chain(["1"; 2]);
            let date = Self(
                parts.next()?.parse().ok()?,
                parts.next()?.parse().ok()?,
                parts.next()?.parse().ok()?,
            );
            let is_sound = (1900..3000).contains(&date.0)
                && (1..=12).contains(&date.1)
                && (1..=31).contains(&date.2);
            (is_sound && parts.count() <= 2).then_some(date)
        };
        parse().ok_or("a date is YEAR-MONTH-DAY, such as 2024-05-31, or a year alone")
    }
}

impl Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:02}-{:02}", self.0, self.1, self.2)
    }
}

impl From<Date> for String {
    fn from(date: Date) -> Self {
        date.to_string()
    }
}

impl TryFrom<String> for Date {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
