use super::*;
use crate::text::Lines;

/// A residue's record type, name, chain, number, and place along a straight chain.
type Site = (&'static str, &'static str, &'static str, i32, f32);

fn atoms(sites: &[Site], line: impl Fn(&Site, &str, f32) -> String) -> String {
    let of_site = |site: &Site| {
        let offsets = BACKBONE_ATOMS.into_iter().zip([0.0, 1.2, 2.4, 2.5]);
        offsets
            .map(|(atom, offset)| line(site, atom, 3.7 * site.4 + offset))
            .collect::<String>()
    };
    sites.iter().map(of_site).collect()
}

fn pdb_atoms(sites: &[Site]) -> String {
    atoms(sites, |(group, name, chain, number, _), atom, x| {
        format!("{group:6}    1  {atom:3} {name} {chain:1}{number:4}    {x:8.3}   0.000   0.000\n")
    })
}

/// Each chain as `name sequence labels`, with every observed residue a helix.
fn summary(read: fn(&mut Lines) -> Result<Structure>, text: &str) -> Result<Vec<String>> {
    let chains = read(&mut Lines::new("f", text.as_bytes())?)?
        .into_iter()
        .map(|(polymer, backbones)| {
            let chain = polymer
                .labelled("id", &vec![b'H'; backbones.len()])
                .unwrap();
            format!(
                "{} {} {}",
                polymer.name,
                chain.seq(),
                chain.labels().unwrap().as_str()
            )
        });
    Ok(chains.collect())
}

const SITES: [Site; 5] = [
    ("HETATM", "MSE", "A", 2, 2.0),
    ("HETATM", "SEP", "A", 3, 3.0),
    ("ATOM", "TRP", "A", 6, 6.0),
    ("ATOM", "TYR", "A", 7, 7.0),
    ("HETATM", "GLU", "A", 401, 30.0),
];

#[test]
fn missing_residues_stay_in_the_sequence_and_ligands_stay_out() {
    let seqres = "SEQRES   1 A    8  GLY MSE SEP ALA LYS TRP TYR HIS\n";
    assert_eq!(
        summary(pdb::read, &format!("{seqres}{}", pdb_atoms(&SITES))).unwrap(),
        ["A GMXAKWYH ?HH??HH?"]
    );
    assert_eq!(
        summary(pdb::read, &pdb_atoms(&SITES)).unwrap(),
        ["A MXXXWY HH??HH"]
    );
}

#[test]
fn geometry_tells_a_break_where_numbering_does_not() {
    let sites = [
        ("ATOM", "ALA", "", 1, 1.0),
        ("ATOM", "GLY", "", 9, 2.0),
        ("ATOM", "TRP", "", 10, 8.0),
    ];
    assert_eq!(
        summary(pdb::read, &pdb_atoms(&sites)).unwrap(),
        [" AGXW HH?H"]
    );
}

#[test]
fn ter_parts_chains_that_share_a_name_and_later_models_are_ignored() {
    let chain = pdb_atoms(&SITES[2..4]);
    let twin = pdb_atoms(&SITES.map(|(a, b, c, number, x)| (a, b, c, number, x + 9.0))[2..4]);
    let text = format!(
        "MODEL 1\n{chain}TER\n{twin}ENDMDL\nMODEL 2\n{}",
        pdb_atoms(&SITES)
    );
    assert_eq!(summary(pdb::read, &text).unwrap(), ["A WY HH", "A WY HH"]);
}

#[test]
fn mmcif_gives_author_chains_with_or_without_a_full_sequence() {
    let columns = "group_PDB label_atom_id label_comp_id label_asym_id auth_asym_id auth_seq_id label_seq_id \
                   label_entity_id Cartn_x Cartn_y Cartn_z";
    let tags: String = columns
        .split(' ')
        .map(|column| format!("_atom_site.{column}\n"))
        .collect();
    let rows = atoms(&SITES, |(group, name, _, number, _), atom, x| {
        format!(
            "{group} \"{atom}\" {name} A EEE {} {number} 1\n{x} 0 0\n",
            number + 100
        )
    });
    let minimal = format!("data_x\n_struct.title\n;loop_\n_atom_site.id\n;\nloop_\n{tags}{rows}");
    assert_eq!(
        summary(mmcif::read, &minimal).unwrap(),
        ["EEE MXXXWY HH??HH"]
    );

    let sequence = "loop_ _entity_poly_seq.entity_id _entity_poly_seq.num _entity_poly_seq.mon_id\n\
                    1 1 GLY 1 1 SER 1 2 MSE 1 3 SEP 1 4 ALA 1 5 LYS 1 6 TRP 1 7 TYR # note\n";
    assert_eq!(
        summary(mmcif::read, &format!("{minimal}{sequence}")).unwrap(),
        ["EEE GMXAKWY ?HH??HH"]
    );

    let error = summary(mmcif::read, &minimal[..minimal.len() - 3]).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("the last row of _atom_site is cut short")
    );
}

