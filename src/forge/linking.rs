//! `forge add`, `forge publish` and `forge status`.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::address::Address;
use super::api::Forge;
use super::client::Progress;
use super::dialect::ForgeKind;
use super::outgoing::parcels;
use super::rounds::{bridge_to, cursor};
use super::token::Token;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::markdown::text::counted;
use crate::format::{ForgeLink, Id, Time};
use crate::workspace::folder::Scope;
use crate::workspace::journal::{self, op};
use crate::workspace::sync::Remote;
use crate::workspace::{HeldText, Workspace};

#[derive(Serialize, JsonSchema)]
pub struct ForgeStatus {
    pub url: String,
    pub kind: ForgeKind,
    /// The variable or the command that gives the token, if any does.
    pub token_from: Option<&'static str>,
    /// By this clone.
    pub synced_at: Option<Time>,
    /// How many tickets have an issue.
    pub linked: usize,
    /// The tickets that have something to send.
    pub unsent: Vec<Id>,
    pub held: Vec<HeldText>,
}

fn status_at(workspace: &Workspace, address: &Address) -> Result<ForgeStatus> {
    let token_from = Token::find(address).map(|token| token.source);
    workspace.session(|session| {
        session.survey(Scope::Open)?;
        let records = session.issue_records()?;
        Ok(ForgeStatus {
            url: address.url(),
            kind: address.kind,
            token_from,
            synced_at: cursor(workspace).map(|cursor| cursor.since),
            linked: records.len(),
            unsent: parcels(session, &session.draft(), &records)?
                .iter()
                .map(|parcel| parcel.ticket.id)
                .collect(),
            held: session.held_texts()?,
        })
    })
}

/// It never touches the network.
pub fn status(workspace: &Workspace) -> Result<ForgeStatus> {
    status_at(workspace, &Address::configured(workspace.store())?)
}

/// With no address, it takes the remote's. One that does not answer is not kept.
pub fn add(
    workspace: &Workspace,
    url: Option<&str>,
    kind: Option<ForgeKind>,
    progress: Progress,
) -> Result<ForgeStatus> {
    let store = workspace.store();
    let address = match (url, Remote::usual(store)?) {
        (Some(url), _) => Address::parse(url, kind)?,
        (None, Some(remote)) => {
            let url = store
                .config(&format!("remote.{}.url", remote.name))
                .unwrap_or_default();
            let message = format!("The address of '{}' is not one of a forge.", remote.name);
            Address::parse(&url, kind)
                .map_err(|_| Error::new(Code::InvalidOption, message, LandingHint::AddForge))?
        }
        (None, None) => {
            return Err(Error::new(
                Code::NoRemote,
                "There is no remote to take the address from.",
                LandingHint::AddForge,
            ));
        }
    };
    let forge = Forge::at(address.clone(), progress)?;
    workspace.establish(false)?;
    workspace.session(|session| bridge_to(&forge, session))?;
    address.save(store)?;
    if Remote::usual(store)?.is_some() && !workspace.is_shared()? {
        let message = "This workspace is not on the remote yet, so another clone would bring the same issues in.";
        workspace.warn(Error::notice(
            message,
            "Sync it first, if others are to use it.",
        ));
    }
    status_at(workspace, &address)
}

/// Marks tickets for the next sync to publish.
pub fn publish(workspace: &Workspace, names: &[String], shares_log: bool) -> Result<()> {
    Address::configured(workspace.store())?;
    workspace.session(|session| {
        let mut ids = Vec::new();
        for name in names {
            ids.push(session.ticket(name)?.id);
        }
        let mut draft = session.draft();
        for id in ids {
            let mut link: ForgeLink = draft.get(id)?.into_ticket()?.forge.unwrap_or_default();
            link.publish = link.issue.is_none();
            link.shares_log |= shares_log;
            draft.edit(id, |doc| doc.set(ForgeLink::KEY, json!(link)))?;
        }
        let subject = format!("Publish {}", counted(draft.changes().count(), "ticket"));
        session
            .commit(&draft, journal::message(op::FORGE, &subject))
            .map(drop)
    })
}
