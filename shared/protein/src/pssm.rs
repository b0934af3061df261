//! PSI-BLAST's ASCII PSSM, from BLAST+ (`-out_ascii_pssm`) or legacy `blastpgp -Q`.

mod check;

use ndarray::Array2;

pub use check::check;

use crate::text::{Lines, excerpt, number, words};
use crate::{AMINO_ACIDS, Chain, Error, MAX_RESIDUES, Result};

const COLUMNS: usize = AMINO_ACIDS.len();
const TITLE: &[u8] = b"Last position-specific";

/// Whether this line names the columns.
pub fn is_header(line: &[u8]) -> bool {
    let letters = words(line)
        .take(COLUMNS)
        .map(|word| (word.len(), word[0].to_ascii_uppercase()));
    letters.eq(AMINO_ACIDS.iter().map(|&letter| (1, letter)))
}

/// Reads a file's one PSSM. The format holds no name, so the chain is called `id`.
pub fn read(lines: &mut Lines, id: &str) -> Result<Chain> {
    let titled = read_header(lines)?;
    let (mut seq, mut scores) = (Vec::new(), Vec::with_capacity(512 * COLUMNS));
    let mut footer = false;
    while !footer && lines.advance_to_text()? {
        let line = lines.line().trim_ascii_start();
        footer = line.starts_with(b"K") && words(line).nth(1) == Some(b"Lambda");
        if !footer {
            let (residue, row) =
                parse_row(line, seq.len() + 1).map_err(|error| lines.locate(error))?;
            seq.push(residue);
            scores.extend_from_slice(&row);
        }
    }
    // A file that lost its title was trimmed on purpose; one that kept it should be whole.
    if titled && !footer {
        return Err(lines.error("the PSSM is cut short: its closing \"K Lambda\" table is missing"));
    }
    while lines.advance_to_text()? {
        if is_header(lines.line()) {
            return Err(lines.error("a second PSSM begins here; keep each in a file of its own"));
        }
    }
    scores.shrink_to_fit();
    let pssm = Array2::from_shape_vec((seq.len(), COLUMNS), scores).map_err(Error::new)?;
    Chain::new(id, seq)
        .and_then(|chain| chain.with_pssm(pssm))
        .map_err(|error| error.in_file(lines.name()))
}

/// Moves to the line that names the columns, and tells whether PSI-BLAST's title came before it.
fn read_header(lines: &mut Lines) -> Result<bool> {
    let mut titled = false;
    while lines.advance_to_text()? {
        if is_header(lines.line()) {
            return Ok(titled);
        }
        titled |= lines.line().trim_ascii_start().starts_with(TITLE);
    }
    Err(Error::new("the PSSM has no line that names its columns A R N D ...").in_file(lines.name()))
}

