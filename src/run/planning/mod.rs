//! `plan`: a worker adds tasks to a checklist, or tickets to an epic.

mod edits;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::edits::{add_parts, append, has_other_tick, marks, proposed, restore};
use super::checklist::{Address, Checklist, ChecklistJob, Options, OwnCommands, Target};
use super::failure::{failed, failed_with};
use super::program::{Finished, Program};
use super::prompts::{Phase, Templates};
use super::workers::{Call, Profiles, WorkerChoice};
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text::counted;
use crate::format::section::{GOAL, TASKS};
use crate::format::{Id, Kind};
use crate::ops::{self, Caller};
use crate::rules::unmatched;
use crate::run::engine::substitution::in_text;
use crate::run::engine::{Environment, Run};
use crate::workspace::Selection;

const USUAL_SCANS: usize = 15;
/// What `--deep` adds to the planner's prompt, before one task.
const SPLIT: &str = "\n# This time\n\nGive only the parts of the one task below, or `NONE` if it is small enough as it is.\n\n";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub target: Target,
    /// What is wanted. It is added to the file, or to the goal.
    pub wish: Option<String>,
    pub scans: Option<usize>,
    /// How often each task is then split into parts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub depth: Option<usize>,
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
                let hint = RunHint::PlanThenQueue {
                    epic: id.to_string(),
                };
                Err(Error::new(
                    Code::InvalidOption,
                    "An epic's tickets are run by the queue.",
                    hint,
                ))
            }
            Target::Epic(_) if self.depth.is_some() => Err(Error::new(
                Code::InvalidOption,
                "--deep splits tasks, and an epic has none.",
                "Plan the epic first, and then each of its tickets.",
            )),
            Target::Epic(id) => self.epic(run, *id),
        }
    }
}

/// The tickets in a reply: its lines from the first `## Title`, without a fence around them all.
fn proposed_tickets(reply: &str) -> Vec<&str> {
    let is_fenced = reply.matches("```").count() == 2 && reply.find("```") < reply.find("## ");
    reply
        .lines()
        .skip_while(|line| !line.starts_with("## "))
        .take_while(|line| !(is_fenced && line.trim() == "```"))
        .collect()
}

impl Plan {
    fn ask(
        &self,
        run: &Run,
        phase: Phase,
        values: &[(&str, &str)],
        profiles: &Profiles,
        own: &OwnCommands,
        parent: Option<&Address>,
    ) -> Result<String> {
        let mut values: BTreeMap<_, _> = values.iter().copied().collect();
        for (name, value) in &self.options.variables {
            values.insert(name, value);
        }
        let template = run.note("template", || Ok(Templates::read(run.env)?.of(phase, "")))?;
        let mut prompt = in_text(&template, |name| {
            values.get(name).map(|value| (*value).to_owned())
        })?;
        if let Some(Address(task, _)) = parent {
            prompt += &format!("{SPLIT}{task}\n");
        }

        let mut variables = Vec::new();
        if let Target::Checklist(Checklist::File(path)) = &self.target {
            variables.push(("RUNNRR_FILE".to_owned(), path.display().to_string()));
        }
        let choice = WorkerChoice {
            phase,
            flags: &self.options.workers,
            profile: None,
            document: profiles,
        };
        let call = Call {
            timeout: self.options.timeout,
            variables,
            is_own: &|line| own.has(line),
            ticket: match &self.target {
                Target::Checklist(checklist) => checklist.ticket(),
                Target::Epic(_) => None,
            },
            ..Call::plain(run.env, choice, &prompt)
        };

        if let Some(id) = call.ticket {
            run.env
                .workspace(|workspace| workspace.ticket(&id.to_string())?.ensure_vetted())?;
        }
        run.say(&self.title(run.env));
        let outcome = call.make(run)?;
        if !outcome.passed() {
            return Err(failed_with(
                format!("The planner {}.", outcome.ending()),
                &outcome,
            ));
        }
        Ok(outcome.stdout)
    }

    /// One call of the planner. Returns the tasks that it added, under any `parent`.
    fn scan(
        &self,
        run: &Run,
        checklist: &Checklist,
        own: &OwnCommands,
        parent: Option<&Address>,
    ) -> Result<Vec<String>> {
        let env = run.env;
        let (source, before, profiles) = run.note("before", || {
            let snapshot = checklist.read(env)?;
            Ok((snapshot.source.clone(), marks(&snapshot), snapshot.profiles))
        })?;
        let reply = self.ask(
            run,
            Phase::Plan,
            &[("file", &checklist.name(env)), ("source", &source)],
            &profiles,
            own,
            parent,
        );

        // The rejected text is in this note, so nothing that was written is lost.
        let (after, _) = run.note("after", || {
            let snapshot = checklist.read(env)?;
            Ok((marks(&snapshot), snapshot.source))
        })?;
        if has_other_tick(&after, &before) || has_other_tick(&before, &after) {
            run.note("restore", || restore(env, checklist, &source, &before))?;
            return Err(failed(
                "The planner ticked a task or removed a ticked one, so its edit was taken back.",
            ));
        }

        let reply = reply?;
        if after == before {
            let lines = run.note("proposed", || {
                proposed(&reply, &checklist.read(env)?, parent)
            })?;
            run.note("append", || {
                if lines.is_empty() {
                    return Ok(());
                }
                match parent {
                    Some(parent) => add_parts(env, checklist, parent, &lines),
                    None => append(env, checklist, TASKS, &lines.join("\n")),
                }
            })?;
        }

        let now = run.note("now", || Ok(marks(&checklist.read(env)?)))?;
        Ok(unmatched(&now, &before, Clone::clone)
            .into_iter()
            .map(|(text, _)| text.clone())
            .collect())
    }

