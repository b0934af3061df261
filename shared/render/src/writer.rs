//! Streams predictions in one of the formats.

use std::io::{self, Write};
use std::ops::Range;

use protein::prediction::Kind;
use protein::{Chain, MAX_RESIDUES, Prediction, fasta, psipred};

use crate::chain::Sheet;
use crate::format::{Format, GFF_OPENING, JSON_OPENING};
use crate::picture::Picture;
use crate::{gff, tables};

/// Writes each chain with one call to `out`, which therefore needs no buffer. A picture states its
/// height first, so it waits for [`finish`](Self::finish).
pub struct Writer<W> {
    out: W,
    format: Format,
    picture: Picture,
    sheet: Sheet,
    /// What the first chain's answers called for, once there is one.
    opening: Option<String>,
    /// In the picture: those that it has been told of, and those that it has.
    expected: usize,
    drawn: usize,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, format: Format) -> Self {
        Self::with_picture(out, format, Picture::default())
    }

    pub fn with_picture(out: W, format: Format, picture: Picture) -> Self {
        Self {
            out,
            format,
            picture,
            sheet: Sheet::new(picture.columns.0, false),
            opening: None,
            expected: 0,
            drawn: 0,
        }
    }

    pub fn get_ref(&self) -> &W {
        &self.out
    }

    /// Says before a chain is predicted whether [`write`](Self::write) would refuse it.
    pub fn expect(&mut self, chain: &Chain) -> io::Result<()> {
        match self.format {
            Format::Svg => make_room(&mut self.expected, self.picture, chain).map(drop),
            _ => Ok(()),
        }
    }

    pub fn write(&mut self, chain: &Chain, prediction: &Prediction) -> io::Result<()> {
        let opening = self.opening(Some(prediction));
        let mut text = match self.opening.replace(opening.clone()) {
            None => opening.into_bytes(),
            Some(first) if first != opening => {
                let cause = chain.error("has other kinds of answer than the chain before it");
                return Err(io::Error::new(
                    io::ErrorKind::InvalidInput,
                    cause.to_string(),
                ));
            }
            Some(_) if self.format == Format::Json => b",\n".into(),
            Some(_) => Vec::new(),
        };
        let out = &mut text;
        match self.format {
            Format::Horiz => psipred::write_horiz(out, chain, prediction)?,
            Format::Ss2 => psipred::write_ss2(out, chain, prediction)?,
            Format::Fasta => fasta::write(out, title(chain, prediction), &prediction.letters())?,
            Format::Tsv => tables::residues(out, chain, prediction, '\t')?,
            Format::Csv => tables::residues(out, chain, prediction, ',')?,
            Format::Segments => tables::segments(out, chain, prediction)?,
            Format::Summary => tables::summary(out, chain, prediction)?,
            Format::Gff3 => gff::write(out, chain, prediction)?,
            Format::Json => serde_json::to_writer(out, &prediction.record(chain))?,
            Format::Svg => {
                let residues = make_room(&mut self.drawn, self.picture, chain)?;
                self.sheet.add(chain, prediction, residues);
            }
        }
        self.out.write_all(&text)
    }

    /// Closes the document, flushes, and gives `out` back.
    pub fn finish(mut self) -> io::Result<W> {
        if self.opening.is_none() {
            self.out.write_all(self.opening(None).as_bytes())?;
        }
        match self.format {
            Format::Json if self.opening.is_none() => writeln!(self.out, "]}}")?,
            Format::Json => writeln!(self.out, "\n]}}")?,
            Format::Svg => self.out.write_all(self.sheet.finish().as_bytes())?,
            _ => {}
        }
        self.out.flush().map(|()| self.out)
    }

    fn opening(&self, first: Option<&Prediction>) -> String {
        match self.format {
            Format::Horiz | Format::Ss2 | Format::Fasta | Format::Svg => String::new(),
            Format::Json => format!("{JSON_OPENING}\n"),
            Format::Gff3 => GFF_OPENING.into(),
            table => tables::header(table, first),
        }
    }
}

/// Adds the chain's residues in a picture to `count`, and returns them.
fn make_room(count: &mut usize, picture: Picture, chain: &Chain) -> io::Result<Range<usize>> {
    let refuse = |cause: String| io::Error::new(io::ErrorKind::InvalidInput, cause);
    let residues = picture
        .shown(chain)
        .map_err(|error| refuse(error.to_string()))?;
    *count += residues.len();
    match *count {
        ..=MAX_RESIDUES => Ok(residues),
        _ => Err(refuse(format!(
            "one picture holds at most {MAX_RESIDUES} residues; draw a file per chain"
        ))),
    }
}

/// FASTA keeps a record for each chain, so all but the three states go after the id.
fn title(chain: &Chain, prediction: &Prediction) -> String {
    let mut title = chain.id().to_owned() + &prediction.class_note();
    title.extend(prediction.ss8().map(|letters| format!(" ss8={letters}")));
    if prediction.disorder().is_some() {
        let runs = prediction.segments().into_iter();
        let runs = runs.filter(|run| run.kind == Kind::Disordered);
        let runs = runs.map(|run| format!("{}-{}", run.start, run.end));
        let runs = Vec::from_iter(runs).join(",");
        title += &format!(
            " disordered={}",
            if runs.is_empty() { "none" } else { &runs }
        );
    }
    title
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
    fn the_tables_count_from_one_and_keep_text_as_text() {
        let chain = Chain::new("sp|P0CG48|a;b", "MKVLA").unwrap();
        let chain = chain.with_description("=1, \"x\"");
        let (helix, strand) = ([0.85, 0.0, 0.15], [0.25, 0.5, 0.25]);
        let states = [0, 0, 2, 1, 1].map(|state| State::ALL[state]).into();
        let prediction = Prediction::new(
            states,
            vec![helix, [1., 0., 0.], [0., 0., 1.], strand, strand],
        );
        let prediction = prediction.with_disorder(vec![0.0, 0.75, 1.0, 0.5, 0.0]);
        let lines = |format| {
            let mut writer = Writer::new(Vec::new(), format);
            writer.write(&chain, &prediction).unwrap();
            let text = String::from_utf8(writer.finish().unwrap()).unwrap();
            assert!(Format::is_table_or_picture(&text), "{text}");
            Vec::from_iter(
                text.replace("sp|P0CG48|a", "")
                    .lines()
                    .map(|line| line.replace('\t', " ")),
            )
        };
        assert_eq!(
            lines(Format::Segments),
            [
                "id start end ss length confidence",
                ";b 1 2 H 2 8.0",
                ";b 2 3 D 2 7.0",
                ";b 4 5 E 2 2.0"
            ]
        );
        assert_eq!(
            lines(Format::Summary),
            [
                "id length helix strand coil disordered confidence accession description",
                r#";b 5 0.400 0.400 0.200 0.400 5.8 P0CG48 "'=1, ""x""""#
            ]
        );
        assert_eq!(
            lines(Format::Csv)[1],
            "\";b\",1,M,H,7,0.850,0.000,0.150,0.000"
        );
        assert_eq!(
            lines(Format::Gff3)[2..5],
            [
                "##sequence-region %3Bb 1 5",
                "%3Bb psrsm polypeptide 1 5 . . . Name=%3Bb;Note=%3D1%2C %22x%22",
                "%3Bb psrsm peptide_helix 1 2 8.0 . . ."
            ]
        );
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
