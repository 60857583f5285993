//! Seeded random files and edits. A failure prints its seed and its text.

use fastrand::Rng;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use super::outline::Outline;
use super::{Document, LogEntry, text};

const CRITERIA: &str = "Acceptance Criteria";
const CASES: u64 = 500;

/// What markdown, YAML or our log format could take for structure.
#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "word", "größe", "日本", " ", "  ", "    ", "\t", "\n", "\n", "\n", "\n\n", "\r\n", "\r", "\u{b}", "\u{c}", "\u{a0}",
    "\u{2028}", "\u{feff}", "\0", "# ", "## ", "## Log", "## Acceptance Criteria", "---", "===", "-", "- ", "* ", "+ ",
    "1. ", "2) ", "> ", "[ ] ", "[x] ", "- [ ] ", "- [x] ", "[~] ", "- waived: no", "```", "~~~", "`", "<!--", "-->",
    "<pre>", "<div>", "<script", "<?", "\\", "(bob) ", "[2026-01-01T00:00:00.000000Z] ", "[a]: b", ": ", " #", "'",
    "\"", "{", "]", ",", "&a", "*a", "!", "|", "null", "12",
];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Never blank, as the commands see to.
fn hostile(rng: &mut Rng) -> String {
    let scraps: String = (0..rng.usize(1..9)).map(|_| pick(rng, SCRAPS)).collect();
    if text::one_line(&scraps).is_empty() {
        "word".to_owned()
    } else {
        scraps
    }
}

/// At least one real box, among things that are none.
fn checklist(rng: &mut Rng) -> String {
    let block = |rng: &mut Rng, number: usize| {
        let (bullet, mark) = (
            pick(rng, &["-", "*", "+", "1.", "1)", "-  "]),
            pick(rng, &["[ ]", "[x]", "[X]"]),
        );
        let (item, indent) = (
            format!("{bullet} {mark} box {number}"),
            " ".repeat(bullet.len() + 1),
        );
        match if number == 0 { 0 } else { rng.u8(..12) } {
            1 => format!("{item}\n{indent}- [ ] nested {number}\n"),
            2 => format!("{item}\n{indent}and a *second* line\n"),
            3 => format!("\n```\n{item}\n## Not a heading\n```\n"),
            4 => format!("\n<!--\n{item}\n-->\n"),
            5 => format!("\nProse with `{item}` and a [link](x).\n\n"),
            6 => format!("\n> {item}\n\n"),
            7 => format!("\n### Part {number}\n\n    {item}\n\n"),
            8 => format!("{bullet} no box {number}\n"),
            9 => format!("{item}  \n\n"),
            _ => format!("{item}\n"),
        }
    };
    (0..rng.usize(1..7))
        .map(|number| block(rng, number))
        .collect()
}

/// A ticket as people leave it: keys and sections in any order, comments, any line end.
fn ticket(rng: &mut Rng) -> String {
    let mut keys = [
        pick(
            rng,
            &[
                "title: Plain\n",
                "title: 'Folded\n  title'\n",
                "\"title\":   x\n",
                "title: >\n  Block\n  text\n",
            ],
        ),
        pick(
            rng,
            &[
                "tags: [a,  b]\n",
                "tags:\n- a\n- b\n",
                "tags:\n    - a\n    - b\n",
                "tags:\n",
                "tags: []\n",
            ],
        ),
        "# A comment\n",
        "\n",
        "custom:   {keep: 'me'}   # and me\n",
        "deep:\n  title: not this one\n  list:\n  - 1\n",
    ];
    let heading = pick(
        rng,
        &[
            "## Acceptance Criteria",
            "## acceptance criteria:",
            "Acceptance Criteria\n---",
        ],
    );
    let log = pick(
        rng,
        &[
            "",
            "\n\n",
            "\n[2026-01-01T00:00:00Z] Old\n",
            "\nFree text.\n",
            "\n- a list\n  of sorts\n",
        ],
    );
    let mut sections = [
        format!("{heading}\n{}{}", pick(rng, &["", "\n"]), checklist(rng)),
        format!("## Log\n{log}"),
        format!("## Goal\n{}", pick(rng, &["", "\n\n\n", "\nOld goal.\n"])),
        "## Unknown\n\n- [ ] elsewhere\n\n| a | b |  \n".to_owned(),
    ];
    rng.shuffle(&mut keys);
    rng.shuffle(&mut sections);
    let file = format!(
        "{}---\n{}---\nA preface.\n\n{}",
        pick(rng, &["", "\u{feff}"]),
        keys.concat(),
        sections.join("\n")
    );
    (if rng.bool() { file.trim_end() } else { &file }).replace('\n', pick(rng, &["\n", "\r\n"]))
}

