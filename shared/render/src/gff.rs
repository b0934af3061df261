//! GFF3, version 1.26, with the Sequence Ontology's types.

use std::io::{self, Write};

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use protein::prediction::Kind;
use protein::{Chain, Prediction};

/// The format would let `+` and `@` stand too, but they begin a spreadsheet's formula.
const IN_ID: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b':')
    .remove(b'_')
    .remove(b'-')
    .remove(b'|');
const IN_VALUE: &AsciiSet = &CONTROLS
    .add(b'%')
    .add(b';')
    .add(b'=')
    .add(b'&')
    .add(b',')
    .add(b'"');

pub fn write(out: &mut Vec<u8>, chain: &Chain, prediction: &Prediction) -> io::Result<()> {
    let (mut id, length) = (
        utf8_percent_encode(chain.id(), IN_ID).to_string(),
        chain.len(),
    );
    if id.starts_with('-') {
        id.replace_range(..1, "%2D");
    }
    writeln!(out, "##sequence-region {id} 1 {length}")?;
    let name = utf8_percent_encode(chain.id(), IN_VALUE);
    write!(
        out,
        "{id}\tpsrsm\tpolypeptide\t1\t{length}\t.\t.\t.\tName={name}"
    )?;
    if !chain.description().is_empty() {
        write!(
            out,
            ";Note={}",
            utf8_percent_encode(chain.description(), IN_VALUE)
        )?;
    }
    prediction
        .class()
        .map_or(Ok(()), |class| write!(out, ";structural_class={class}"))?;
    writeln!(out)?;
    prediction.segments().iter().try_for_each(|own| {
        let kind = match own.kind {
            // Not alpha_helix: H takes in the 3-10 and pi helices.
            Kind::Helix => "peptide_helix",
            Kind::Strand => "beta_strand",
            Kind::Disordered => "intrinsically_unstructured_polypeptide_region",
        };
        let (start, end, score) = (own.start, own.end, own.confidence);
        writeln!(
            out,
            "{id}\tpsrsm\t{kind}\t{start}\t{end}\t{score:.1}\t.\t.\t."
        )
    })
}
