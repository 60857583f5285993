//! Fitting pieces into a budget: shorten before dropping, and name whatever was cut.

use super::pieces::Piece;
use super::tokens::estimate;
use crate::format::markdown::text;

const CUT_HEADING: &str = "\n## Cut to fit\n\n";
/// Less room than this is not worth a fragment.
const SMALLEST_FRAGMENT: usize = 12;
/// No token is this long in practice, so longer text need not be counted.
const BYTES_PER_TOKEN: usize = 16;

#[derive(Clone)]
pub enum Shown {
    Nothing,
    Part(String, usize),
    Whole(String, usize),
}

impl Shown {
    pub fn tokens(&self) -> usize {
        if let Self::Part(_, tokens) | Self::Whole(_, tokens) = self {
            *tokens
        } else {
            0
        }
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Whole(..))
    }
}

pub struct Packed {
    pub markdown: String,
    pub tokens: usize,
    pub shown: Vec<Shown>,
}

fn rendered(piece: &Piece, body: &str) -> String {
    let body = text::contained(body);
    let gap = if body.is_empty() { "" } else { "\n\n" };
    text::harmless(&format!("\n{}{gap}{body}\n", piece.heading)).into_owned()
}

struct Packer<'a> {
    pieces: &'a [&'a Piece],
    shown: Vec<Shown>,
    /// What the core leaves.
    room: usize,
}

impl Packer<'_> {
    /// Names all that is not whole. Entities share one line, since one command shows each.
    fn footer(&self, whole: Option<usize>) -> String {
        let cut =
            (0..self.pieces.len()).filter(|at| !self.shown[*at].is_whole() && Some(*at) != whole);
        let mut cut = cut.filter_map(|at| self.pieces[at].command.rsplit_once(' '));
        let mut commands: Vec<(&str, Vec<&str>)> = Vec::new();
        let mut named = 0;
        // The names must not crowd out what they stand for.
        while named < (self.room / 25).clamp(3, 40)
            && let Some((program, argument)) = cut.next()
        {
            match commands.iter_mut().find(|(known, _)| *known == program) {
                Some((_, arguments)) if arguments.contains(&argument) => continue,
                Some((_, arguments)) => arguments.push(argument),
                None => commands.push((program, vec![argument])),
            }
            named += 1;
        }
        if commands.is_empty() {
            return String::new();
        }

        let mut footer = CUT_HEADING.to_owned();
        for (program, arguments) in commands {
            footer.push_str(&format!("- `{program} {}`", arguments[0]));
            if arguments.len() > 1 {
                footer.push_str(&format!(", likewise {}", arguments[1..].join(", ")));
            }
            footer.push('\n');
        }
        let more = cut.count();
        if more > 0 {
            footer.push_str(&format!("- {more} more, which `--json` names\n"));
        }
        text::harmless(&footer).into_owned()
    }

    /// The tokens that one piece may take, given all the others.
    fn room_for(&self, at: usize, is_whole: bool) -> usize {
        let others: usize =
            self.shown.iter().map(Shown::tokens).sum::<usize>() - self.shown[at].tokens();
        self.room
            .saturating_sub(others + estimate(&self.footer(is_whole.then_some(at))))
    }

    fn fitting(&self, at: usize, body: &str, room: usize) -> Option<(String, usize)> {
        if body.len() > room.saturating_mul(BYTES_PER_TOKEN) {
            return None;
        }
        let text = rendered(self.pieces[at], body);
        let tokens = estimate(&text);
        if tokens > room {
            return None;
        }
        Some((text, tokens))
    }

    fn try_whole(&mut self, at: usize) {
        if let Some((text, tokens)) =
            self.fitting(at, &self.pieces[at].whole, self.room_for(at, true))
        {
            self.shown[at] = Shown::Whole(text, tokens);
        }
    }

    fn try_short(&mut self, at: usize) {
        let piece = self.pieces[at];
        match piece
            .short
            .as_ref()
            .filter(|short| short.trim() != piece.whole.trim())
        {
            Some(short) => {
                self.shown[at] = match self.fitting(at, short, self.room_for(at, false)) {
                    Some((text, tokens)) => Shown::Part(text, tokens),
                    None => Shown::Nothing,
                };
            }
            None if piece.short.is_some() || piece.whole.len() < 200 => self.try_whole(at),
            None => {}
        }
    }

    /// Gives a piece that does not fit whole as much of its text as `room` takes.
    fn stretch(&mut self, at: usize, room: usize) {
        if room < self.shown[at].tokens() + SMALLEST_FRAGMENT {
            return;
        }

        let piece = self.pieces[at];
        let whole = piece.whole.trim();
        let fragment = |length: usize| {
            if piece.keeps_end {
                format!(
                    "…{}",
                    &whole[whole.ceil_char_boundary(whole.len() - length)..]
                )
            } else {
                format!("{}…", &whole[..whole.floor_char_boundary(length)])
            }
        };

        let mut fits = 0;
        let mut too_long = whole.len().min(room.saturating_mul(BYTES_PER_TOKEN));
        while too_long - fits > 8 + fits / 16 {
            let length = (fits + too_long) / 2;
            match self.fitting(at, &fragment(length), room) {
                Some((text, tokens)) => {
                    fits = length;
                    if tokens > self.shown[at].tokens() {
                        self.shown[at] = Shown::Part(text, tokens);
                    }
                }
                None => too_long = length,
            }
        }
    }

    fn unfinished(&self, is_essential: bool) -> Vec<usize> {
        (0..self.pieces.len())
            .filter(|at| {
                self.pieces[*at].is_essential == is_essential && !self.shown[*at].is_whole()
            })
            .collect()
    }

    fn fill(&mut self) {
        self.add_what_fits(true);

        // Long essentials share most of what is left, but not all of it.
        let mut long = self.unfinished(true);
        long.truncate(4);
        for (done, &at) in long.iter().enumerate() {
            let has = self.shown[at].tokens();
            let free = self.room_for(at, false).saturating_sub(has);
            let waiting = long.len() - done;
            self.stretch(at, has + free * 2 / (2 * waiting + 1));
        }

        self.add_what_fits(false);
        for at in [self.unfinished(true), self.unfinished(false)].concat() {
            self.stretch(at, self.room_for(at, false));
        }
    }

    /// Each piece gets its short form before any gets its whole text.
    fn add_what_fits(&mut self, is_essential: bool) {
        for at in self.unfinished(is_essential) {
            self.try_short(at);
        }
        for at in self.unfinished(is_essential) {
            self.try_whole(at);
        }
    }
}

pub fn pack(core: &str, pieces: &[&Piece], budget: usize) -> Packed {
    let mut markdown = text::harmless(core).into_owned();
    let mut tokens = estimate(&markdown);
    let mut packer = Packer {
        pieces,
        shown: vec![Shown::Nothing; pieces.len()],
        room: budget.saturating_sub(tokens),
    };
    packer.fill();
    for shown in &packer.shown {
        if let Shown::Part(text, cost) | Shown::Whole(text, cost) = shown {
            markdown.push_str(text);
            tokens += cost;
        }
    }
    let footers = [
        packer.footer(None),
        format!("{CUT_HEADING}A larger `--budget` shows more.\n"),
    ];
    if let Some(footer) = footers
        .iter()
        .find(|footer| tokens + estimate(footer) <= budget)
    {
        markdown.push_str(footer);
        tokens += estimate(footer);
    }
    Packed {
        markdown,
        tokens,
        shown: packer.shown,
    }
}
