//! Structures as programs really write them, all derived from `examples/1UBI.pdb`.

use std::fs;

use serde_json::Value;

use crate::corpus::{UBIQUITIN, records, run_with_tools};
use crate::harness::{Sandbox, repository};
use crate::models::words;

/// What mkdssp 4.2 gives 1UBI, in three states.
const STATES: &str = "CEEEEEECCCCEEEEECCCCCEHHHHHHHHHHHHCCCHHHEEEEECCEECCCCCEHHHHCCCCCCEEEEEECCCCC";

/// Gives every residue H, but E if it is given two within 3 Å, as the real one would.
const MKDSSP: &str = r#"PATH=/usr/bin:/bin
[ "$1" = --version ] && exec echo mkdssp 4
exec awk '$4 == "CA" { n++; x[n] = $10; y[n] = $11; z[n] = $12 }
END { s = "H"; print "  #  RESIDUE"
  for (i = 1; i <= n; i++) for (j = 1; j < i; j++) if ((x[i]-x[j])^2 + (y[i]-y[j])^2 + (z[i]-z[j])^2 < 9) s = "E"
  for (i = 1; i <= n; i++) printf "%5d%5d A G  %s%30s\n", i, i, s, "" }' "$3""#;

#[derive(Clone)]
struct Atoms(Vec<String>);

impl Atoms {
    fn ubiquitin() -> Self {
        let text = fs::read_to_string(repository("examples/1UBI.pdb")).unwrap();
        let atoms = text.lines().filter(|line| line.starts_with("ATOM"));
        Self(atoms.map(|line| format!("{line:80}")).collect())
    }

    /// Overwrites each line from a column, counted from 0.
    fn set(&self, column: usize, text: impl Fn(&str) -> String) -> Self {
        let set = |line: &String| {
            let text = text(line);
            format!("{}{text}{}", &line[..column], &line[column + text.len()..])
        };
        Self(self.0.iter().map(set).collect())
    }

    fn put(&self, column: usize, text: &str) -> Self {
        self.set(column, |_| text.into())
    }

    fn moved(&self, by: f32) -> Self {
        let x = |line: &str| line[30..38].trim().parse::<f32>().unwrap();
        self.set(30, |line| format!("{:8.3}", x(line) + by))
    }

    fn numbered(&self, new: impl Fn(usize) -> String) -> Self {
        self.set(22, |line| format!("{:>4}", new(number(line))))
    }

    fn only(&self, first: usize, last: usize) -> Self {
        let is_kept = |line: &&String| (first..=last).contains(&number(line));
        Self(self.0.iter().filter(is_kept).cloned().collect())
    }

    /// As rows of [`cif`]. `position` is whether they have a `label_seq_id`.
    fn rows(&self, label: &str, entity: &str, position: bool) -> String {
        let row = |line: &String| {
            let (group, atom, alternate) =
                (&line[..6], &line[12..16], line[16..17].replace(' ', "."));
            let position = if position { &line[22..26] } else { "." };
            let (names, xyz) = (&line[17..20], &line[30..54]);
            let (chain, number) = (&line[21..22], &line[22..26]);
            format!(
                "{group} {atom} {alternate} {names} {chain} {number} {label} {entity} {position} {xyz}\n"
            )
        };
        self.0.iter().map(row).collect()
    }
}

