//! The page's files, which are part of the binary.

pub const STYLE: &str = include_str!("page/style.css");
pub const ICON: &str = include_str!("page/icon.svg");

/// Nothing may load or run but our own files. `frame-ancestors` and Trusted Types are added when it
/// is served.
pub const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'";

/// Each comes after those that it needs when it loads.
const MODULES: [&str; 13] = [
    include_str!("page/dom.js"),
    include_str!("page/route.js"),
    include_str!("page/data.js"),
    include_str!("page/parts.js"),
    include_str!("page/dialogs.js"),
    include_str!("page/forms.js"),
    include_str!("page/board.js"),
    include_str!("page/entity.js"),
    include_str!("page/decisions.js"),
    include_str!("page/graph.js"),
    include_str!("page/flow.js"),
    include_str!("page/inbox.js"),
    include_str!("page/main.js"),
];

/// The modules as one script, because a browser loads no module from a `file:` address, where an
/// export is opened.
pub fn script() -> String {
    let lines = MODULES
        .iter()
        .flat_map(|module| module.lines())
        .filter(|line| !line.starts_with("import "));
    let lines = String::from_iter(
        lines.map(|line| format!("{}\n", line.strip_prefix("export ").unwrap_or(line))),
    );
    format!("(() => {{\n\"use strict\";\n{lines}}})();\n")
}

/// `mode` is `live` or `export`.
pub fn page(mode: &str) -> String {
    include_str!("page/index.html")
        .replace("{mode}", mode)
        .replace("{policy}", POLICY)
}
