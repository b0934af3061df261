//! PSIPRED's `.ss2` and `.horiz` formats.
//!
//! Neither has a place for an id, so ours follows the title on the comment line, which their
//! consumers skip.

use std::io::{self, Write};

use crate::text::{Lines, excerpt, number, words};
use crate::{Chain, Error, MAX_RESIDUES, Prediction, Result};

const BLOCK: usize = 60;
const PROGRAM: &str = "(psrsm)";

pub fn write_ss2(out: &mut impl Write, chain: &Chain, prediction: &Prediction) -> io::Result<()> {
    let class = prediction.class_note();
    writeln!(out, "# PSIPRED VFORMAT{class} {PROGRAM} {}\n", chain.id())?;
    let rows = chain
        .seq()
        .chars()
        .zip(prediction.states())
        .zip(prediction.probabilities());
    for (position, ((aa, ss), [h, e, c])) in (1..).zip(rows) {
        writeln!(out, "{position:4} {aa} {ss}  {c:6.3} {h:6.3} {e:6.3}")?;
    }
    Ok(())
}

pub fn write_horiz(out: &mut impl Write, chain: &Chain, prediction: &Prediction) -> io::Result<()> {
    let class = prediction.class_note();
    writeln!(out, "# PSIPRED HFORMAT{class} {PROGRAM} {}", chain.id())?;
    let (digits, letters) = (prediction.digits(), prediction.letters());
    for start in (0..chain.len()).step_by(BLOCK) {
        let end = chain.len().min(start + BLOCK);
        writeln!(out, "\nConf: {}", &digits[start..end])?;
        writeln!(out, "Pred: {}", &letters[start..end])?;
        write!(out, "  AA: {}\n      ", &chain.seq()[start..end])?;
        (start + 10..=end)
            .step_by(10)
            .try_for_each(|position| write!(out, "{position:10}"))?;
        writeln!(out, "\n")?;
    }
    Ok(())
}

/// Reads either format into chains whose labels are the predicted states.
///
/// A chain that the file does not name is called `id`.
pub fn read(lines: &mut Lines, id: &str) -> Result<Vec<Chain>> {
    Ok(read_whole(lines, id)?
        .into_iter()
        .map(|(chain, _)| chain)
        .collect())
}

/// The same, with each residue's scores for H, E and C if the file has them.
pub(crate) fn read_whole(lines: &mut Lines, id: &str) -> Result<Vec<(Chain, Vec<[f32; 3]>)>> {
    let mut chains = Vec::new();
    let (mut open, mut counted) = (Rows::default(), 0);
    loop {
        let more = lines.advance_to_text()?;
        let line = lines.line().trim_ascii();
        if !more || line.starts_with(b"# PSIPRED") {
            if !open.seq.is_empty() || !open.states.is_empty() {
                chains.push(open.finish(id).map_err(|error| lines.locate(error))?);
            }
            let title = String::from_utf8_lossy(line);
            let id = title
                .split_once(PROGRAM)
                .map(|(_, id)| id.trim().to_owned());
            open = Rows {
                id: id.filter(|id| !id.is_empty()),
                ..Rows::default()
            };
        } else if !line.starts_with(b"#") {
            open.add(line).map_err(|error| lines.locate(error))?;
        }
        if chains.len() > counted {
            counted += 1;
            lines.count_record()?;
        }
        if !more {
            break;
        }
    }
    if chains.is_empty() {
        return Err(Error::new("holds no prediction").in_file(lines.name()));
    }
    Ok(chains)
}

#[derive(Default)]
struct Rows {
    id: Option<String>,
    seq: Vec<u8>,
    states: Vec<u8>,
    scores: Vec<[f32; 3]>,
    confidences: usize,
}

impl Rows {
    fn add(&mut self, line: &[u8]) -> Result<()> {
        let position = |word: &[u8]| number::<usize>(word);
        match words(line).take(8).collect::<Vec<_>>()[..] {
            [b"Conf:", digits] => self.confidences += digits.len(),
            [b"Pred:", states] => self.states.extend(states),
            [b"AA:", seq] => self.seq.extend(seq),
            // PSIPRED leaves an empty block after a length that 60 divides.
            [b"Conf:" | b"Pred:" | b"AA:"] => {}
            [first, &[aa], &[state], c, h, e] if position(first).is_some() => {
                let expected = self.seq.len() + 1;
                if position(first) != Some(expected) {
                    return Err(Error::new(format!(
                        "expected residue {expected}, found {}",
                        excerpt(first)
                    )));
                }
                self.seq.push(aa);
                self.states.push(state);
                if let [Some(h), Some(e), Some(c)] = [h, e, c].map(number) {
                    self.scores.push([h, e, c]);
                }
            }
            ref ruler
                if ruler
                    .iter()
                    .all(|word| position(word).is_some_and(|p| p % 10 == 0)) => {}
            _ => {
                return Err(Error::new(format!(
                    "not a line of a .ss2 or .horiz file: \"{}\"",
                    excerpt(line)
                )));
            }
        }
        if self.seq.len().max(self.states.len()) > MAX_RESIDUES {
            return Err(Error::too_many_residues());
        }
        Ok(())
    }

    fn finish(self, id: &str) -> Result<(Chain, Vec<[f32; 3]>)> {
        let chain = Chain::new(self.id.as_deref().unwrap_or(id), self.seq)?;
        if self.confidences > chain.len() {
            return Err(chain.error("the last block is cut short"));
        }
        Ok((chain.with_labels(self.states)?, self.scores))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::State;

    fn parse(text: &[u8]) -> Result<Vec<Chain>> {
        read(&mut Lines::new("f", text)?, "f")
    }

    fn example(id: &str, length: usize) -> (Chain, Prediction) {
        let states = (0..length).map(|index| State::ALL[index % 3]).collect();
        let prediction = Prediction::new(states, vec![[0.5, 0.25, 0.25]; length]);
        let chain = Chain::new(id, "M".repeat(length)).unwrap();
        (chain.with_labels(prediction.letters()).unwrap(), prediction)
    }

    #[test]
    fn both_formats_read_back() {
        let examples = [example("a b", 1), example("c", 60), example("d", 10_001)];
        for write in [write_ss2, write_horiz] {
            let mut text = Vec::new();
            examples
                .iter()
                .for_each(|(chain, prediction)| write(&mut text, chain, prediction).unwrap());
            assert_eq!(
                parse(&text).unwrap(),
                examples.clone().map(|(chain, _)| chain)
            );
        }
    }

    #[test]
    fn the_ruler_ends_under_each_tenth_residue() {
        let (chain, prediction) = example("a", 11);
        let mut text = Vec::new();
        write_horiz(&mut text, &chain, &prediction).unwrap();
        let block =
            "\nConf: 20020020020\nPred: HECHECHECHE\n  AA: MMMMMMMMMMM\n              10\n\n";
        assert_eq!(
            String::from_utf8(text).unwrap(),
            format!("# PSIPRED HFORMAT (psrsm) a\n{block}")
        );
    }

    #[test]
    fn a_missing_row_or_line_is_refused() {
        let gap = parse(b"1 M C 1 0 0\n3 K C 1 0 0\n").unwrap_err();
        assert_eq!(gap.to_string(), "f, line 2: expected residue 2, found 3");
        assert!(parse(b"Conf: 9\nPred: C\n  AA: M\nConf: 9\n").is_err());
    }
}
