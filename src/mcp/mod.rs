//! The MCP server, on stdin and stdout. Like the command line it parses, calls the workspace and
//! answers.

mod resources;
mod running;

use std::path::Path;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    Prompt, PromptMessage, ReadResourceRequestParams, ReadResourceResponse, Role,
    ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::error::{AtPath, Code, Error, Result};
use crate::ops::{self, Door};
use crate::service::Service;
use crate::tools::{TOOLS, Tool, answers, tool};
use crate::workspace::Workspace;

const INSTRUCTIONS: &str = "Tickets, epics and decisions (ADRs) of this git repository. Take work with next, read it \
    with context, log progress, check each criterion that you have seen met, commit, then call done. An id may be \
    short: 42. A refusal's hint says what to do next.";
const PROMPT: &str = "work_on_next_ticket";

/// With `--allow-run`. Each replaces any other of its name.
static RUNNING_TOOLS: &[Tool] = &[
    tool::<running::Check>(),
    tool::<running::Done>(),
    tool::<running::Run>(),
    tool::<running::Plan>(),
    tool::<running::Inbox>(),
];

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

struct Server {
    open: Arc<dyn Fn() -> Result<Workspace> + Send + Sync>,
    tools: Vec<&'static Tool>,
    may_run: bool,
}

impl Server {
    /// Each request opens the workspace afresh, as a command does, and so sees every other
    /// process's writes.
    async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Service) -> Result<T> + Send + 'static,
    ) -> Reply<Result<T>> {
        let open = self.open.clone();
        let may_run = self.may_run;
        let task = tokio::task::spawn_blocking(move || {
            work(&Service::new(&open()?, Door::Tool).running_commands(may_run))
        });
        task.await
            .map_err(|cause| ErrorData::internal_error(cause.to_string(), None))
    }
}

fn describe(tool: &Tool, has_policy: bool) -> rmcp::model::Tool {
    let description = tool.description(has_policy);
    let hints = ToolAnnotations::new().read_only(!tool.writes);
    // Whatever a write to the workspace replaces stays in the branch's history. A worker or a
    // command may do anything.
    let hints = if tool.writes {
        hints.destructive(RUNNING_TOOLS.iter().any(|it| std::ptr::eq(it, tool)))
    } else {
        hints
    };
    let described = rmcp::model::Tool::new(tool.name, description.about, description.input);
    described
        .with_raw_output_schema((tool.output)().into())
        .with_annotations(hints)
}

fn result(outcome: Result<serde_json::Value>) -> CallToolResult {
    match outcome {
        Ok(answer) => CallToolResult::structured(answer),
        // Clients hold structured content to the output schema even in an error, so a refusal is
        // only text.
        Err(error) => CallToolResult::error(vec![ContentBlock::text(answers::refusal(&error))]),
    }
}

fn protocol_error(error: Error) -> ErrorData {
    let message = answers::with_its_hint(&error);
    match error.code {
        Code::NotFound | Code::AmbiguousId => ErrorData::resource_not_found(message, None),
        Code::InvalidOption => ErrorData::invalid_params(message, None),
        _ => ErrorData::internal_error(message, None),
    }
}

fn next_ticket_prompt(exec: Result<ops::Briefing>) -> String {
    let exec = match exec {
        Ok(exec) => exec,
        Err(error) => {
            return format!(
                "There is no ticket to work on. Tell the user why:\n\n{}",
                answers::refusal(&error)
            );
        }
    };
    let claim = format!(
        "First claim it: call move with id {} and status in-progress. ",
        exec.ticket.id
    );
    format!(
        "Work on this ticket. {}Note progress with log, tick each criterion with check once you have seen it met, \
        commit your work, and finish with done.\n\n{}",
        if exec.may_start() { &claim } else { "" },
        answers::briefing(&exec.context)
    )
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_tools()
                .enable_resources()
                .enable_prompts()
                .build(),
        )
        .with_server_info(Implementation::new("runnrr", env!("CARGO_PKG_VERSION")))
        .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListToolsResult> {
        // Outside a repository the tools are still listed, and each call says what is wrong.
        let has_policy = self
            .call(|service| Ok(service.workspace().has_policy()))
            .await?
            == Ok(true);
        Ok(ListToolsResult::with_all_items(
            self.tools
                .iter()
                .map(|tool| describe(tool, has_policy))
                .collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: Context,
    ) -> Reply<CallToolResponse> {
        let unknown =
            || ErrorData::invalid_params(format!("There is no tool '{}'.", request.name), None);
        let tool = *self
            .tools
            .iter()
            .find(|tool| tool.name == request.name)
            .ok_or_else(unknown)?;
        let arguments = request.arguments.unwrap_or_default();
        let outcome = self
            .call(|service| (tool.call)(&service.caller(), arguments))
            .await?;
        Ok(result(outcome).into())
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListResourcesResult> {
        let cursor = page.and_then(|page| page.cursor);
        self.call(|service| resources::list(service, cursor))
            .await?
            .map_err(protocol_error)
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListResourceTemplatesResult> {
        Ok(ListResourceTemplatesResult::with_all_items(
            resources::templates(),
        ))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Reply<ReadResourceResponse> {
        let read = self
            .call(move |service| resources::read(service.workspace(), &request.uri))
            .await?;
        read.map(Into::into).map_err(protocol_error)
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListPromptsResult> {
        let about = "Work on your ticket in progress, or else the next one that is ready";
        Ok(ListPromptsResult::with_all_items(vec![
            Prompt::new(PROMPT, Some(about), None).with_title("Work on the next ticket"),
        ]))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Reply<GetPromptResponse> {
        if request.name != PROMPT {
            return Err(ErrorData::invalid_params(
                format!("The only prompt is {PROMPT}."),
                None,
            ));
        }
        let text = next_ticket_prompt(
            self.call(|service| service.call(ops::Exec::default()))
                .await?,
        );
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }
}

/// Serves until the client closes stdin.
pub fn serve(
    open: impl Fn() -> Result<Workspace> + Send + Sync + 'static,
    may_run: bool,
) -> Result<()> {
    let running = if may_run { RUNNING_TOOLS } else { &[] };
    let tools = TOOLS
        .iter()
        .filter(|tool| running.iter().all(|other| other.name != tool.name))
        .chain(running)
        .collect();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .at(Path::new("stdin"))?;
    let failed = |cause: String| {
        Error::new(
            Code::Usage,
            cause,
            "An MCP client starts this. See `git runnrr help setup`.",
        )
    };
    runtime.block_on(async {
        match (Server {
            open: Arc::new(open),
            tools,
            may_run,
        })
        .serve(rmcp::transport::stdio())
        .await
        {
            Ok(running) => running
                .waiting()
                .await
                .map(drop)
                .map_err(|cause| failed(cause.to_string())),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(cause.to_string())),
        }
    })
}