#[test]
fn a_no_break_space_loses_no_atom_in_silence() {
    let text = pdb_atoms(&SITES).replacen("ATOM ", "ATOM\u{a0}", 1);
    let error = summary(pdb::read, &text).unwrap_err().to_string();
    assert!(error.starts_with("f, line 9: a character outside ASCII"));
}

#[test]
fn residues_that_lost_their_insertion_codes_are_all_kept() {
    let sites =
        [("GLY", 1.0), ("GLY", 2.0), ("TRP", 3.0)].map(|(name, x)| ("ATOM", name, "A", 52, x));
    assert_eq!(
        summary(pdb::read, &pdb_atoms(&sites)).unwrap(),
        ["A GGW HHH"]
    );
}

#[test]
fn ter_at_missing_residues_parts_nothing() {
    let text = format!("{}TER\n{}", pdb_atoms(&SITES[..2]), pdb_atoms(&SITES[2..4]));
    assert_eq!(summary(pdb::read, &text).unwrap(), ["A MXXXWY HH??HH"]);
}

const SEQRES: &str = "SEQRES   1 A    4  GLY MSE TRP TYR\n";
const WHOLE: [Site; 4] = [
    ("ATOM", "GLY", "A", 1, 1.0),
    ("HETATM", "MSE", "A", 2, 2.0),
    ("ATOM", "TRP", "A", 3, 3.0),
    ("ATOM", "TYR", "A", 4, 4.0),
];

#[test]
fn a_residue_listed_after_the_rest_takes_its_place() {
    for order in [[0, 2, 3, 1], [1, 2, 3, 0], [0, 1, 3, 2]] {
        let atoms = pdb_atoms(&order.map(|index| WHOLE[index]));
        for header in [SEQRES, ""] {
            let found = summary(pdb::read, &format!("{header}{atoms}")).unwrap();
            assert_eq!(found, ["A GMWY HHHH"], "{order:?}");
        }
    }
}

#[test]
fn one_full_sequence_does_not_join_two_molecules() {
    let first = pdb_atoms(&WHOLE);
    let second = pdb_atoms(&WHOLE.map(|(a, b, c, number, x)| (a, b, c, number + 4, x + 9.0)));
    let found = summary(pdb::read, &format!("{SEQRES}{first}TER\n{second}")).unwrap();
    assert_eq!(found, ["A GMWY HHHH"; 2]);
    let segment = |atoms: &str, name| atoms.replace('\n', &format!("{name:>22}\n"));
    let text = [SEQRES, &segment(&first, "PROA"), &segment(&second, "PROB")].concat();
    let found = summary(pdb::read, &text).unwrap();
    assert_eq!(found, ["PROA GMWY HHHH", "PROB GMWY HHHH"]);
}

#[test]
fn both_formats_tell_the_method_resolution_and_dates() {
    let cif = "data_x\n_pdbx_database_status.recvd_initial_deposition_date 1999-02-01\n\
        loop_\n_pdbx_audit_revision_history.revision_date\n2000-03-15\n2011-07-13\n\
        loop_\n_exptl.method\n'X-ray diffraction'\n'NEUTRON DIFFRACTION'\n_refine.ls_d_res_high 1.80\n\
        loop_\n_atom_site.label_atom_id\n_atom_site.label_comp_id\n_atom_site.label_asym_id\n\
        _atom_site.label_seq_id\n_atom_site.Cartn_x\n_atom_site.Cartn_y\n_atom_site.Cartn_z\n\
        N GLY A 1 0 0 0\nCA GLY A 1 1.4 0 0\nC GLY A 1 2 1 0\nO GLY A 1 2 2 0\n";
    let ubiquitin = include_str!("../../../../examples/1UBI.pdb");
    let pdb = format!(
        "{:50}01-FEB-99   1XYZ\nEXPDTA    X-RAY DIFFRACTION;\nEXPDTA   2 NEUTRON DIFFRACTION\n\
         REVDAT   2   13-JUL-11 1XYZ    1\nREVDAT   1   15-MAR-00 1XYZ    0\n\
         REMARK   2 RESOLUTION.    1.80 ANGSTROMS.\n{}",
        "HEADER",
        &ubiquitin[ubiquitin.find("ATOM      1").unwrap()..]
    );
    let lines = |text| crate::text::Lines::new("f", text).unwrap();
    for structure in [
        mmcif::read(&mut lines(cif.as_bytes())),
        pdb::read(&mut lines(pdb.as_bytes())),
    ] {
        let chain = structure.unwrap()[0].0.labelled("a", b"").unwrap();
        assert_eq!(
            serde_json::to_string(&chain.experiment().unwrap()).unwrap(),
            r#"{"method":"X-RAY DIFFRACTION; NEUTRON DIFFRACTION","resolution":1.8,"released":"2000-03-15","deposited":"1999-02-01"}"#
        );
    }
}
