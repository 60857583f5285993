//! Estimating how many tokens a text costs, by the dearer of cl100k and o200k.
//!
//! Loading a real tokenizer takes far longer than a whole command. This splits text roughly as they
//! do, merges each word's bytes by their ranks, and adds a margin for where the splitting differs.

use unicode_normalization::char::is_combining_mark;

use super::vocabulary::{RANK_BITS, SLOTS, place};

static TABLE: &[u8; SLOTS * 8] = include_bytes!(concat!(env!("OUT_DIR"), "/vocabulary"));

/// Merging is quadratic, so a longer run is counted in parts.
const LONGEST_WORD: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Cl100k,
    O200k,
}

pub fn estimate(text: &str) -> usize {
    let count = Encoding::Cl100k
        .count(text)
        .max(Encoding::O200k.count(text));
    count + count.div_ceil(40)
}

/// The length of the longest prefix whose characters all pass.
fn run(text: &str, passes: impl Fn(char) -> bool) -> usize {
    text.find(|c| !passes(c)).unwrap_or(text.len())
}

impl Encoding {
    fn count(self, mut text: &str) -> usize {
        let mut count = 0;
        while let Some(first) = text.chars().next() {
            let (word, rest) = text.split_at(self.word_length(text, first));
            count += word
                .as_bytes()
                .chunks(LONGEST_WORD)
                .map(|part| self.merged_length(part))
                .sum::<usize>();
            text = rest;
        }
        count
    }

    fn is_letter(self, c: char) -> bool {
        if c.is_ascii() || !is_combining_mark(c) {
            c.is_alphabetic() && !c.is_numeric()
        } else {
            self == Self::O200k
        }
    }

    fn word_length(self, text: &str, first: char) -> usize {
        let is_line_end = |c| c == '\n' || c == '\r';
        let is_sign = |c: char| !c.is_whitespace() && !c.is_numeric() && !self.is_letter(c);
        if first.is_numeric() {
            return text
                .chars()
                .take(3)
                .take_while(|c| c.is_numeric())
                .map(char::len_utf8)
                .sum();
        }
        // A word takes one space or sign before it. o200k also ends it where lower case turns to
        // upper.
        let lead = if self.is_letter(first) || is_line_end(first) {
            0
        } else {
            first.len_utf8()
        };
        let capitals = run(&text[lead..], |c| self.is_letter(c) && !c.is_lowercase());
        let letters = capitals
            + run(&text[lead + capitals..], |c| {
                self.is_letter(c) && (self == Self::Cl100k || !c.is_uppercase())
            });
        if letters > 0 {
            return lead + letters;
        }
        let lead = usize::from(first == ' ');
        let signs = lead + run(&text[lead..], is_sign);
        if signs > lead {
            return signs + run(&text[signs..], is_line_end);
        }
        let blank = &text[..run(text, char::is_whitespace)];
        if let Some(last) = blank.rfind(is_line_end) {
            return last + 1;
        }
        match blank.char_indices().next_back() {
            // The last space is left for the next word.
            Some((last, _)) if blank.len() < text.len() => last.max(first.len_utf8()),
            _ => blank.len().max(first.len_utf8()),
        }
    }

    fn rank(self, token: &[u8]) -> Option<u64> {
        let read = |slot: usize| u64::from_le_bytes(TABLE.as_chunks().0[slot]);
        (read(place(token, read).0) >> (self as u32 * RANK_BITS) & ((1 << RANK_BITS) - 1))
            .checked_sub(1)
    }

    fn merged_length(self, word: &[u8]) -> usize {
        if word.len() == 1 || self.rank(word).is_some() {
            return 1;
        }
        // Each part's start, with the rank of that part joined to the next.
        let joined = |parts: &[(usize, Option<u64>)], at: usize| {
            self.rank(&word[parts[at].0..parts.get(at + 2)?.0])
        };
        let mut parts: Vec<_> = (0..=word.len())
            .map(|start| {
                (
                    start,
                    word.get(start..start + 2).and_then(|pair| self.rank(pair)),
                )
            })
            .collect();
        while let Some((_, at)) = parts
            .iter()
            .enumerate()
            .filter_map(|(at, (_, rank))| Some(((*rank)?, at)))
            .min()
        {
            parts.remove(at + 1);
            for changed in at.saturating_sub(1)..=at {
                parts[changed].1 = joined(&parts, changed);
            }
        }
        parts.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use super::estimate;

    #[test]
    fn the_estimate_is_never_below_a_real_tokenizer_and_is_close() {
        let encodings = [
            tiktoken_rs::cl100k_base_singleton(),
            tiktoken_rs::o200k_base_singleton(),
        ];
        let samples = [
            "The login route doesn't limit attempts, so it's easy to guess a password. We'll add a token bucket.\n\n",
            "fn main() {\n    let maxHTTPRetries = std::env::var(\"MAX_RETRIES\")?.parse::<u32>()?;\r\n\t// 0x9e3779b9\n}\n",
            "登录接口没有限制尝试次数，因此很容易猜出密码。我们将添加令牌桶。",
            "ログインの試行回数が制限されていないため、パスワードを簡単に推測できます。",
            "로그인 경로에 시도 횟수 제한이 없습니다. Маршрут входа не ограничивает попытки. लॉगिन मार्ग प्रयासों को सीमित नहीं करता। ",
            "🌱👩‍💻 ∀x∈ℝ: x²≥0 ┌──┬──┐ aGVsbG8gd29ybGQ9PT0+Pz8/ 3f9a1c77e0b2 |---|---|      \n",
        ];
        let characters: Vec<_> = samples
            .iter()
            .map(|sample| sample.chars().collect::<Vec<_>>())
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        let mut slice = || {
            let sample = &characters[random.usize(..samples.len())];
            sample
                .iter()
                .skip(random.usize(..sample.len()))
                .take(random.usize(1..40))
                .collect::<String>()
        };
        let mixtures: Vec<String> = (0..300)
            .map(|_| (0..20).map(|_| slice()).collect())
            .collect();
        for text in samples
            .iter()
            .map(|sample| sample.repeat(10))
            .chain(mixtures)
        {
            let real = encodings
                .iter()
                .map(|encoding| encoding.encode_ordinary(&text).len())
                .max()
                .unwrap();
            assert!(
                (real..=real + real / 6).contains(&estimate(&text)),
                "{} for {real}: {text}",
                estimate(&text)
            );
        }
    }
}
