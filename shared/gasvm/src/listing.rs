//! Chains with their predicted classes, as TSV or JSON.

use std::io::{self, Write};

use protein::Assignment;
use protein::text::tsv_field;
use serde::Serialize;

use crate::{Features, Model, Result, Structure, features};

pub struct Listing<'a> {
    structures: &'a [Structure],
    classes: Vec<Assignment>,
}

#[derive(Serialize)]
struct Record<'a> {
    id: &'a str,
    class: Assignment,
    ss: String,
    features: Features,
}

impl Model {
    pub fn classify<'a>(&self, structures: &'a [Structure]) -> Result<Listing<'a>> {
        let strings: Vec<_> = structures.iter().map(|own| &own.states[..]).collect();
        let classes = self.assign(&strings)?;
        Ok(Listing {
            structures,
            classes,
        })
    }
}

impl Listing<'_> {
    /// Flushes, and gives `out` back.
    pub fn write<W: Write>(&self, mut out: W, json: bool) -> io::Result<W> {
        let mut rows = self.structures.iter().zip(&self.classes);
        if json {
            write!(out, "{{\"chains\":[")?;
            for (index, (Structure { id, states }, &class)) in rows.enumerate() {
                writeln!(out, "{}", if index == 0 { "" } else { "," })?;
                let ss = states.iter().map(|state| state.letter()).collect();
                let features = features(states);
                serde_json::to_writer(
                    &mut out,
                    &Record {
                        id,
                        class,
                        ss,
                        features,
                    },
                )?;
            }
            writeln!(out, "\n]}}")?;
        } else {
            writeln!(out, "id\tclass")?;
            rows.try_for_each(|(own, class)| writeln!(out, "{}\t{class}", tsv_field(&own.id)))?;
        }
        out.flush().map(|()| out)
    }
}
