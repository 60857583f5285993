//! Telling a worker that cannot work from one that failed its task. Pure.

use crate::run::engine::{Cause, Outcome, Trouble};

/// Words by which a failure says whose fault it is.
struct Signs {
    trouble: Trouble,
    /// What a model's provider or an agent says.
    sure: &'static [&'static str],
    /// What a task's own tests could print too.
    unsure: &'static [&'static str],
}

const SIGNS: [Signs; 3] = [
    Signs {
        trouble: Trouble::UsageLimit,
        sure: &[
            "hour limit reached",
            "weekly limit reached",
            "hit your limit",
            "hit your session limit",
            "hit your weekly limit",
            "usage limit",
            "credit balance is too low",
            "exhausted your daily quota",
            "free usage exceeded",
            "exceeded your current quota",
            "rate limit exceeded",
            "rate limit reached",
            "rate limited",
            "rate_limit_error",
            "rate_limit_exceeded",
            "too many requests",
            "quota exceeded",
            "resource_exhausted",
            "request rejected (429)",
            "(status: 429)",
            "model is at capacity",
            "high demand",
            "529 overloaded",
        ],
        unsure: &[
            "rate limit",
            "rate_limit",
            "quota",
            "error: 429",
            "status 429",
        ],
    },
    Signs {
        trouble: Trouble::LoggedOut,
        sure: &[
            "not logged in",
            "invalid api key",
            "api key not valid",
            "api key is missing",
            "unexpected status 401",
            "providerautherror",
            "please set an auth method",
            "(http 401)",
        ],
        unsure: &["missing environment variable"],
    },
    Signs {
        trouble: Trouble::Connection,
        sure: &[
            "unable to connect",
            "cannot connect to api",
            "stream disconnected",
            "overloaded_error",
            "service unavailable",
            "api error: 5",
            "(status: 5",
        ],
        unsure: &[
            "overloaded",
            "connection refused",
            "connection failed",
            "connection reset",
            "connection error",
            "econnrefused",
            "econnreset",
            "enotfound",
            "timed out",
            "etimedout",
            "fetch failed",
        ],
    },
];

/// A wrapper may lose an agent's exit code. These count even with 0, if one is the whole reply.
const BARE_LIMITS: [&str; 8] = [
    "usage limit reached",
    "claude ai usage limit reached",
    "you've hit your limit",
    "you've hit your usage limit",
    "you've hit your session limit",
    "you've hit your weekly limit",
    "credit balance is too low",
    "error: rate limit exceeded",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diagnosis {
    pub trouble: Trouble,
    /// Otherwise the task may be the cause.
    pub is_sure: bool,
}

/// Words that the prompt has too do not count: a task may well be about rate limits.
fn in_words(said: &str, prompt: &str) -> Option<Diagnosis> {
    let said = said.to_lowercase();
    let prompt = std::cell::LazyCell::new(|| prompt.to_lowercase());
    let has = |phrases: &[&str]| {
        phrases
            .iter()
            .any(|phrase| said.contains(phrase) && !prompt.contains(phrase))
    };
    let sure = SIGNS.iter().find(|signs| has(signs.sure));
    let signs = sure.or_else(|| SIGNS.iter().find(|signs| has(signs.unsure)))?;
    Some(Diagnosis {
        trouble: signs.trouble,
        is_sure: sure.is_some(),
    })
}

fn is_bare_limit(said: &str) -> bool {
    // What follows these marks says when the limit ends.
    let message = said.split(['·', '|']).next().unwrap_or_default();
    let message = message.trim().trim_end_matches('.').to_lowercase();
    !said.contains('\n') && BARE_LIMITS.contains(&message.as_str())
}

/// For a failure that an agent reports as its own, and not as something that it read or was told.
pub fn of_agent(status: Option<u64>, message: &str) -> Option<Trouble> {
    match status {
        Some(402 | 429 | 529) => Some(Trouble::UsageLimit),
        Some(401 | 403) => Some(Trouble::LoggedOut),
        Some(408 | 500..) => Some(Trouble::Connection),
        _ => in_words(message, "").map(|diagnosis| diagnosis.trouble),
    }
}

/// Of a worker that has no adapter, only the last words of a failure count.
pub fn diagnose(outcome: &Outcome, prompt: &str) -> Option<Diagnosis> {
    match (&outcome.cause, &outcome.agent) {
        (Some(Cause::Signalled), _) => Some(Diagnosis {
            trouble: Trouble::Connection,
            is_sure: false,
        }),
        (_, Some(report)) => report.trouble.map(|trouble| Diagnosis {
            trouble,
            is_sure: true,
        }),
        (None, None) if !outcome.passed() || is_bare_limit(&outcome.printed(400)) => {
            in_words(&outcome.printed(400), prompt)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_test_or_a_compiler_could_print_is_unsure() {
        for said in [
            "FAILED test_rate_limit",
            "call of overloaded 'f' is ambiguous",
            "Missing environment variable DB",
        ] {
            assert!(!in_words(said, "").unwrap().is_sure, "{said}");
        }
    }

    #[test]
    fn a_limit_is_told_from_talk_of_limits() {
        let limit = Some(Trouble::UsageLimit);
        let connection = Some(Trouble::Connection);
        let logged_out = Some(Trouble::LoggedOut);
        for (exit, said, prompt, expected) in [
            (0, "You've hit your session limit · resets 3pm", "", limit),
            (
                1,
                "API Error: 429 Too Many Requests",
                "Rate limit the route",
                limit,
            ),
            (
                1,
                "API Error: Request rejected (429)",
                "Rate limit the route",
                limit,
            ),
            (1, "Selected model is at capacity", "", limit),
            (1, "[API Error: slow down (Status: 429)]", "", limit),
            (1, "[API Error: later (Status: 503)]", "", connection),
            (1, "API Error: 500 oops", "", connection),
            (1, "Unable to connect to API (ECONNREFUSED)", "", connection),
            (1, "Not logged in · Please run /login", "", logged_out),
            (
                1,
                "ERROR: unexpected status 401 Unauthorized",
                "",
                logged_out,
            ),
            (0, "Usage limit reached is now shown.", "", None),
            (0, "Usage limit reached", "Show: Usage limit reached", None),
            (0, "The banner now reads: Usage limit reached", "", None),
            (
                0,
                "The route now has a rate limit, and answers 429.",
                "",
                None,
            ),
            (
                1,
                "It answers Too Many Requests.",
                "Answer too many requests",
                None,
            ),
            (0, "The connection refused case is handled.", "", None),
            (2, "3 tests failed", "", None),
        ] {
            let outcome = Outcome {
                exit,
                ..Outcome::success(said)
            };
            let found = diagnose(&outcome, prompt).map(|diagnosis| diagnosis.trouble);
            assert_eq!(found, expected, "{said}");
        }
    }
}
