//! Recipes as TOML: the built-in ones, and files that change some of their keys.

use std::{fs::File, io::Read, ops::Range, path::Path};

use serde::Deserialize;
use toml::de::{DeTable, DeValue, Deserializer, ValueDeserializer};

use super::Recipe;
use crate::{Error, Target};

/// Names and texts. A file starts from the first unless its `base` key names another.
const BUILT_IN: &[(&str, &str)] = &[
    ("paper", include_str!("../../recipes/paper.toml")),
    ("profile", include_str!("../../recipes/profile.toml")),
    ("embeddings", include_str!("../../recipes/embeddings.toml")),
    ("esm", include_str!("../../recipes/esm.toml")),
    ("esm-large", include_str!("../../recipes/esm-large.toml")),
];

const MAX_BYTES: u64 = 1 << 20;

impl Recipe {
    pub fn paper() -> Self {
        Self::load("paper").expect("the built-in recipes are tested")
    }

    /// A built-in recipe by name, or else a TOML file.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::load_seeded(name_or_path)?.0)
    }

    /// The same, with the seed if the file gives one.
    pub fn load_seeded(name_or_path: impl AsRef<Path>) -> Result<(Self, Option<u64>), Error> {
        let path = name_or_path.as_ref();
        let name = path.to_string_lossy();
        if let Some(text) = built_in(&name) {
            return Self::parse_seeded(text, &name);
        }
        let mut text = String::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_string(&mut text));
        let cause = match read {
            Ok(length) if (length as u64) < MAX_BYTES => return Self::parse_seeded(&text, &name),
            Ok(_) => "a recipe must be under 1 MiB".into(),
            Err(error) => format!(
                "neither a built-in recipe ({}) nor a readable TOML file: {error}",
                built_in_names()
            ),
        };
        let origin = name.into();
        Err(Error::Recipe { origin, cause })
    }

    /// `origin` names the text in errors.
    pub fn parse(text: &str, origin: &str) -> Result<Self, Error> {
        Ok(Self::parse_seeded(text, origin)?.0)
    }

    fn parse_seeded(text: &str, origin: &str) -> Result<(Self, Option<u64>), Error> {
        let fail = |span: Option<Range<usize>>, cause: &str| Error::Recipe {
            origin: match span.and_then(|span| text.get(..span.start)) {
                Some(before) => format!("{origin}, line {}", before.split('\n').count()),
                None => origin.into(),
            },
            cause: cause.into(),
        };
        let toml_error = |error: toml::de::Error| fail(error.span(), error.message());

        let written = DeTable::parse(text).map_err(toml_error)?;
        if written.get_ref().is_empty() {
            return Err(fail(None, "the recipe has no keys"));
        }
        let mut whole = written.clone();
        let seed = whole.get_mut().remove("seed");
        let seed = seed.map(|value| u64::deserialize(ValueDeserializer::from(value)));
        let seed = seed.transpose().map_err(toml_error)?;
        let base = match whole.get_mut().remove("base") {
            None => BUILT_IN[0].1,
            Some(name) => name.get_ref().as_str().and_then(built_in).ok_or_else(|| {
                let cause = format!("`base` must be a built-in recipe ({})", built_in_names());
                fail(Some(name.span()), &cause)
            })?,
        };
        let base = DeTable::parse(base).map_err(toml_error)?;
        inherit(whole.get_mut(), base.into_inner());

        let mut recipe = Self::deserialize(Deserializer::from(whole)).map_err(toml_error)?;
        if recipe.targets.contains(&Target::Disorder) {
            recipe.second_stage.get_or_insert_default();
        }
        (recipe.validate())
            .map_err(|fault| fail(locate(written.get_ref(), fault.key), &fault.to_string()))?;
        Ok((recipe, seed))
    }

    /// All that decides a model beside its corpus.
    pub fn to_file(&self, seed: u64) -> String {
        format!("seed = {seed}\n{}", self.to_toml())
    }

    /// Every key, as text that `parse` reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("a recipe holds only what TOML can")
    }
}

