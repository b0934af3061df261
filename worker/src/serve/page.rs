//! The files that are built into the binary: the web page and the descriptions of the API.

use axum::{Router, http::header, routing::get};

const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";

/// Path, media type and content.
#[rustfmt::skip]
const FILES: [(&str, &str, &str); 14] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/base.css", CSS, render::STYLE),
    ("/page.css", CSS, include_str!("page/page.css")),
    ("/page.js", SCRIPT, include_str!("page/page.js")),
    ("/input.js", SCRIPT, include_str!("page/input.js")),
    ("/server.js", SCRIPT, include_str!("page/server.js")),
    ("/result.js", SCRIPT, include_str!("page/result.js")),
    ("/residue.js", SCRIPT, include_str!("page/residue.js")),
    ("/summary.js", SCRIPT, include_str!("page/summary.js")),
    ("/text.js", SCRIPT, include_str!("page/text.js")),
    ("/example.fasta", TEXT, include_str!("page/example.fasta")),
    ("/example.pssm", TEXT, include_str!("page/example.pssm")),
    ("/openapi.json", "application/json", include_str!("page/openapi.json")),
    ("/inference.proto", TEXT, proto::inference::SOURCE),
];

/// The browser itself then refuses any outside request and any inline script.
const POLICY: &str = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'";

pub fn has(path: &str) -> bool {
    FILES.iter().any(|(known, ..)| *known == path)
}

pub fn router() -> Router {
    (FILES.into_iter()).fold(Router::new(), |router, (path, media, content)| {
        let headers = [
            (header::CONTENT_TYPE, media),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::CACHE_CONTROL, "no-cache"),
        ];
        router.route(path, get(async move || (headers, content)))
    })
}