fn for_each_case(check: impl Fn(&mut Rng, &str, Document)) {
    /// Speaks only while a failure unwinds.
    struct Witness<'a>(u64, &'a str);
    impl Drop for Witness<'_> {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("seed {}: {:?}", self.0, self.1);
            }
        }
    }
    for seed in 0..CASES {
        let mut rng = Rng::with_seed(seed);
        let source = ticket(&mut rng);
        let _witness = Witness(seed, &source);
        check(&mut rng, &source, Document::parse(&source).unwrap());
    }
}

/// What an edit took out and what it put in, between the bytes that it left alone at either end.
fn difference(old: &str, new: &Document) -> (String, String) {
    let new = new.to_string();
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..]
        .iter()
        .rev()
        .zip(new[head..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let middle =
        |bytes: &[u8]| String::from_utf8_lossy(&bytes[head..bytes.len() - tail]).into_owned();
    (middle(old), middle(new))
}

/// The parser's own view: the marks of its boxes, and the number of its headings.
fn parsed(markdown: &str) -> (Vec<bool>, usize) {
    let events: Vec<_> = Parser::new_ext(markdown, Options::ENABLE_TASKLISTS).collect();
    let marks = events.iter().filter_map(|event| {
        if let Event::TaskListMarker(done) = event {
            Some(*done)
        } else {
            None
        }
    });
    (
        marks.collect(),
        events
            .iter()
            .filter(|event| matches!(event, Event::Start(Tag::Heading { .. })))
            .count(),
    )
}

fn titles(doc: &Document) -> Vec<String> {
    doc.body()
        .sections()
        .iter()
        .map(|section| section.title.clone())
        .collect()
}

fn states(doc: &Document) -> Vec<(String, bool, Option<String>)> {
    doc.body()
        .boxes(CRITERIA)
        .into_iter()
        .map(|found| (found.text, found.done, found.waived))
        .collect()
}

/// The edited file as the next command reads it. It must have kept its line ends.
fn reread(doc: &Document) -> Document {
    let source = doc.to_string();
    assert!(
        !source.replace(doc.eol(), "").contains(['\r', '\n']),
        "{source:?}"
    );
    Document::parse(&source).unwrap()
}

#[test]
fn reading_and_writing_changes_no_byte() {
    for_each_case(|_, source, doc| assert_eq!(doc.to_string(), source));
}

#[test]
fn our_boxes_are_the_parsers() {
    for_each_case(|_, _, doc| {
        let section = doc.body().named(CRITERIA).next().unwrap();
        let marks: Vec<_> = doc
            .body()
            .boxes(CRITERIA)
            .iter()
            .map(|found| found.done)
            .collect();
        assert_eq!(marks, parsed(doc.body().content(section)).0);
    });
}

#[test]
fn in_any_text_we_miss_no_box_and_tick_none_of_our_own() {
    for_each_case(|rng, _, _| {
        let body = format!(
            "## List\n\n{}{}{}",
            hostile(rng),
            checklist(rng),
            hostile(rng)
        );
        let doc = Document::new(json!({}), body.clone()).unwrap();
        let all = doc
            .body()
            .sections()
            .iter()
            .flat_map(|section| doc.body().boxes_in(section));
        let (lookalikes, real): (Vec<_>, Vec<_>) = all.partition(|found| found.place.lookalike);
        assert_eq!(
            real.iter().map(|found| found.done).collect::<Vec<_>>(),
            parsed(&body).0,
            "{body:?}"
        );
        assert!(lookalikes.iter().all(|found| found.is_open()), "{body:?}");
    });
}

#[test]
fn a_body_and_an_outline_have_the_same_boxes() {
    for_each_case(|_, _, doc| {
        let body = doc.body();
        let boxes = body
            .sections()
            .iter()
            .flat_map(|section| body.boxes_in(section));
        let of_body: Vec<_> = boxes.map(|found| (found.text, found.done)).collect();

        let items = Outline::parse(body.source(), 0).unwrap().items;
        let of_outline: Vec<_> = items
            .into_iter()
            .filter_map(|item| Some((item.text, item.mark?)))
            .collect();
        assert_eq!(of_body, of_outline);
    });
}

#[test]
fn a_tick_changes_one_byte_of_one_box() {
    for_each_case(|rng, source, mut doc| {
        let mut expected = states(&doc);
        let index = rng.usize(..expected.len());
        let done = !expected[index].1;
        expected[index].1 = done;
        doc.mark(CRITERIA, index, done).unwrap();
        let (old, new) = difference(source, &doc);
        assert_eq!((old.len(), new.as_str()), (1, if done { "x" } else { " " }));
        assert_eq!(states(&reread(&doc)), expected);
    });
}

#[test]
fn a_waiver_only_adds_bytes_and_excuses_one_box() {
    for_each_case(|rng, _, mut doc| {
        let (index, reason) = (rng.usize(..states(&doc).len()), hostile(rng));
        doc.mark(CRITERIA, index, false).unwrap();
        let (source, unwaived) = (doc.to_string(), states(&doc));
        let mut expected = unwaived.clone();
        expected[index].2 = Some(text::one_line(&reason));
        doc.waive(CRITERIA, index, &reason).unwrap();
        assert_eq!(difference(&source, &doc).0, "");
        assert_eq!(states(&reread(&doc)), expected);
        doc.mark(CRITERIA, index, false).unwrap();
        assert_eq!(doc.to_string().trim_end(), source.trim_end());
    });
}

#[test]
fn a_new_box_only_adds_bytes_and_reads_as_typed() {
    for_each_case(|rng, source, mut doc| {
        let (label, sections, mut expected) = (hostile(rng), titles(&doc), states(&doc));
        expected.push((text::one_line(&label), false, None));
        doc.append_box(CRITERIA, &label)
            .unwrap_or_else(|error| panic!("{label:?}: {error}"));
        assert_eq!(difference(source, &doc).0, "");
        assert_eq!((states(&reread(&doc)), titles(&doc)), (expected, sections));
    });
}

#[test]
fn setting_a_key_leaves_every_other_byte() {
    for_each_case(|rng, source, mut doc| {
        let (key, value): (_, Value) = match rng.u8(..4) {
            0 => ("title", hostile(rng).into()),
            1 => ("tags", json!(["a", hostile(rng)])),
            2 => ("tags", json!([])),
            _ => ("claim", json!({"agent": hostile(rng)})),
        };
        let without_key = |doc: &Document, source: &str| {
            doc.front()
                .entry(key)
                .map_or(source.to_owned(), |entry| source.replacen(entry, "", 1))
        };
        let (rest, mut expected) = (without_key(&doc, source), doc.front().values().clone());
        expected.insert(key.to_owned(), value.clone());
        doc.set(key, value.clone())
            .unwrap_or_else(|error| panic!("{value}: {error}"));
        assert_eq!(without_key(&doc, &doc.to_string()), rest);
        assert_eq!(reread(&doc).front().values(), &expected);
    });
}

#[test]
fn prose_stays_inside_its_section() {
    for_each_case(|rng, _, old| {
        let (prose, mut new) = (hostile(rng), old.clone());
        new.set_prose("Goal", &prose).unwrap();
        let new = reread(&new);
        assert_eq!(titles(&new), titles(&old), "{prose:?}");
        let outside = |doc: &Document| {
            let (goal, body) = (
                doc.body().named("Goal").next().unwrap(),
                doc.body().source(),
            );
            format!(
                "{}{}{}",
                doc.front().source(),
                &body[..goal.start],
                &body[goal.content.end..]
            )
        };
        assert_eq!(outside(&new), outside(&old), "{prose:?}");
    });
}

#[test]
fn a_log_entry_forges_no_heading_box_or_entry() {
    for_each_case(|rng, _, mut doc| {
        let (structure, mut expected) = (parsed(doc.body().source()), doc.body().entries("Log"));
        for _ in 0..3 {
            let (source, agent) = (doc.to_string(), rng.bool().then(|| hostile(rng)));
            let entry = LogEntry::new(
                "2026-03-01T09:00:00.000001Z".into(),
                agent.as_deref(),
                &hostile(rng),
            );
            doc.append_entries("Log", std::slice::from_ref(&entry))
                .unwrap();
            expected.push(entry);
            assert_eq!(difference(&source, &doc).0, "");
            doc = reread(&doc);
            assert_eq!(doc.body().entries("Log"), expected);
            assert_eq!(parsed(doc.body().source()), structure, "{expected:?}");
        }
    });
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    let doc = Document::new(
        json!({}),
        format!("## {CRITERIA}\n\nText\r- [ ] Last\r## Next\n"),
    )
    .unwrap();
    assert_eq!(states(&doc), [("Last".to_owned(), false, None)]);
}
