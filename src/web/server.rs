//! Serving the page, to no one but the person who has its link.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path as FilePath;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::landing::Lander;
use super::{actions, assets, views};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::Id;
use crate::ops::Door;
use crate::run::engine::{self, Environment, RunStore, trust};
use crate::service::Service;
use crate::wording::{self, Reader};
use crate::workspace::Workspace;

/// The same port each time keeps links working.
const USUAL_PORT: u16 = 6470;
/// An edit holds a file of up to 1 MiB twice, escaped.
const LARGEST_REQUEST: usize = 16 << 20;

pub struct Server {
    listener: TcpListener,
    shared: Arc<Shared>,
}

struct Shared {
    env: Environment,
    token: String,
    lander: Lander,
}

#[derive(Deserialize)]
struct Parameters {
    at: Option<String>,
    #[serde(default)]
    q: String,
}

fn refusal(status: StatusCode, error: &Error) -> Response {
    let mut fields = json!(wording::worded(error, Reader::Shell));
    fields["status"] = "error".into();
    (status, axum::Json(fields)).into_response()
}

/// Why a request is turned away. Checking the host's name stops a site that has pointed its own
/// name at loopback.
fn objection(headers: &HeaderMap, token: Option<&str>) -> Option<(StatusCode, &'static str)> {
    let text = |name| {
        headers
            .get(name)
            .map(|value: &HeaderValue| value.to_str().unwrap_or("?"))
    };
    let host = text(header::HOST).unwrap_or_default();
    // Any port, since a tunnel may give another.
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    let given = text(header::AUTHORIZATION)
        .and_then(|value| value.strip_prefix("Bearer "))
        .unwrap_or_default();

    if !["127.0.0.1", "localhost", "[::1]"].contains(&name) {
        return Some((
            StatusCode::FORBIDDEN,
            "This server answers only as 127.0.0.1 or localhost.",
        ));
    }
    if text(header::ORIGIN).is_some_and(|origin| origin != format!("http://{host}")) {
        return Some((
            StatusCode::FORBIDDEN,
            "The request comes from another site.",
        ));
    }
    // Digests, so that the time taken tells nothing of the token.
    if token.is_some_and(|token| trust::digest(token) != trust::digest(given)) {
        return Some((
            StatusCode::UNAUTHORIZED,
            "This browser does not have the server's token.",
        ));
    }
    None
}

/// The page's own files hold nothing of the workspace, and need no token.
async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let token = request
        .uri()
        .path()
        .starts_with("/api/")
        .then_some(shared.token.as_str());
    let mut response = match objection(request.headers(), token) {
        Some((status, why)) => refusal(
            status,
            &Error::new(
                Code::Denied,
                why,
                "Open the link that `git runnrr web` printed.",
            ),
        ),
        None => next.run(request).await,
    };
    let policy = format!(
        "{}; frame-ancestors 'none'; require-trusted-types-for 'script'",
        assets::POLICY
    );
    for (name, value) in [
        ("content-security-policy", policy.as_str()),
        ("cache-control", "no-store"),
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
        ("cross-origin-resource-policy", "same-origin"),
        ("cross-origin-opener-policy", "same-origin"),
    ] {
        response.headers_mut().extend(
            HeaderValue::from_str(value)
                .map(|value| (header::HeaderName::from_static(name), value)),
        );
    }
    response
}

/// Each request opens the workspace anew, so it sees what any process has written.
async fn answer(
    shared: Arc<Shared>,
    at: Option<String>,
    work: impl FnOnce(&Workspace, &Environment) -> Result<String> + Send + 'static,
) -> Response {
    let outcome = tokio::task::spawn_blocking(move || {
        let workspace = shared.env.open_workspace()?;
        at.iter().try_for_each(|typed| workspace.look_back(typed))?;
        work(&workspace, &shared.env)
    });
    match outcome
        .await
        .unwrap_or_else(|cause| Err(Error::io(FilePath::new("the request"), cause)))
    {
        Ok(json) => ([(header::CONTENT_TYPE, "application/json")], json).into_response(),
        Err(error) if error.code == Code::NotFound => refusal(StatusCode::NOT_FOUND, &error),
        Err(error) if matches!(error.code, Code::Usage | Code::InvalidOption) => {
            refusal(StatusCode::BAD_REQUEST, &error)
        }
        Err(error) => refusal(StatusCode::CONFLICT, &error),
    }
}

async fn about(State(shared): State<Arc<Shared>>) -> Response {
    let landing = shared.lander.stamp();
    answer(shared, None, move |workspace, env| {
        let version = workspace.version()? + &RunStore::at(env).stamp() + &landing;
        // It tells this project from another that is served on the same port later.
        let id = trust::digest(&env.state.to_string_lossy());
        let has_policy = workspace.session(|session| Ok(session.settings().policy.is_some()))?;
        let about = json!({
            "project": views::project(workspace), "id": &id[..16], "agent": workspace.agent(),
            "has_policy": has_policy, "version": version,
        });
        Ok(about.to_string())
    })
    .await
}