/// A row is its number, a residue, 20 scores, and statistics that we do not use.
fn parse_row(line: &[u8], expected: usize) -> Result<(u8, [i8; COLUMNS])> {
    if expected > MAX_RESIDUES {
        return Err(Error::too_many_residues());
    }
    let (position, rest) =
        line.split_at(line.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let (true, [residue, rest @ ..]) =
        (number(position) == Some(expected), rest.trim_ascii_start())
    else {
        return Err(Error::new(format!(
            "expected row {expected} of the PSSM, found \"{}\"",
            excerpt(line)
        )));
    };
    let residue = match residue {
        b'*' | b'-' => b'X',
        letter if letter.is_ascii_alphabetic() => *letter,
        _ => return Err(Error::new(format!("row {expected} names no residue"))),
    };
    let aligned = aligned_scores::<4>(rest).or_else(|| aligned_scores::<3>(rest));
    Ok((residue, aligned.map_or_else(|| spaced_scores(rest), Ok)?))
}

/// The fast path: two blanks, then scores right-aligned in `WIDTH` columns, the first one blank.
///
/// It has no branch per score, since signs are unpredictable.
#[inline]
fn aligned_scores<const WIDTH: usize>(text: &[u8]) -> Option<[i8; COLUMNS]> {
    let (fields, rest) = text
        .strip_prefix(b"  ")?
        .split_at_checked(WIDTH * COLUMNS)?;
    // The percentages follow after a wider gap. A row with none goes the slow way.
    let mut valid = rest.starts_with(b"  ") && rest.len() > 4 * COLUMNS;
    let mut scores = [0; COLUMNS];
    for (score, field) in scores.iter_mut().zip(fields.as_chunks::<WIDTH>().0) {
        let [outer, inner, last] = [field[WIDTH - 3], field[WIDTH - 2], field[WIDTH - 1]];
        let (tens, units) = (inner.wrapping_sub(b'0'), last.wrapping_sub(b'0'));
        let short = (outer == b' ') & ((inner == b' ') | (inner == b'-'));
        let long = (tens < 10) & ((outer == b' ') | (outer == b'-'));
        valid &= (field[0] == b' ') & (units < 10) & (short | long);
        let size = (tens.wrapping_mul(10) * u8::from(tens < 10)).wrapping_add(units) as i8;
        let negative = i8::from((outer == b'-') | (inner == b'-'));
        *score = (size ^ -negative).wrapping_add(negative);
    }
    valid.then_some(scores)
}

/// Any spacing. In narrow layouts a score of -10 shifts the later columns, or touches the one before.
fn spaced_scores(text: &[u8]) -> Result<[i8; COLUMNS]> {
    let mut fields = words(text).flat_map(|word| word.chunk_by(|_, &next| next != b'-'));
    let mut scores = [0; COLUMNS];
    for (count, score) in scores.iter_mut().enumerate() {
        let field = fields
            .next()
            .ok_or_else(|| Error::new(format!("the row has {count} scores, not 20")))?;
        *score = number(field).ok_or_else(|| {
            Error::new(format!(
                "the score \"{}\" is not an integer from -128 to 127",
                excerpt(field)
            ))
        })?;
    }
    // A lost score would let a percentage pass for one. Two statistics may follow the percentages.
    let percentages = fields
        .take_while(|field| field.iter().all(u8::is_ascii_digit))
        .count();
    if percentages != 0 && !(COLUMNS..=COLUMNS + 2).contains(&percentages) {
        let count = COLUMNS + percentages;
        return Err(Error::new(format!(
            "the row has {count} integers, not 20 scores and 20 percentages"
        )));
    }
    Ok(scores)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const HEADER: &str = "\nLast position-specific scoring matrix computed\n  A R N D C Q E G H I L K M F P S T W Y V\n";
    const FOOTER: &str = "\n     K    Lambda\nStandard Ungapped 0.1 0.3\n";

    fn parse(text: &str) -> Result<Chain> {
        read(&mut Lines::new("f", text.as_bytes())?, "id")
    }

    fn row(start: &str, scores: &[i8], field: impl Fn(i8) -> String) -> String {
        let scores: String = scores.iter().map(|&score| field(score)).collect();
        format!("{start}  {scores} {}  0.33 inf\n", "   0".repeat(20))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_layout_gives_the_same_scores(scores in prop::collection::vec(-11..14i8, 20)) {
            let layouts: [fn(i8) -> String; 4] =
                [|s| format!("{s:4}"), |s| format!("{s:3}"), |s| format!(" {s:2}"), |s| format!("\t{s}")];
            for layout in layouts {
                let chain = parse(&format!("{HEADER}{}{FOOTER}", row("    1 *", &scores, layout))).unwrap();
                prop_assert_eq!(chain.seq(), "X");
                prop_assert_eq!(&chain.pssm().unwrap().row(0).to_vec(), &scores);
            }
        }
    }

    #[test]
    fn damage_is_refused() {
        let wide = |start, count| row(start, &vec![-1; count], |score| format!("{score:4}"));
        let first = wide("1 M", 20);
        for (body, expected) in [
            (first.clone(), "f, line 4: the PSSM is cut short"),
            (
                format!("{first}{}{FOOTER}", wide("3 K", 20)),
                "f, line 5: expected row 2",
            ),
            (
                wide("1 M", 19) + FOOTER,
                "f, line 4: the row has 39 integers",
            ),
            (
                first.replace("-1", "0.5") + FOOTER,
                "f, line 4: the score \"0.5\"",
            ),
            (
                format!("{first}{FOOTER}{HEADER}"),
                "f, line 10: a second PSSM",
            ),
            (FOOTER.to_owned(), "f, chain id: the sequence is empty"),
        ] {
            let error = parse(&format!("{HEADER}{body}")).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