    /// Asks for the parts of each task that has none, level by level.
    fn deepen(&self, run: &Run, checklist: &Checklist, own: &OwnCommands) -> Result<Vec<String>> {
        let mut added = Vec::new();
        let mut small_enough = Vec::new();
        for _ in 0..self.depth.unwrap_or(0) {
            let mut parents = run.note("undivided", || {
                Ok(checklist.read(run.env)?.undivided_tasks())
            })?;
            parents.retain(|parent| !small_enough.contains(parent));
            // From the end, so that a new part cannot take the address of a task that is yet to come.
            for parent in parents.into_iter().rev() {
                let parts = self.scan(run, checklist, own, Some(&parent))?;
                if parts.is_empty() {
                    small_enough.push(parent);
                }
                added.extend(parts);
            }
        }
        Ok(added)
    }

    fn checklist(&self, run: &Run, checklist: &Checklist) -> Result<Finished> {
        let env = run.env;
        if let Some(wish) = &self.wish {
            run.note("wish", || append(env, checklist, GOAL, wish.trim()))?;
        }
        let own = run.note("own", || OwnCommands::read(env, checklist, &self.options))?;

        let mut tasks = Vec::new();
        let mut last_count = 0;
        for _ in 0..self.scans.unwrap_or(USUAL_SCANS) {
            let added = self.scan(run, checklist, &own, None)?;
            let count = added.len();
            tasks.extend(added);
            // A planner can always think of one more thing.
            if count == 0 || (count == 1 && last_count == 1) {
                break;
            }
            last_count = count;
        }
        tasks.extend(self.deepen(run, checklist, &own)?);

        let summary = format!(
            "Added {} to {}.",
            counted(tasks.len(), "task"),
            checklist.name(env)
        );
        if !self.then_runs {
            return Ok(Finished {
                summary,
                tasks,
                ..Finished::default()
            });
        }
        let checklists = vec![checklist.clone()];
        let job = ChecklistJob {
            checklists,
            options: self.options.clone(),
            all: true,
            ..ChecklistJob::default()
        };
        let ran = job.run_with(run, &[own])?;
        Ok(Finished {
            summary: format!("{summary} {}", ran.summary),
            ..ran
        })
    }

    /// The epic's text with the wish, and the list of its tickets.
    fn read_epic(&self, env: &Environment, name: &str) -> Result<(String, String)> {
        env.workspace(|workspace| {
            let selection = Selection {
                epic: Some(name.to_owned()),
                ..Selection::default()
            };
            let listed = Caller::engine(workspace).call(ops::List {
                selection,
                ..ops::List::default()
            })?;
            let tickets = listed.tickets.summaries;
            let children = tickets
                .iter()
                .filter(|ticket| !ticket.forge.as_ref().is_some_and(|link| link.from_stranger))
                .map(|ticket| format!("- {}: {}\n", ticket.id, ticket.title))
                .collect();

            let epic = workspace.entity(name, Kind::Epic)?;
            let wish = self.wish.as_deref().unwrap_or_default();
            let source = format!("{}\n{}\n{wish}", epic.title(), epic.doc().body().source());
            Ok((source, children))
        })
    }

    fn epic(&self, run: &Run, id: Id) -> Result<Finished> {
        let name = id.to_string();
        let (source, children) = run.note("epic", || self.read_epic(run.env, &name))?;
        let values = [
            ("file", name.as_str()),
            ("source", &source),
            ("children", &children),
        ];
        let reply = self.ask(
            run,
            Phase::Tickets,
            &values,
            &Profiles::default(),
            &OwnCommands::default(),
            None,
        )?;

        let lines = proposed_tickets(&reply);
        if lines.is_empty() {
            if reply.contains("NONE") {
                return Ok(Finished::saying(format!(
                    "The planner found no ticket to add to {id}."
                )));
            }
            return Err(failed(
                "The planner's reply has no `## Title` line, and is not `NONE`.",
            ));
        }

        let plan = format!("# {id}\n\n{}\n", lines.join("\n"));
        let (summary, ids) = run.note("import", || {
            let report = run
                .env
                .workspace(|workspace| workspace.import_plan(&plan, false))?;
            Ok((report.summary(), report.ids))
        })?;
        let tasks = ids
            .into_iter()
            .filter(|(_, id)| id.kind == Kind::Ticket)
            .map(|(name, id)| format!("{id}: {name}"))
            .collect();
        Ok(Finished {
            summary: format!("Added {summary} to {id}."),
            tasks,
            ..Finished::default()
        })
    }
}
