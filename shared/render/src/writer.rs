//! Streams predictions in one of the formats.

use std::io::{self, Write};

use protein::text::tsv_field;
use protein::{Chain, MAX_RESIDUES, Prediction, fasta, psipred};

use crate::chain::{COLUMNS, Sheet};
use crate::format::{Format, JSON_OPENING, TSV_HEADER};

/// Writes each chain with one call to `out`, which therefore needs no buffer. A picture states its
/// height first, so it waits for [`finish`](Self::finish).
pub struct Writer<W> {
    out: W,
    format: Format,
    sheet: Sheet,
    residues: usize,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, format: Format) -> Self {
        Self {
            out,
            format,
            sheet: Sheet::new(COLUMNS, false),
            residues: 0,
        }
    }

    pub fn write(&mut self, chain: &Chain, prediction: &Prediction) -> io::Result<()> {
        let (mut text, is_first) = (Vec::new(), self.residues == 0);
        self.residues += chain.len();
        match self.format {
            Format::Horiz => psipred::write_horiz(&mut text, chain, prediction)?,
            Format::Ss2 => psipred::write_ss2(&mut text, chain, prediction)?,
            Format::Fasta => {
                fasta::write(&mut text, title(chain, prediction), &prediction.letters())?
            }
            Format::Tsv => write_tsv(&mut text, chain, prediction, is_first)?,
            Format::Json => {
                text.extend(
                    if is_first { JSON_OPENING } else { "," }
                        .bytes()
                        .chain([b'\n']),
                );
                serde_json::to_writer(&mut text, &prediction.record(chain))?;
            }
            Format::Svg if self.residues > MAX_RESIDUES => {
                return Err(io::Error::other(format!(
                    "one picture holds at most {MAX_RESIDUES} residues; draw a file per chain"
                )));
            }
            Format::Svg => self.sheet.add(chain, prediction),
        }
        self.out.write_all(&text)
    }

    /// Closes the document, flushes, and gives `out` back.
    pub fn finish(mut self) -> io::Result<W> {
        match (self.format, self.residues) {
            (Format::Tsv, 0) => writeln!(self.out, "{TSV_HEADER}")?,
            (Format::Json, 0) => writeln!(self.out, "{JSON_OPENING}\n]}}")?,
            (Format::Json, _) => writeln!(self.out, "\n]}}")?,
            (Format::Svg, _) => self.out.write_all(self.sheet.finish().as_bytes())?,
            _ => {}
        }
        self.out.flush().map(|()| self.out)
    }
}

/// FASTA keeps a record for each chain, so all but the three states go after the id.
fn title(chain: &Chain, prediction: &Prediction) -> String {
    let mut title = chain.id().to_owned() + &prediction.class_note();
    title.extend(prediction.ss8().map(|letters| format!(" ss8={letters}")));
    if let Some(disordered) = prediction.disordered() {
        let residues: Vec<_> = (1..).zip(disordered).collect();
        let runs = residues.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1);
        let runs = runs.map(|run| format!("{}-{}", run[0].0, run[run.len() - 1].0));
        let runs = Vec::from_iter(runs).join(",");
        title += &format!(
            " disordered={}",
            if runs.is_empty() { "none" } else { &runs }
        );
    }
    title
}

