//! The tables: a row for each residue, for each segment, or for each chain.

use std::io::{self, Write};

use protein::text::{field, tsv_field};
use protein::{Chain, Prediction, State, accession};

use crate::format::{Format, RESIDUE_COLUMNS, SEGMENT_COLUMNS, SUMMARY_COLUMNS};

/// The first prediction tells which optional columns there are.
pub fn header(format: Format, first: Option<&Prediction>) -> String {
    let has = |is: fn(&Prediction) -> bool, name| if first.is_some_and(is) { name } else { "" };
    let class = has(|own| own.class().is_some(), " class");
    let disorder = |name| has(|own| own.disorder().is_some(), name);
    let columns = match format {
        Format::Segments => SEGMENT_COLUMNS.into(),
        Format::Summary => {
            let disordered = disorder(" disordered");
            format!("{SUMMARY_COLUMNS}{disordered} confidence{class} accession description")
        }
        _ => {
            let ss8 = has(|own| own.ss8().is_some(), " ss8");
            format!("{RESIDUE_COLUMNS}{class}{ss8}{}", disorder(" p_disorder"))
        }
    };
    columns.replace(' ', if format == Format::Csv { "," } else { "\t" }) + "\n"
}

pub fn residues(
    out: &mut Vec<u8>,
    chain: &Chain,
    prediction: &Prediction,
    gap: char,
) -> io::Result<()> {
    let (class, ss8, disorder) = (prediction.class(), prediction.ss8(), prediction.disorder());
    let id = field(chain.id(), gap);
    for (index, (aa, confidence)) in chain
        .seq()
        .chars()
        .zip(prediction.confidences())
        .enumerate()
    {
        let (position, ss) = (index + 1, prediction.states()[index]);
        let [h, e, c] = prediction.probabilities()[index];
        write!(
            out,
            "{id}{gap}{position}{gap}{aa}{gap}{ss}{gap}{confidence}"
        )?;
        write!(out, "{gap}{h:.3}{gap}{e:.3}{gap}{c:.3}")?;
        class.map_or(Ok(()), |class| write!(out, "{gap}{class}"))?;
        ss8.map_or(Ok(()), |all| write!(out, "{gap}{}", &all[index..=index]))?;
        disorder.map_or(Ok(()), |all| write!(out, "{gap}{:.3}", all[index]))?;
        writeln!(out)?;
    }
    Ok(())
}

pub fn segments(out: &mut Vec<u8>, chain: &Chain, prediction: &Prediction) -> io::Result<()> {
    let id = tsv_field(chain.id());
    prediction.segments().iter().try_for_each(|own| {
        let (start, end, kind) = (own.start, own.end, own.kind.letter());
        let (length, confidence) = (end - start + 1, own.confidence);
        writeln!(
            out,
            "{id}\t{start}\t{end}\t{kind}\t{length}\t{confidence:.1}"
        )
    })
}

pub fn summary(out: &mut Vec<u8>, chain: &Chain, prediction: &Prediction) -> io::Result<()> {
    let mean = |sum: usize| sum as f64 / chain.len() as f64;
    write!(out, "{}\t{}", tsv_field(chain.id()), chain.len())?;
    let states = State::ALL.map(|state| {
        prediction
            .states()
            .iter()
            .filter(|&&own| own == state)
            .count()
    });
    let disordered = prediction
        .disordered()
        .map(|all| all.filter(|&is| is).count());
    (states.into_iter().chain(disordered))
        .try_for_each(|count| write!(out, "\t{:.3}", mean(count)))?;
    write!(
        out,
        "\t{:.1}",
        mean(prediction.confidences().map(usize::from).sum())
    )?;
    prediction
        .class()
        .map_or(Ok(()), |class| write!(out, "\t{class}"))?;
    let accession = accession(chain.id()).unwrap_or_default();
    writeln!(out, "\t{accession}\t{}", tsv_field(chain.description()))
}
