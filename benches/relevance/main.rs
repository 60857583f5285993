//! How well `find-related` finds links that were hidden from it, how well a ticket's files are
//! predicted, and whether `context` keeps its budget.
//!
//! `RUNNRR_DATA=FOLDER cargo bench --bench relevance [-- --links --files --budgets]`.
//! docs/context.md says what the folder holds.

mod budgets;
mod files;
mod fitting;
mod links;
mod project;
#[path = "../shell.rs"]
mod shell;

use project::Project;

fn is_wanted(part: &str) -> bool {
    let is_given = |flag: &str| std::env::args().any(|argument| argument == flag);
    is_given(part)
        || !["--links", "--files", "--budgets"]
            .into_iter()
            .any(is_given)
}

fn main() {
    let Ok(data) = std::env::var("RUNNRR_DATA") else {
        return println!("Skipped: set RUNNRR_DATA to a folder of projects.");
    };
    let home = tempfile::tempdir().unwrap();
    let projects = Project::all_in(&std::path::absolute(data).unwrap(), home.path());

    if is_wanted("--links") {
        links::report(&projects);
    }
    if is_wanted("--files") {
        files::report(&projects);
    }
    if is_wanted("--budgets") {
        let over: usize = projects.iter().map(budgets::check).sum();
        assert_eq!(over, 0, "some contexts were over their budget");
    }
}
