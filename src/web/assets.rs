//! The page's files, which are part of the binary.

/// The name, type and text of each. `npm run build` makes the bundled ones from `page/`: one classic
/// script, because a browser loads no module from a `file:` address, where an export is opened.
pub static FILES: [(&str, &str, &str); 4] = [
    (
        "app.js",
        "text/javascript; charset=utf-8",
        include_str!("bundled/app.js"),
    ),
    (
        "style.css",
        "text/css; charset=utf-8",
        include_str!("bundled/style.css"),
    ),
    (
        "licenses.txt",
        "text/plain; charset=utf-8",
        include_str!("bundled/licenses.txt"),
    ),
    ("icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
];

/// Nothing may load or run but our own files. `frame-ancestors` and Trusted Types are added when it
/// is served.
pub const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'";

/// `mode` is `live` or `export`.
pub fn page(mode: &str) -> String {
    include_str!("page/index.html")
        .replace("{mode}", mode)
        .replace("{policy}", POLICY)
}