fn built_in(name: &str) -> Option<&'static str> {
    let found = BUILT_IN.iter().find(|(known, _)| *known == name);
    found.map(|(_, text)| *text)
}

fn built_in_names() -> String {
    let names: Vec<_> = BUILT_IN.iter().map(|(name, _)| *name).collect();
    names.join(", ")
}

/// Fills in what `table` leaves out. Merging parsed tables keeps the written keys' positions.
fn inherit<'a>(table: &mut DeTable<'a>, base: DeTable<'a>) {
    for (key, value) in base {
        let Some(own) = table.get_mut(&key) else {
            table.insert(key, value);
            continue;
        };
        if let (DeValue::Table(own), DeValue::Table(mut base)) = (own.get_mut(), value.into_inner())
        {
            if text(own, "model").is_some_and(|model| Some(model) != text(&base, "model")) {
                base.remove("revision");
            }
            // Channels of another source have other keys.
            if text(own, "source").is_none_or(|source| Some(source) == text(&base, "source")) {
                inherit(own, base);
            }
        }
    }
}

fn text<'a>(table: &'a DeTable, key: &str) -> Option<&'a str> {
    table.get(key)?.get_ref().as_str()
}

fn locate(table: &DeTable, key: &str) -> Option<Range<usize>> {
    match key.split_once('.') {
        Some((outer, inner)) => locate(table.get(outer)?.get_ref().as_table()?, inner),
        None => Some(table.get(key)?.span()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_recipes_survive_a_round_trip() {
        for (name, _) in BUILT_IN {
            let recipe = Recipe::load(name).unwrap();
            assert_eq!(Recipe::parse(&recipe.to_toml(), name).unwrap(), recipe);
        }
    }

    #[test]
    fn a_file_changes_only_its_own_keys() {
        let text = "\u{feff}members = 3\r\n\r\n[svm]\r\nc = 2 # an integer\r\n[second_stage]\r\n";
        let mut expected = Recipe::paper();
        (expected.members, expected.svm.c) = (3, 2.0);
        expected.second_stage = Some(Default::default());
        assert_eq!(Recipe::parse(text, "r.toml").unwrap(), expected);
    }

    #[test]
    fn another_model_does_not_inherit_the_revision() {
        let revision = |keys| {
            let recipe = Recipe::parse(&format!("base = 'esm'\n[channels]\n{keys}"), "").unwrap();
            recipe.channels.esm().unwrap().revision.clone()
        };
        assert!(revision("epochs = 2").is_some());
        assert_eq!(revision("model = 'facebook/esm2_t6_8M_UR50D'"), None);
    }

    #[test]
    fn errors_name_file_line_and_cause() {
        for (text, expected) in [
            ("\nwindow = 12", "line 2: `window` must be odd, not 12"),
            ("[svm]\n\ngamma = nan", "line 3: `svm.gamma` must be from"),
            ("[svm]\ngama = 1.0", "line 2: unknown field `gama`"),
            ("\n\nmembers = \"x\"", "line 3: invalid type"),
            ("bins = [200, 100]", "line 1: `bins` must be rising"),
            ("window = 7", "r.toml: `features` must be from 20"),
            ("# nothing", "r.toml: the recipe has no keys"),
            ("base = \"nope\"", "line 1: `base` must be a built-in"),
            (
                "base = 'esm'\n[channels]\nlayers = []",
                "line 3: `channels.layers` must be",
            ),
            (
                "base = 'esm'\n[channels]\nmodel = '../x'",
                "line 3: `channels.model` must be",
            ),
            ("[channels]\nsource = 'esm'", "missing field `model`"),
            ("[channels]\ncount = 8", "unknown field `count`"),
            ("window = 13\nmembers =", "line 2: "),
        ] {
            let message = Recipe::parse(text, "r.toml").unwrap_err().to_string();
            assert!(message.starts_with("r.toml"), "{message}");
            assert!(message.contains(expected), "{message}");
        }
    }
}
