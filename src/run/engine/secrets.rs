//! The keys of model APIs, whose values are never saved.

pub const KEY_VARIABLES: [&str; 5] = [
    "RUNNRR_API_KEY",
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "CODEX_API_KEY",
    "GEMINI_API_KEY",
];

/// A shorter value is a placeholder for a local server, and would match ordinary words.
const SHORTEST_KEY: usize = 8;

pub fn without_keys(mut text: String) -> String {
    for name in KEY_VARIABLES {
        if let Ok(key) = std::env::var(name)
            && key.trim().len() >= SHORTEST_KEY
        {
            text = text.replace(key.trim(), "[key removed]");
        }
    }
    text
}
