//! Residue names.

/// The one-letter code of an amino acid, also under the names that simulation packages give it.
pub(super) fn letter(name: &[u8]) -> Option<u8> {
    Some(match name {
        b"ALA" => b'A',
        b"ARG" => b'R',
        b"ASN" => b'N',
        b"ASP" | b"ASH" => b'D',
        b"CYS" | b"CYX" | b"CYM" => b'C',
        b"GLN" => b'Q',
        b"GLU" | b"GLH" => b'E',
        b"GLY" => b'G',
        b"HIS" | b"HID" | b"HIE" | b"HIP" | b"HSD" | b"HSE" | b"HSP" => b'H',
        b"ILE" => b'I',
        b"LEU" => b'L',
        b"LYS" | b"LYN" => b'K',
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
        _ => return None,
    })
}

pub(super) fn letter_or_x(name: &[u8]) -> u8 {
    letter(name).unwrap_or(b'X')
}

pub(super) fn is_water(name: &[u8]) -> bool {
    matches!(name, b"HOH" | b"DOD" | b"WAT" | b"SOL")
}
