//! `plan`: a worker adds tasks to a checklist, or tickets to an epic.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::checklist::{Checklist, ChecklistJob, Options, OwnCommands, Snapshot, Target};
use super::failure::{failed, failed_with};
use super::program::{Finished, Program};
use super::prompts::{Phase, Templates};
use super::workers::{Call, Profiles, WorkerChoice};
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text::{self, counted};
use crate::format::section::{GOAL, TASKS};
use crate::format::{Id, Kind};
use crate::rules::unmatched;
use crate::run::engine::substitution::in_text;
use crate::run::engine::{Environment, Run, replace_file};
use crate::workspace::{BodyEdit, Selection};

const USUAL_SCANS: usize = 15;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub target: Target,
    /// What is wanted. It is added to the file, or to the goal.
    pub wish: Option<String>,
    pub scans: Option<usize>,
    pub then_runs: bool,
    pub options: Options,
}

impl Program for Plan {
    fn title(&self, env: &Environment) -> String {
        match &self.target {
            Target::Checklist(checklist) => format!("plan {}", checklist.name(env)),
            Target::Epic(id) => format!("plan {id}"),
        }
    }

    fn subjects(&self) -> Vec<String> {
        match &self.target {
            Target::Checklist(checklist) => vec![checklist.subject()],
            Target::Epic(id) => vec![id.to_string()],
        }
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        match &self.target {
            Target::Checklist(checklist) => self.checklist(run, checklist),
            Target::Epic(id) if self.then_runs => {
                let hint = RunHint::PlanThenQueue { epic: id.to_string() };
                Err(Error::new(Code::InvalidOption, "An epic's tickets are run by the queue.", hint))
            }
            Target::Epic(id) => self.epic(run, *id),
        }
    }
}

/// Each task's text, and whether it is ticked.
fn marks(snapshot: &Snapshot) -> Vec<(String, bool)> {
    snapshot.tasks.iter().map(|task| (task.text().to_owned(), task.is_closed)).collect()
}

/// The open tasks in a reply that are not there yet, as lines of a list.
fn proposed(reply: &str, known: &Snapshot) -> Result<Vec<String>> {
    let unfenced: Vec<_> = reply.lines().filter(|line| !line.trim_start().starts_with("```")).collect();
    let snapshot = Snapshot::of_file(format!(".\n\n{}", unfenced.join("\n")))?;
    let (mut depths, mut lines) = (Vec::new(), Vec::new());
    for task in &snapshot.tasks {
        let is_new =
            !task.is_closed && snapshot.has_box(task) && known.tasks.iter().all(|old| old.text() != task.text());
        let depth = task.parent.map_or(0, |parent| depths[parent]);
        lines.extend(is_new.then(|| format!("{}- [ ] {}", "  ".repeat(depth), task.text())));
        depths.push(depth + usize::from(is_new));
    }
    Ok(lines)
}

/// Adds a paragraph or a list to a file, which is made if it is missing, or to a section of a ticket.
fn append(env: &Environment, checklist: &Checklist, section: &str, lines: &str) -> Result<()> {
    match checklist {
        Checklist::File(path) => {
            let old = if path.exists() { checklist.read(env)?.source } else { String::new() };
            let (eol, last) = (text::eol_of(&old), old.trim_end().lines().next_back().unwrap_or_default().trim_start());
            let breaks =
                if old.trim().is_empty() { 0 } else { 2 - usize::from(section == TASKS && last.starts_with("- [")) };
            let gap = eol.repeat(breaks.saturating_sub(old[old.trim_end().len()..].matches(eol).count()));
            let lines = text::with_lf(lines).replace('\n', eol);
            if old.trim_end().ends_with(&lines) || (section == GOAL && old.contains(&format!("{lines}{eol}"))) {
                Ok(())
            } else {
                replace_file(path, &format!("{old}{gap}{lines}{eol}"))
            }
        }
        Checklist::Ticket(id) => {
            let has_it = |doc: &crate::format::markdown::Document| {
                doc.body().prose(section).is_some_and(|old| old.ends_with(lines))
            };
            let edit_note = BodyEdit { event: "planned", about: lines, entry: None };
            let edit = |doc: &mut _| if has_it(doc) { Ok(()) } else { doc.append_prose(section, lines) };
            env.workspace(|workspace| workspace.edit_for_run(*id, edit_note, edit)).map(drop)
        }
    }
}

impl Plan {
    fn ask(
        &self,
        run: &Run,
        phase: Phase,
        values: &[(&str, &str)],
        profiles: &Profiles,
        own: &OwnCommands,
    ) -> Result<String> {
        let values = BTreeMap::from_iter(
            values.iter().copied().chain(self.options.variables.iter().map(|(name, it)| (&name[..], &it[..]))),
        );
        let template = run.note("template", || Ok(Templates::read(run.env)?.of(phase, "")))?;
        let prompt = in_text(&template, |name| values.get(name).map(|value| (*value).to_owned()));
        let choice = WorkerChoice { phase, flags: &self.options.workers, profile: None, document: profiles };
        let file = if let Target::Checklist(Checklist::File(path)) = &self.target {
            Some(path.display().to_string())
        } else {
            None
        };
        let variables = Vec::from_iter(file.map(|file| ("RUNNRR_FILE".to_owned(), file)));
        run.say(&self.title(run.env));
        let call = Call {
            timeout: self.options.timeout,
            variables,
            is_own: &|line| own.has(line),
            ..Call::plain(run.env, choice, &prompt)
        };
        let outcome = call.make(run)?;
        if outcome.passed() {
            Ok(outcome.stdout)
        } else {
            Err(failed_with(format!("The planner {}.", outcome.ending()), &outcome))
        }
    }