async fn landing(State(shared): State<Arc<Shared>>) -> axum::Json<Value> {
    let mut view = shared.lander.view();
    wording::word_json(&mut view, Reader::Shell);
    axum::Json(view)
}

async fn view(
    State(shared): State<Arc<Shared>>,
    Path(name): Path<String>,
    Query(given): Query<Parameters>,
) -> Response {
    answer(shared, given.at, move |workspace, _| {
        views::view(&Service::new(workspace, Door::Page), &name, &given.q)
    })
    .await
}

async fn diff(
    State(shared): State<Arc<Shared>>,
    Path((id, commit)): Path<(Id, String)>,
) -> Response {
    answer(shared, None, move |workspace, _| {
        Ok(json!({"diff": workspace.change(id, &commit)?}).to_string())
    })
    .await
}

fn parsed<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|cause| {
        Error::new(
            Code::Usage,
            format!("The request is not understood: {cause}."),
            "Reload the page.",
        )
    })
}

/// As `--json` has it.
fn success(workspace: &Workspace, mut answer: Value) -> String {
    if answer.get("status").is_none() {
        answer["status"] = "ok".into();
    }
    answer["warnings"] = json!(workspace.take_warnings());
    wording::word_json(&mut answer, Reader::Shell);
    answer.to_string()
}

async fn act(State(shared): State<Arc<Shared>>, body: Bytes) -> Response {
    let lander = shared.lander.clone();
    answer(shared, None, move |workspace, _| {
        let request: actions::Request = parsed(&body)?;
        let acted = request.carry_out(&Service::new(workspace, Door::Page), &lander)?;
        if let Some(decided) = acted.run {
            let env = Environment::of(workspace)?;
            // How the run ends is saved with it, and the inbox shows that.
            tokio::task::spawn_blocking(move || decided.go_on(&env).map(drop));
        }
        Ok(success(workspace, acted.answer))
    })
    .await
}

async fn operate(
    State(shared): State<Arc<Shared>>,
    Path(name): Path<String>,
    body: Bytes,
) -> Response {
    answer(shared, None, move |workspace, _| {
        let output = Service::new(workspace, Door::Page).call_by_name(&name, parsed(&body)?)?;
        Ok(success(workspace, output))
    })
    .await
}

impl Server {
    pub fn bind(workspace: &Workspace, port: Option<u16>) -> Result<Self> {
        workspace.version()?;
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = port
            .map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind)
            .map_err(|cause| {
                let message = format!(
                    "Port {} cannot be used: {cause}",
                    port.unwrap_or(USUAL_PORT)
                );
                Error::new(
                    Code::Busy,
                    message,
                    "Give another with --port, or 0 for any.",
                )
            })?;
        let mut random = [0; 16];
        getrandom::fill(&mut random)
            .map_err(|cause| Error::io(FilePath::new("the system's randomness"), cause))?;
        let token = format!("{:032x}", u128::from_le_bytes(random));
        Ok(Self {
            listener,
            shared: Arc::new(Shared {
                env: Environment::of(workspace)?,
                token,
                lander: Lander::default(),
            }),
        })
    }

    /// The token is in the fragment, which a browser sends to no one.
    pub fn url(&self, at: Option<&str>) -> String {
        let port = self
            .listener
            .local_addr()
            .map_or(0, |address| address.port());
        let at = at
            .map(|typed| format!("&at={}", utf8_percent_encode(typed, NON_ALPHANUMERIC)))
            .unwrap_or_default();
        let page = if at.is_empty() { "home" } else { "board" };
        format!(
            "http://127.0.0.1:{port}/#/{page}?token={}{at}",
            self.shared.token
        )
    }

    /// Until Ctrl-C, which also stops the runs that the page has let go on.
    pub fn serve(self) -> Result<()> {
        let file = |kind: &'static str, text: String| {
            get(async move || ([(header::CONTENT_TYPE, kind)], text))
        };
        let mut routes =
            Router::new().route("/", file("text/html; charset=utf-8", assets::page("live")));
        for (name, kind, text) in assets::FILES {
            routes = routes.route(&format!("/{name}"), file(kind, text.to_owned()));
        }
        let routes = routes
            .route("/api/landing", get(landing))
            .route("/api/about", get(about))
            .route("/api/{view}", get(view))
            .route("/api/diff/{id}/{commit}", get(diff))
            .route("/api/actions", post(act))
            .route("/api/operations/{name}", post(operate))
            .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
            .layer(middleware::from_fn_with_state(self.shared.clone(), guard))
            .with_state(self.shared);
        engine::catch_signals();
        let serve = async {
            self.listener.set_nonblocking(true)?;
            tokio::spawn(
                axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes)
                    .into_future(),
            );
            while engine::ensure_not_stopped().is_ok() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            Ok(())
        };
        // Dropping the runtime waits for the requests and runs that are under way.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        runtime
            .and_then(|runtime| runtime.block_on(serve))
            .at(FilePath::new("the server"))
    }
}
