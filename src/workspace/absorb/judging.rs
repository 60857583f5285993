//! Judging hand edits by the rules, all in one draft.

use super::reading::Content;
use crate::error::{Error, Result};
use crate::format::{Decision, Entity, Key};
use crate::rules::{self, Change, Intent, World};
use crate::workspace::draft::Draft;
use crate::workspace::folder::Edit;
use crate::workspace::session::{Saver, Session};

impl<'a> Session<'a> {
    /// The draft of all the edits, and the objections to each.
    pub(super) fn try_together(
        &self,
        edits: &[(Edit, Content)],
        reason: Option<&str>,
    ) -> Result<(Draft<'a>, Vec<Vec<Error>>)> {
        let intent = Intent {
            has_reason: reason.is_some(),
            ..Intent::default()
        };
        let mut draft = self.draft();
        draft.writer.dropping.reason = reason.map(str::to_owned);

        let mut objections = Vec::new();
        for (edit, content) in edits {
            let mut causes = Vec::new();
            match content {
                Content::File(bytes) => draft.set_file(&edit.key.to_string(), Some(bytes.clone())),
                Content::Entity { typed, wanted } => {
                    if let Err(cause) = draft.put(wanted.clone(), typed.doc() == wanted.doc()) {
                        causes.push(cause);
                    }
                }
            }
            objections.push(causes);
        }

        let mut violations = self.violations(&draft, intent)?;
        for ((_, content), causes) in edits.iter().zip(&mut objections) {
            let Content::Entity { typed, wanted } = content else {
                continue;
            };
            let before = self.catalog.find(typed.id())?;
            let mut broken = violations.remove(&typed.id()).unwrap_or_default();
            if let Some(ticket) = before.as_ref().and_then(Entity::ticket)
                && let Some(target) = wanted.status()
                && ticket.status != target
                && !intent.has_reason
                && let Err(cause) =
                    rules::claim::check(ticket, target, &draft.writer.agent, draft.writer.now)
            {
                broken.push(cause);
            }

            if !broken.is_empty() {
                let as_typed = Change {
                    before,
                    after: Some(typed.clone()),
                };
                use_typed_lines(&mut broken, &as_typed, intent, &draft)?;
                causes.extend(broken);
            }
        }
        Ok((draft, objections))
    }

    /// Objects to each edit that holds a decision which cannot be recorded now.
    pub(super) fn object_to_decisions(
        &mut self,
        draft: &Draft,
        decisions: &[Decision],
        edits: &[(Edit, Content)],
        reason: Option<&str>,
        objections: &mut [Vec<Error>],
    ) -> Result<()> {
        let settings = self.settings();
        for decision in decisions {
            let Some(objection) = self.objection_to_edit(decision, &settings) else {
                return Ok(());
            };
            // An ADR is superseded by an edit of its own file, or of its successor's.
            let edit_of = |name: &str| {
                edits
                    .iter()
                    .position(|(edit, _)| edit.key.to_string() == name)
            };
            let place = edit_of(&decision.about).or(edit_of(&decision.change));
            objections[place.unwrap_or_default()].push(objection);
        }
        if self.saver == Saver::Agent {
            let requests = self.requests_for(draft, decisions, reason)?;
            self.asked.extend(requests);
        }
        Ok(())
    }

    /// The draft of an edit that comes from no file, judged as one in the folder would be.
    pub fn judge_edit(
        &self,
        typed: Entity,
        wanted: Entity,
        reason: Option<&str>,
    ) -> Result<Draft<'a>> {
        let edit = Edit {
            key: Key::Entity(typed.id()),
            shown: None,
            copies: Vec::new(),
        };
        let content = Content::Entity { typed, wanted };
        let (draft, objections) = self.try_together(&[(edit, content)], reason)?;
        match objections.into_iter().flatten().next() {
            Some(objection) => Err(objection),
            None => Ok(draft),
        }
    }
}

/// Bookkeeping shifts lines, and people need those of the file in front of them.
fn use_typed_lines(
    errors: &mut [Error],
    as_typed: &Change,
    intent: Intent,
    draft: &Draft,
) -> Result<()> {
    let located = rules::judge_new(as_typed, intent, draft.writer.version, draft)?;
    for error in errors {
        if let Some(same) = located.iter().find(|same| same.code == error.code) {
            error.line = same.line.or(error.line);
        }
    }
    Ok(())
}