fn write_tsv(
    out: &mut Vec<u8>,
    chain: &Chain,
    prediction: &Prediction,
    header: bool,
) -> io::Result<()> {
    let (class, ss8, disorder) = (prediction.class(), prediction.ss8(), prediction.disorder());
    if header {
        let others = [
            class.map(|_| "\tclass"),
            ss8.map(|_| "\tss8"),
            disorder.map(|_| "\tp_disorder"),
        ];
        writeln!(
            out,
            "{TSV_HEADER}{}",
            String::from_iter(others.into_iter().flatten())
        )?;
    }
    let id = tsv_field(chain.id());
    for (index, (aa, confidence)) in chain
        .seq()
        .chars()
        .zip(prediction.confidences())
        .enumerate()
    {
        let (position, ss) = (index + 1, prediction.states()[index]);
        let [h, e, c] = prediction.probabilities()[index];
        write!(out, "{id}\t{position}\t{aa}\t{ss}\t{confidence}")?;
        write!(out, "\t{h:.3}\t{e:.3}\t{c:.3}")?;
        class.map_or(Ok(()), |class| write!(out, "\t{class}"))?;
        ss8.map_or(Ok(()), |all| write!(out, "\t{}", &all[index..=index]))?;
        disorder.map_or(Ok(()), |all| write!(out, "\t{:.3}", all[index]))?;
        writeln!(out)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use protein::State;

    fn written(format: Format, ids: &[&str]) -> String {
        let probabilities = vec![[0.75, 0.05, 0.2], [0.0, 0.0, 1.0]];
        let prediction = Prediction::new(vec![State::Helix, State::Coil], probabilities);
        let mut writer = Writer::new(Vec::new(), format);
        for &id in ids {
            writer
                .write(&Chain::new(id, "MK").unwrap(), &prediction)
                .unwrap();
        }
        String::from_utf8(writer.finish().unwrap()).unwrap()
    }

    #[test]
    fn ss2_has_psipreds_columns_with_coil_first() {
        assert_eq!(
            written(Format::Ss2, &["a"]),
            "# PSIPRED VFORMAT (psrsm) a\n\n   1 M H   0.200  0.750  0.050\n   2 K C   1.000  0.000  0.000\n"
        );
    }

    #[test]
    fn fasta_holds_the_states() {
        assert_eq!(written(Format::Fasta, &["a", "b"]), ">a\nHC\n>b\nHC\n");
    }

    #[test]
    fn eight_states_and_disorder_come_last_and_leave_psipreds_formats_alone() {
        let chain = Chain::new("a", "MKVL").unwrap();
        let mut plain = Prediction::new(vec![State::Coil; 4], vec![[0.0, 0.0, 1.0]; 4]);
        plain.set_class(protein::Assignment(None));
        let full = (plain.clone().with_ss8("CTSC".into())).with_disorder(vec![0.9, 0.6, 0.5, 0.75]);
        let text = |format, prediction| {
            let mut writer = Writer::new(Vec::new(), format);
            writer.write(&chain, prediction).unwrap();
            let text = String::from_utf8(writer.finish().unwrap()).unwrap();
            assert!(Format::could_begin(&text), "{text}");
            text
        };
        for format in [Format::Horiz, Format::Ss2] {
            assert_eq!(text(format, &full), text(format, &plain));
        }
        let fasta = ">a class=none ss8=CTSC disordered=1-2,4-4\nCCCC\n";
        assert_eq!(text(Format::Fasta, &full), fasta);
        let (table, before) = (text(Format::Tsv, &full), text(Format::Tsv, &plain));
        let added = table.lines().zip(before.lines());
        let added: Vec<_> = added.flat_map(|(new, old)| new.strip_prefix(old)).collect();
        assert_eq!(
            added[..3],
            ["\tss8\tp_disorder", "\tC\t0.900", "\tT\t0.600"]
        );
        assert!(text(Format::Json, &full).contains(r#""ss8":"CTSC","p_disorder":[0.9,0.6,"#));
        let picture = text(Format::Svg, &full);
        assert!(picture.contains(">S</text>") && picture.contains(">75%<"));
    }

    #[test]
    fn tsv_keeps_an_id_from_being_a_formula() {
        let text = written(Format::Tsv, &["=1+1", "\"x"]);
        let lines: Vec<&str> = text.lines().collect();
        assert!(lines[0].starts_with("id\tpos\taa\tss\t"));
        assert_eq!(lines[1], "'=1+1\t1\tM\tH\t5\t0.750\t0.050\t0.200");
        assert!(lines[4].starts_with("\"\"\"x\"\t2\tK\tC\t9"));
    }

    #[test]
    fn json_is_one_document_for_any_number_of_chains() {
        let parse =
            |ids| serde_json::from_str::<serde_json::Value>(&written(Format::Json, ids)).unwrap();
        assert_eq!(parse(&[]), serde_json::json!({"chains": []}));
        assert_eq!(
            parse(&["a", "\"b"])["chains"][1],
            serde_json::json!({"id": "\"b", "seq": "MK", "ss": "HC", "confidence": [5, 9],
                "probabilities": [[0.75, 0.05, 0.2], [0.0, 0.0, 1.0]]})
        );
    }
}
