//! Every kind of file that a user can ask psrsm to write, for [`Gate::allow`](crate::Gate::allow).

use base::output::Kind;

const fn file(name: &'static str, extensions: &'static [&str], begins: fn(&str) -> bool) -> Kind {
    Kind {
        name,
        extensions,
        is_stream: false,
        begins,
        could_be_users: |_| false,
        is_never_input: |_| false,
    }
}

const fn stream(name: &'static str, extensions: &'static [&str], begins: fn(&str) -> bool) -> Kind {
    Kind {
        is_stream: true,
        ..file(name, extensions, begins)
    }
}

/// A secondary structure model.
pub const MODEL: Kind = file("a model", &["psrsm"], |text| text.starts_with("PSRSMSS\n"));

/// A structural class model.
pub const CLASS_MODEL: Kind = file("a class model", &["psrsm"], |text| {
    text.starts_with("PSRSMCL\n")
});

/// A recipe, whether `tune` or a person wrote it.
pub const RECIPE: Kind = file("a recipe", &["toml", "txt"], |text| {
    ensemble::Recipe::parse(text, "").is_ok()
});

/// A run's address and credentials.
pub const ACCESS: Kind = file("an access file", &["json"], |text| {
    is_object_with(text, &["format", "addresses", "certificate", "key"])
});

/// Chains as JSON Lines.
pub const CORPUS: Kind = stream("a corpus", &["jsonl", "ndjson", "json"], |text| {
    let first = text.trim_start().lines().next().unwrap_or_default();
    is_object_with(first, &["id", "seq"]) && !first.contains("\"chains\"")
});

/// The page of an evaluation or of a search for class weights.
pub const REPORT: Kind = stream("a psrsm report", &["html", "htm"], |text| {
    text.starts_with("<!doctype html>") && text.contains("<title>psrsm ")
});

/// Predictions in any [`Format`](crate::Format).
pub const PREDICTIONS: Kind = Kind {
    could_be_users: |text| text.starts_with('>'),
    is_never_input: render::Format::is_table_or_picture,
    ..stream(
        "a psrsm prediction",
        render::Format::EXTENSIONS,
        render::Format::could_begin,
    )
};

/// Chains with their structural classes.
pub const CLASSES: Kind = Kind {
    is_never_input: is_class_list,
    ..stream("a list of classes", &["tsv", "json", "txt"], is_class_list)
};

/// A member as `svm-predict` reads it.
pub const LIBSVM_MODEL: Kind = file("a LIBSVM model", &[], |text| text.starts_with("svm_type "));

/// Rows as `svm-train` reads them: a class, then `feature:value` pairs.
pub const LIBSVM_ROWS: Kind = file("a file of LIBSVM rows", &[], |text| {
    let is_numeric = |c: char| c.is_ascii_digit() || " :.\n".contains(c);
    text.contains(':') && text.chars().all(is_numeric)
});

fn is_object_with(text: &str, keys: &[&str]) -> bool {
    text.starts_with('{') && keys.iter().all(|key| text.contains(&format!("\"{key}\"")))
}

fn is_class_list(text: &str) -> bool {
    text.starts_with("id\tclass\n")
        || text.starts_with("{\"chains\":[") && text.contains("\",\"features\":")
}
