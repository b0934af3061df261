//! The names of residues and atoms.

use super::BACKBONE_ATOMS;

/// The one-letter code of an amino acid, also under the names that simulation packages give it.
pub(crate) fn letter(name: &[u8]) -> Option<u8> {
    Some(match name {
        b"ALA" => b'A',
        b"ARG" | b"ARN" | b"ARGN" => b'R',
        b"ASN" => b'N',
        b"ASP" | b"ASH" | b"ASPH" | b"ASPP" => b'D',
        b"CYS" | b"CYX" | b"CYM" | b"CYSH" | b"CYS1" | b"CYS2" => b'C',
        b"GLN" => b'Q',
        b"GLU" | b"GLH" | b"GLUH" | b"GLUP" => b'E',
        b"GLY" => b'G',
        b"HIS" | b"HID" | b"HIE" | b"HIP" | b"HSD" | b"HSE" | b"HSP" => b'H',
        [
            b'H',
            b'I',
            b'S',
            b'A' | b'B' | b'D' | b'E' | b'H' | b'P' | b'1',
        ] => b'H',
        b"ILE" => b'I',
        b"LEU" => b'L',
        b"LYS" | b"LYN" | b"LSN" | b"LYSH" | b"LYSN" => b'K',
        b"MET" | b"MSE" => b'M',
        b"PHE" => b'F',
        b"PRO" => b'P',
        b"SER" => b'S',
        b"THR" => b'T',
        b"TRP" => b'W',
        b"TYR" => b'Y',
        b"VAL" => b'V',
        b"SEC" => b'U',
        b"PYL" => b'O',
        b"ASX" => b'B',
        b"GLX" => b'Z',
        b"UNK" => b'X',
        // Amber marks a chain's first and last residues.
        [b'N' | b'C', rest @ ..] if rest.len() == 3 => return letter(rest),
        _ => return None,
    })
}

pub(super) fn letter_or_x(name: &[u8]) -> u8 {
    letter(name).unwrap_or(b'X')
}

/// Its index among [`BACKBONE_ATOMS`]. Force fields rename the last residue's oxygens.
pub(super) fn backbone_atom(atom: &[u8], residue: &[u8]) -> Option<usize> {
    let is_water = matches!(residue, b"HOH" | b"DOD" | b"WAT" | b"SOL" | b"TIP3");
    let is_oxygen = matches!(atom, b"OT1" | b"OC1" | b"O1") && letter(residue).is_some();
    let atom = if is_oxygen { b"O" } else { atom };
    let slot = BACKBONE_ATOMS
        .iter()
        .position(|name| name.as_bytes() == atom);
    slot.filter(|_| !is_water)
}

/// The groups that close a chain's last carbonyl.
pub(super) fn is_cap(residue: &[u8]) -> bool {
    matches!(residue, b"NME" | b"NMA" | b"NH2" | b"NHE")
}

pub(super) fn ends_molecule(atom: &[u8], residue: &[u8]) -> bool {
    is_cap(residue)
        || (matches!(atom, b"OXT" | b"OT2" | b"OC2" | b"O2") && letter(residue).is_some())
}
