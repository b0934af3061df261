//! The frames that every report is made of.

use crate::svg::{Markup, escape, put};

/// The rules that the report and the web page share.
pub const STYLE: &str = include_str!("../base.css");

/// `note` is markup.
pub fn page(kind: &str, subject: &str, note: &str, content: impl FnOnce(&mut Markup)) -> String {
    let (mut out, subject) = (Markup::default(), escape(subject));
    put!(
        out,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>psrsm {kind}: {subject}</title>
<style>{STYLE}{}</style>
<main>
<header><p class="brand">psrsm {kind}</p><h1>{subject}</h1>
<p class="note">{note}</p>
</header>
"#,
        include_str!("report.css"),
    );
    content(&mut out);
    out.0 + "</main>\n</html>\n"
}

pub fn card(out: &mut Markup, title: &str, note: &str, content: impl FnOnce(&mut Markup)) {
    put!(out, r#"<section class="card"><h2>{title}</h2>"#);
    put!(out, r#"<p class="note">{note}</p><div class="scroll">"#);
    content(out);
    put!(out, "</div></section>\n");
}

/// `figure` is markup.
pub fn tile(out: &mut Markup, name: &str, figure: &str, note: &str) {
    put!(out, r#"<div class="card"><dt>{name}</dt>"#);
    put!(out, r#"<dd class="figure">{figure}</dd>"#);
    put!(out, r#"<dd class="note">{note}</dd></div>"#);
}