impl std::fmt::Display for Atoms {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

fn number(line: &str) -> usize {
    line[22..26].trim().parse().unwrap()
}

fn cif(rows: &[String]) -> String {
    let columns = "group_PDB label_atom_id label_alt_id label_comp_id auth_asym_id auth_seq_id \
                   label_asym_id label_entity_id label_seq_id Cartn_x Cartn_y Cartn_z";
    let tags = String::from_iter(
        columns
            .split(' ')
            .map(|name| format!("_atom_site.{name}\n")),
    );
    format!("data_x\nloop_\n{tags}{}", rows.concat())
}

/// Each form's name, its text, and the ends of its chains' ids. Every chain is whole ubiquitin.
#[rustfmt::skip]
fn forms() -> Vec<(&'static str, String, &'static str)> {
    let a = Atoms::ubiquitin();
    let whole = fs::read_to_string(repository("examples/1UBI.pdb")).unwrap();
    let (near, shifted, far) = (a.moved(0.2), a.moved(6.0), a.moved(60.0));
    let (start, helix, end) = (a.only(1, 22), a.only(23, 34), a.only(35, 76));
    let (helix_a, helix_b) = (helix.put(16, "A"), helix.moved(0.1).put(16, "B"));
    let later = |atoms: &Atoms| atoms.numbered(|n| (n + 76).to_string());
    let no_oxt = Atoms(a.0.iter().filter(|line| !line.contains("OXT")).cloned().collect());
    let mixed = a.only(28, 28).put(16, "BSER").moved(0.1);
    let selenium = |atoms: Atoms| atoms.put(0, "HETATM").put(17, "MSE");
    let free = |last| far.only(1, last).numbered(|n| (n + 100).to_string());
    let (mse, dipeptide) = (selenium(free(1)), free(2).put(0, "HETATM"));
    let past_9999 = |n: usize| if n < 30 { (n + 9970).to_string() } else { format!("A{:03X}", n - 30) };
    let hexadecimal = |n: usize| if n < 30 { (n + 9970).to_string() } else { format!("{:x}", n + 9970) };
    let polymer = a.rows("A", "1", true);
    let restraints = "data_comp_LIG\nloop_\n_chem_comp_atom.comp_id\n_chem_comp_atom.atom_id\nLIG C1\n";
    vec![
        ("altloc_blocks.pdb", format!("{}{}", a.put(16, "A"), near.put(16, "B")), "A"),
        ("altloc_after_ter.pdb", format!("{}TER\n{}", a.put(16, "A"), far.put(16, "B")), "A"),
        ("altloc_stretch.pdb", format!("{start}{helix_a}{helix_b}{end}"), "A"),
        ("altloc_at_end.pdb", format!("{a}TER\n{helix_b}"), "A"),
        ("altloc_unlettered.pdb", format!("{start}{helix}{}{end}", helix.moved(0.1)), "A"),
        ("altloc_blocks.cif", cif(&[a.put(16, "A").rows("A", "1", true), near.put(16, "B").rows("A", "1", true)]), "A"),
        ("mixed_site.pdb", format!("{}{mixed}{}", a.only(1, 28), a.only(29, 76)), "A"),
        ("frames_end.pdb", format!("{a}END\n{near}END\n"), "A"),
        ("frames_drifting.pdb", format!("{a}END\n{far}END\n"), "A"),
        ("frames_ter.pdb", format!("{a}TER\n{near}TER\nEND\n"), "A"),
        ("frames_unmarked.pdb", format!("{a}{shifted}{near}"), "A"),
        ("frames_numbered_on.pdb", format!("{no_oxt}{}", later(&near)), "A"),
        ("frames_with_headers.pdb", whole.repeat(2), "A"),
        ("frames_no_endmdl.pdb", format!("MODEL        1\n{a}MODEL        2\n{far}"), "A"),
        ("frames_of_a_dimer.pdb", format!("{a}TER\n{far}TER\n{near}TER\n{}", a.moved(120.0)), "A A.2"),
        ("frames.cif", cif(&[polymer.clone(), near.rows("A", "1", true)]), "A"),
        ("superposed.pdb", format!("{a}TER\n{}", near.put(21, "B")), "A B"),
        ("joined_files.pdb", format!("{whole}{}END\n", far.put(21, "B")), "A B"),
        ("segids.pdb", format!("{}{}", a.put(21, "P").put(72, "PROA"), far.put(21, "P").put(72, "PROB")), "PROA PROB"),
        ("two_letter.pdb", format!("{}TER\n{}", a.put(20, "AA"), far.put(20, "BA")), "AA BA"),
        ("dimer_unmarked.pdb", format!("{no_oxt}{far}"), "A A.2"),
        ("dimer_numbered_on.pdb", format!("{no_oxt}TER\n{}", later(&far)), "A A.2"),
        ("dimer_by_oxt.pdb", format!("{a}{}", later(&far)), "A A.2"),
        ("dimer.cif", cif(&[polymer.clone(), far.rows("B", "1", true)]), "A A.2"),
        ("termini.pdb", a.to_string().replace("MET A   1", "NMETA   1").replace("GLY A  76", "CGLYA  76"), "A"),
        ("gromacs.pdb", a.to_string().replace("LYS A", "LYSHA").replace("O   GLY A  76", "OC1 GLY A  76"), "A"),
        ("past_9999.pdb", a.numbered(past_9999).to_string(), "A"),
        ("hexadecimal.pdb", a.numbered(hexadecimal).to_string(), "A"),
        ("stars.pdb", a.numbered(|n| if n < 30 { (n + 9970).to_string() } else { "****".into() }).to_string(), "A"),
        ("wrapped.pdb", a.numbered(|n| ((n + 9970) % 10_000).to_string()).to_string(), "A"),
        ("free_mse.pdb", whole.replace("END ", &format!("{mse}END ")), "A"),
        ("dipeptide.pdb", format!("{no_oxt}{dipeptide}"), "A"),
        ("free_mse.cif", cif(&[polymer.clone(), mse.rows("B", "2", false)]), "A"),
        ("free_mse_first.cif", cif(&[mse.rows("B", "?", false), polymer.clone()]), "A"),
        ("dipeptide.cif", cif(&[polymer.clone(), dipeptide.rows("B", "2", false)]), "A"),
        ("dipeptide_as_polymer.cif", cif(&[no_oxt.rows("A", "?", true), free(2).rows("B", "?", true)]), "A"),
        ("biopython.cif", cif(&[selenium(a.only(1, 1)).rows("A", "?", false), a.only(2, 76).rows("B", "?", true)]), "A"),
        ("restraints.cif", format!("{restraints}{}{restraints}", cif(&[polymer])), "A"),
    ]
}

/// `build` runs `corpus build` on a file, and `states` are those that every chain must have.
fn check_forms(build: impl Fn(&Sandbox, &[&str]) -> Vec<Value>, states: &str) {
    let (sandbox, mut expected) = (Sandbox::new(), Vec::new());
    for (name, text, chains) in forms() {
        let stem = name.replace('.', "-");
        sandbox.write(&format!("in/{stem}{}", &name[name.len() - 4..]), text);
        expected.extend(
            (chains.split(' ')).map(|chain| format!("{stem}_{chain} {UBIQUITIN} {states}")),
        );
    }
    let describe = |chain: &Value| {
        let [id, seq, ss] = ["id", "seq", "ss"].map(|key| chain[key].as_str().unwrap());
        let ss = ss.replace(['G', 'I'], "H").replace('B', "E");
        format!("{id} {seq} {}", ss.replace(['T', 'S', 'P'], "C"))
    };
    let found = Vec::from_iter(
        build(&sandbox, &words("corpus build in -o -"))
            .iter()
            .map(describe),
    );
    let wrong = Vec::from_iter(found.iter().filter(|chain| !expected.contains(chain)));
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(found.len(), expected.len());
}

fn with_mock(sandbox: &Sandbox, args: &[&str]) -> crate::harness::Outcome {
    run_with_tools(sandbox, &[("mkdssp", MKDSSP)], args)
}

#[test]
fn every_form_gives_whole_chains_and_dssp_sees_no_overlap() {
    check_forms(
        |sandbox, args| records(&with_mock(sandbox, args)),
        &"H".repeat(76),
    );
}

#[test]
#[ignore = "needs mkdssp"]
fn every_form_gets_the_labels_of_the_original() {
    check_forms(|sandbox, args| records(&sandbox.run(args)), STATES);
}

#[test]
fn dropped_frames_are_reported_and_two_structures_in_one_cif_are_refused() {
    let (sandbox, atoms) = (Sandbox::new(), Atoms::ubiquitin());
    // More residues than a structure may have.
    let alpha_carbons = Atoms(
        atoms
            .0
            .iter()
            .filter(|l| l.contains(" CA "))
            .cloned()
            .collect(),
    );
    sandbox.write(
        "a.pdb",
        format!(
            "{atoms}END\n{}",
            format!("{alpha_carbons}END\n").repeat(1200)
        ),
    );
    let outcome = with_mock(&sandbox, &words("corpus build a.pdb -o -"));
    assert_eq!(
        records(outcome.logs("only the first copy is used")).len(),
        1
    );
    sandbox.write("a.cif", cif(&[atoms.rows("A", "1", true)]).repeat(2));
    with_mock(&sandbox, &words("corpus build a.cif -o -"))
        .fails_with("a.cif, line 631: a second data block");
}

#[test]
fn only_a_full_sequence_tells_which_residues_are_missing() {
    let (sandbox, atoms) = (Sandbox::new(), Atoms::ubiquitin());
    let whole = fs::read_to_string(repository("examples/1UBI.pdb")).unwrap();
    let header = &whole[..whole.find("ATOM").unwrap()];
    // Residue 3 has its first two atoms: too few for a label, yet it is not missing.
    let partial = Atoms(atoms.only(3, 3).0[..2].to_vec());
    let shown = format!("{partial}{}{}", atoms.only(4, 50), atoms.only(54, 74));
    sandbox.write("in/a.pdb", format!("{header}{shown}"));
    sandbox.write("in/b.pdb", shown);
    let rcsb = ">1ABC:A:sequence\nMKVL\n>1ABC:A:secstr\n HH \n>1ABC:A:disorder\nX---\n";
    sandbox.write("in/ss_dis.txt", rcsb);
    let title = "TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION FOR UBIQUITIN";
    sandbox.write("in/x.pdb", format!("{title}\n{whole}"));
    let sequence =
        "_entity_poly_seq.entity_id 1 _entity_poly_seq.num 1 _entity_poly_seq.mon_id MET\n";
    let cif = cif(&[atoms.only(1, 1).rows("A", "1", true), sequence.into()]);
    sandbox.write("in/y.cif", format!("{cif}_ma_model_list.ordinal_id 1\n"));
    sandbox.write("in/z.cif", cif);
    let chains = records(&with_mock(&sandbox, &words("corpus build in -o -")));
    let expected = format!("00{}000{}00", "1".repeat(48), "1".repeat(21));
    assert_eq!(chains[0]["resolved"], expected);
    assert!(chains[0]["ss"].as_str().unwrap().starts_with("???H"));
    assert!(
        [1, 3, 4]
            .iter()
            .all(|&n| chains[n].get("resolved").is_none())
    );
    assert_eq!(chains[5]["resolved"], "1");
    assert_eq!(chains[2]["resolved"], "0111");
}

#[test]
fn lists_select_entries_by_either_form_of_their_ids() {
    let sandbox = Sandbox::new();
    for name in ["pdb_00001ubi", "2ABC", "pdb_10021abc_xyz_v1-2", "3xyz"] {
        sandbox.write(&format!("in/{name}.pdb"), Atoms::ubiquitin().to_string());
    }
    let select = |list: &str| {
        sandbox.write("ids.txt", list);
        let outcome = with_mock(&sandbox, &words("corpus build in --select ids.txt -o -"));
        let ids = records(&outcome)
            .into_iter()
            .map(|c| c["id"].as_str().unwrap().to_owned());
        (Vec::from_iter(ids).join(" "), outcome)
    };
    let (ids, outcome) = select("1UBI,2ABC,1E65\n");
    assert_eq!(ids, "2ABC_A pdb_00001ubi_A");
    outcome.logs("1E65: selected, but in no input");
    assert_eq!(select("1UBIA\n").0, "pdb_00001ubi_A");
    assert_eq!(
        select("PDB_00002ABCA 76\npdb_10021abc\n").0,
        "2ABC_A pdb_10021abc_A"
    );
}