    /// One call of the planner. Returns the tasks that it added.
    fn scan(&self, run: &Run, checklist: &Checklist, own: &OwnCommands) -> Result<Vec<String>> {
        let env = run.env;
        let (source, before, profiles) = run.note("before", || {
            checklist.read(env).map(|snapshot| (snapshot.source.clone(), marks(&snapshot), snapshot.profiles))
        })?;
        let reply = self.ask(run, Phase::Plan, &[("file", &checklist.name(env)), ("source", &source)], &profiles, own);
        // The rejected text is in this note, so nothing that was written is lost.
        let (after, _) =
            run.note("after", || checklist.read(env).map(|snapshot| (marks(&snapshot), snapshot.source)))?;
        let is_tick_changed =
            |these, those| unmatched::<(String, bool), _>(these, those, Clone::clone).iter().any(|(_, done)| *done);
        if is_tick_changed(&after, &before) || is_tick_changed(&before, &after) {
            let edit_note = BodyEdit { event: "plan taken back", about: "it changed a tick", entry: None };
            let restore = |snapshot: &Snapshot| {
                let forged = (0..snapshot.tasks.len())
                    .filter(|index| snapshot.tasks[*index].is_closed && !before.contains(&marks(snapshot)[*index]));
                Ok(match snapshot.ticket.is_some() || checklist.ticket().is_some() {
                    true => snapshot.mark_all(&forged.collect::<Vec<_>>(), false),
                    false => vec![(0..snapshot.source.len(), source.clone())],
                })
            };
            run.note("restore", || checklist.edit(env, edit_note, restore))?;
            return Err(failed("The planner ticked a task or removed a ticked one, so its edit was taken back."));
        }
        let reply = reply?;
        if after == before {
            let lines = run.note("proposed", || proposed(&reply, &checklist.read(env)?))?;
            run.note("append", || {
                if lines.is_empty() { Ok(()) } else { append(env, checklist, TASKS, &lines.join("\n")) }
            })?;
        }
        let now = run.note("now", || checklist.read(env).map(|snapshot| marks(&snapshot)))?;
        Ok(unmatched(&now, &before, Clone::clone).into_iter().map(|(text, _)| text.clone()).collect())
    }

    fn checklist(&self, run: &Run, checklist: &Checklist) -> Result<Finished> {
        let env = run.env;
        self.wish.iter().try_for_each(|wish| run.note("wish", || append(env, checklist, GOAL, wish.trim())))?;
        let (own, mut tasks, mut was_small) =
            (run.note("own", || OwnCommands::read(env, checklist, &self.options))?, Vec::new(), false);
        for _ in 0..self.scans.unwrap_or(USUAL_SCANS) {
            let added = self.scan(run, checklist, &own)?;
            // A planner can always think of one more thing.
            let has_settled =
                added.is_empty() || (std::mem::replace(&mut was_small, added.len() == 1) && added.len() == 1);
            tasks.extend(added);
            if has_settled {
                break;
            }
        }
        let summary = format!("Added {} to {}.", counted(tasks.len(), "task"), checklist.name(env));
        if !self.then_runs {
            return Ok(Finished { summary, tasks, ..Finished::default() });
        }
        let job = ChecklistJob {
            checklists: vec![checklist.clone()],
            options: self.options.clone(),
            all: true,
            ..ChecklistJob::default()
        };
        job.run_with(run, &[own]).map(|ran| Finished { summary: format!("{summary} {}", ran.summary), ..ran })
    }

    fn epic(&self, run: &Run, id: Id) -> Result<Finished> {
        let (env, name) = (run.env, id.to_string());
        let (source, children) = run.note("epic", || {
            env.workspace(|workspace| {
                let tickets = workspace.list(&Selection { epic: Some(name.clone()), ..Selection::default() })?;
                let epic = workspace.entity(&name, Kind::Epic)?;
                let source = format!(
                    "{}\n{}\n{}",
                    epic.title(),
                    epic.doc().body().source(),
                    self.wish.as_deref().unwrap_or_default()
                );
                Ok((source, tickets.iter().map(|it| format!("- {}: {}\n", it.id, it.title)).collect::<String>()))
            })
        })?;
        let values = [("file", &name[..]), ("source", &source), ("children", &children)];
        let reply = self.ask(run, Phase::Tickets, &values, &Profiles::default(), &OwnCommands::default())?;
        let plan = Vec::from_iter(reply.lines().skip_while(|line| !line.starts_with("## ")).take_while(|line| {
            // The end of a fence around the whole reply.
            !(line.trim() == "```" && reply.matches("```").count() == 2 && reply.find("```") < reply.find("## "))
        }));
        if plan.is_empty() && !reply.contains("NONE") {
            return Err(failed("The planner's reply has no `## Title` line, and is not `NONE`."));
        } else if plan.is_empty() {
            return Ok(Finished::saying(format!("The planner found no ticket to add to {id}.")));
        }
        let import =
            || env.workspace(|workspace| workspace.import_plan(&format!("# {id}\n\n{}\n", plan.join("\n")), false));
        let (summary, ids) = run.note("import", || import().map(|report| (report.summary(), report.ids)))?;
        let tasks = ids
            .into_iter()
            .filter(|(_, id)| id.kind == Kind::Ticket)
            .map(|(name, id)| format!("{id}: {name}"))
            .collect();
        Ok(Finished { summary: format!("Added {summary} to {id}."), tasks, ..Finished::default() })
    }
}
