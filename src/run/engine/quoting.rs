//! Following the quotes of a script or a program, to know where in it a value would stand. Pure.

/// Among the open brackets, this stands for each of the two that open arithmetic.
const ARITHMETIC: char = 'a';

pub(super) struct HereDocument {
    /// The word that ends it.
    pub end: String,
    pub is_quoted: bool,
    /// It begins on the line after its `<<`.
    has_begun: bool,
}

/// Follows a script's quoting. A wrong guess gives the wrong text, but since values stay in
/// variables, runs none.
#[derive(Default)]
pub(super) struct ShellQuoting {
    read: usize,
    /// The open quotes and brackets, innermost last.
    open: Vec<char>,
    here: Option<HereDocument>,
}

impl HereDocument {
    /// From what follows `<<` on its line.
    fn announced(line: &str) -> Self {
        const QUOTES: [char; 3] = ['\'', '"', '\\'];
        let word = line
            .trim_start_matches(['-', ' '])
            .split([' ', ';', '|', '>'])
            .next()
            .unwrap_or_default();
        Self {
            end: word.replace(QUOTES, ""),
            is_quoted: word.contains(QUOTES),
            has_begun: false,
        }
    }
}

impl ShellQuoting {
    /// The one that the script is in.
    pub fn here_document(&self) -> Option<&HereDocument> {
        self.here.as_ref().filter(|here| here.has_begun)
    }

    pub fn is_in_arithmetic(&self) -> bool {
        self.open.contains(&ARITHMETIC)
    }

    pub fn innermost(&self) -> Option<char> {
        self.open.last().copied()
    }

    pub fn catch_up(&mut self, script: &str) {
        while let Some(c) = script[self.read..].chars().next() {
            let (before, rest) = script.split_at(self.read);
            self.read += self.read_token(before, c, rest);
        }
    }

    /// Takes in the start of `rest`, which is `c`, and says how many bytes that was.
    fn read_token(&mut self, before: &str, c: char, rest: &str) -> usize {
        if let Some(here) = self.here_document() {
            if c == '\n' && before.rsplit('\n').next().map(str::trim) == Some(&here.end) {
                self.here = None;
            }
            return c.len_utf8();
        }

        let line = || rest.split('\n').next().unwrap_or_default();
        match (self.innermost(), c) {
            (Some('\''), '\'') | (Some('"'), '"') | (Some('(' | ARITHMETIC), ')') => {
                self.open.pop();
            }
            (Some('\''), _) => {}
            (_, '\\') => return rest.chars().take(2).map(char::len_utf8).sum(),
            (_, '$') if rest.starts_with("$((") => {
                self.open.extend([ARITHMETIC, ARITHMETIC]);
                return 3;
            }
            (_, '$') if rest.starts_with("$(") => {
                self.open.push('(');
                return 2;
            }
            (Some('"'), _) => {}
            (_, '(') if rest.starts_with("((") => {
                self.open.extend([ARITHMETIC, ARITHMETIC]);
                return 2;
            }
            (_, '\'' | '"' | '(') => self.open.push(c),
            (_, '#') if before.is_empty() || before.ends_with(char::is_whitespace) => {
                return line().len();
            }
            (_, '<') if rest.starts_with("<<<") => return 3,
            (None | Some('('), '<') if rest.starts_with("<<") => {
                self.here = Some(HereDocument::announced(&line()[2..]));
            }
            (_, '\n') => {
                if let Some(here) = &mut self.here {
                    here.has_begun = true;
                }
            }
            _ => {}
        }
        c.len_utf8()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Python,
    Node,
    Ruby,
}

impl Language {
    /// Longest first.
    fn quotes(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["\"\"\"", "'''", "\"", "'"],
            Self::Node => &["\"", "'", "`"],
            Self::Ruby => &["\"", "'"],
        }
    }

    fn comment(self) -> &'static str {
        match self {
            Self::Python | Self::Ruby => "#",
            Self::Node => "//",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Literal {
    /// What closes it.
    pub quote: &'static str,
    /// Whether escapes mean nothing in it.
    pub is_raw: bool,
}

/// Follows a program's string literals.
pub(super) struct CodeQuoting {
    language: Language,
    read: usize,
    pub open: Option<Literal>,
}

impl CodeQuoting {
    pub fn new(language: Language) -> Self {
        Self {
            language,
            read: 0,
            open: None,
        }
    }

    pub fn catch_up(&mut self, code: &str) {
        while let Some(c) = code[self.read..].chars().next() {
            let (before, rest) = code.split_at(self.read);
            self.read += self.read_token(before, c, rest);
        }
    }

    /// Takes in the start of `rest`, which is `c`, and says how many bytes that was.
    fn read_token(&mut self, before: &str, c: char, rest: &str) -> usize {
        if let Some(Literal { quote, .. }) = self.open {
            if c == '\\' {
                return rest.chars().take(2).map(char::len_utf8).sum();
            }
            if rest.starts_with(quote) {
                self.open = None;
                return quote.len();
            }
            return c.len_utf8();
        }

        if let Some(quote) = self
            .language
            .quotes()
            .iter()
            .find(|quote| rest.starts_with(**quote))
        {
            let is_raw = match self.language {
                Language::Python => before.ends_with(['r', 'R']),
                Language::Ruby => c == '\'',
                Language::Node => false,
            };
            self.open = Some(Literal { quote, is_raw });
            return quote.len();
        }
        if rest.starts_with(self.language.comment()) {
            return rest.find('\n').unwrap_or(rest.len());
        }
        c.len_utf8()
    }
}
