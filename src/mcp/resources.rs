//! The workspace's files as resources: `runnrr://tickets/TICKET-001`,
//! `runnrr://context/conventions.md`.

use rmcp::model::{
    ListResourcesResult, MetaObject, ReadResourceResult, Resource, ResourceContents,
    ResourceTemplate,
};

use crate::error::{Code, Error, Result};
use crate::format::markdown::text;
use crate::format::{Id, Kind, layout};
use crate::ops;
use crate::service::Service;
use crate::tools::answers::{REST, line};
use crate::workspace::{Statuses, Workspace};

const SCHEME: &str = "runnrr://";
const MARKDOWN: &str = "text/markdown";
const PAGE: usize = 50;
const CHARACTERS: usize = 32_000;
/// What a path keeps unescaped in a URI.
const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn templates() -> Vec<ResourceTemplate> {
    let template = |kind| {
        let folder = layout::top_folder(kind);
        ResourceTemplate::new(format!("{SCHEME}{folder}/{{id}}"), folder).with_mime_type(MARKDOWN)
    };
    Kind::ALL.map(template).into()
}

/// Conventions, ADRs, epics and then open tickets. A closed ticket is read by its template.
pub fn list(service: &Service, cursor: Option<String>) -> Result<ListResourcesResult> {
    let unknown = |_| {
        Error::new(
            Code::InvalidOption,
            "The cursor is not one of ours.",
            "List again from the start.",
        )
    };
    let start: usize = cursor.map_or(Ok(0), |cursor| cursor.parse().map_err(unknown))?;
    let entity = |id: Id, title: &str| {
        Resource::new(format!("{SCHEME}{}/{id}", layout::top_folder(id.kind)), id)
            .with_title(line(title))
    };
    let guide = |path: &String| {
        Resource::new(
            format!(
                "{SCHEME}{}",
                percent_encoding::utf8_percent_encode(path, ESCAPED)
            ),
            path,
        )
    };

    let adrs = service.call(ops::ListAdrs::default())?.adrs.summaries;
    let epics = service.call(ops::ListEpics::default())?.epics.summaries;
    let open = service
        .call(ops::List {
            status: Statuses::Open,
            ..ops::List::default()
        })?
        .tickets
        .summaries;
    let mut all: Vec<_> = service.workspace().guides()?.iter().map(guide).collect();
    all.extend(adrs.iter().map(|adr| entity(adr.id, &adr.title)));
    all.extend(
        epics
            .iter()
            .map(|report| entity(report.epic.id, &report.epic.title)),
    );
    all.extend(open.iter().map(|ticket| entity(ticket.id, &ticket.title)));

    let total = all.len();
    let page = all
        .into_iter()
        .skip(start)
        .take(PAGE)
        .map(|resource| resource.with_mime_type(MARKDOWN));
    Ok(ListResourcesResult {
        next_cursor: Some(start.saturating_add(PAGE))
            .filter(|next| *next < total)
            .map(|next| next.to_string()),
        meta: Some(MetaObject(
            [("total".to_owned(), total.into())].into_iter().collect(),
        )),
        ..ListResourcesResult::with_all_items(page.collect())
    })
}

pub fn read(workspace: &Workspace, uri: &str) -> Result<ReadResourceResult> {
    let foreign = || {
        Error::new(
            Code::NotFound,
            format!("'{uri}' is not ours."),
            "List the resources.",
        )
    };
    let path = percent_encoding::percent_decode_str(uri.strip_prefix(SCHEME).ok_or_else(foreign)?)
        .decode_utf8_lossy();
    let (folder, name) = path.split_once('/').ok_or_else(foreign)?;
    let name = match Kind::ALL
        .into_iter()
        .find(|kind| layout::top_folder(*kind) == folder)
    {
        Some(kind) if name.starts_with(|c: char| c.is_ascii_digit()) => {
            format!("{}-{name}", kind.prefix())
        }
        Some(_) => name.to_owned(),
        None => path.to_string(),
    };
    let text = text::excerpt(&workspace.source(&name)?.1, CHARACTERS, REST);
    Ok(ReadResourceResult::new(vec![
        ResourceContents::text(text, uri).with_mime_type(MARKDOWN),
    ]))
}
