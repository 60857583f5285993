//! Requests to a forge: limits, retries, redirects and pages.

use std::cell::Cell;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::address::Address;
use super::token::{TOKEN_VARIABLE, Token};
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::markdown::text;
use crate::format::{Span, Time};
use crate::http::{Request, Response};

const TIMEOUT: Duration = Duration::from_secs(60);
/// A page of Gitea's can hold 50 bodies of a megabyte.
const MOST_BYTES: u64 = 128 << 20;
const TRIES: u32 = 4;
/// A limit that lasts longer ends the command.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MOST_PAGES: usize = 10_000;
const MOST_REDIRECTS: usize = 5;
const WRITE_PAUSE: Duration = Duration::from_secs(1);
/// The detail of an error that holds the forge's HTTP status.
const STATUS: &str = "http_status";

pub type Progress<'a> = &'a dyn Fn(&str);

pub struct Client<'a> {
    pub address: Address,
    pub token: Option<Token>,
    pub progress: Progress<'a>,
    pub requests: Cell<usize>,
    last_write: Cell<Option<Instant>>,
}

pub fn status_of(error: &Error) -> Option<u64> {
    error.details.get(STATUS)?.as_u64()
}

/// How long to wait, if the response says that a limit was met.
fn limit_in(response: &Response, attempt: u32) -> Option<Duration> {
    let is_spent = response.header("x-ratelimit-remaining") == Some("0");
    let says_so = is_spent
        || response.asked_wait().is_some()
        || response.body.to_lowercase().contains("rate limit");
    if response.status != 429 && !(response.status == 403 && says_so) {
        return None;
    }
    let now = response
        .date("date")
        .unwrap_or_else(jiff::Timestamp::now)
        .as_second();
    let reset = response
        .header("x-ratelimit-reset")
        .and_then(|at| at.parse::<i64>().ok())
        .filter(|_| is_spent);
    let until_reset =
        reset.map(|at| Duration::from_secs(at.saturating_sub(now).clamp(1, 86_400).unsigned_abs()));
    Some(
        response
            .asked_wait()
            .or(until_reset)
            .unwrap_or(Duration::from_secs(60 << attempt)),
    )
}

fn next_link(response: &Response) -> Option<&str> {
    let mut links = response.header("link")?.split('<');
    let next = links.find(|link| link.contains("rel=\"next\""))?;
    Some(next.split_once('>')?.0)
}

impl<'a> Client<'a> {
    pub fn new(address: Address, progress: Progress<'a>) -> Self {
        Self {
            token: Token::find(&address),
            address,
            progress,
            requests: Cell::new(0),
            last_write: Cell::new(None),
        }
    }

    fn without_token(&self, said: &str) -> String {
        match &self.token {
            Some(token) => said.replace(&token.secret, "[token]"),
            None => said.to_owned(),
        }
    }

    fn unreachable(&self, why: impl std::fmt::Display) -> Error {
        let message = self.without_token(&format!("Could not reach {}: {why}", self.address.host));
        Error::new(Code::RemoteUnreachable, message, LandingHint::SyncForge)
    }

    fn refusal(&self, method: &str, url: &str, response: &Response) -> Error {
        let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
        let mut said = body["message"]
            .as_str()
            .unwrap_or(&response.body)
            .to_owned();
        if let Some(detail) = body["errors"][0]["message"].as_str() {
            said += &format!(": {detail}");
        }
        let said = text::clipped(&text::one_line(&self.without_token(&said)), 200);
        let status = response.status;
        let path = url.strip_prefix(&self.address.api_root()).unwrap_or(url);
        let message = format!(
            "{} answered {status} to {method} {}: {said}",
            self.address.host,
            path.split('?').next().unwrap_or(path)
        );

        let token = match &self.token {
            Some(token) => format!(
                "Check the address, and that the token from {} may read and write there.",
                token.source
            ),
            None => format!("No token was found. Put one in {TOKEN_VARIABLE}."),
        };
        let error = match status {
            401 | 403 => Error::new(Code::Denied, message, token),
            300..=399 | 404 | 410 => Error::new(Code::NotFound, message, token),
            500.. => Error::new(Code::RemoteUnreachable, message, LandingHint::SyncForge),
            _ => Error::new(Code::PushRefused, message, ""),
        };
        error.with(STATUS, status)
    }

    /// The token goes to no other site, whatever a link or a redirect says.
    fn within_site(&self, location: &str) -> Result<String> {
        let root = self.address.api_root();
        let origin = Vec::from_iter(root.splitn(4, '/').take(3)).join("/");
        match location.strip_prefix(&origin).unwrap_or(location) {
            path if path.starts_with('/') && !path.starts_with("//") => {
                Ok(format!("{origin}{path}"))
            }
            _ => {
                let message = format!(
                    "{} points to another site: {}",
                    self.address.host,
                    text::clipped(location, 200)
                );
                Err(Error::new(
                    Code::Denied,
                    self.without_token(&message),
                    LandingHint::AddForge,
                ))
            }
        }
    }

    fn pace_write(&self) {
        if let Some(last) = self
            .last_write
            .get()
            .filter(|_| (self.address.dialect().paces_writes)(&self.address.host))
        {
            std::thread::sleep(WRITE_PAUSE.saturating_sub(last.elapsed()));
        }
        self.last_write.set(Some(Instant::now()));
    }

    fn request(&self, method: &str, url: &str, body: Option<&Value>) -> Request {
        let mut headers = Vec::from_iter(
            self.address
                .dialect()
                .headers
                .iter()
                .map(|(name, value)| (*name, (*value).to_owned())),
        );
        headers.push(("user-agent", "git-runnrr".to_owned()));
        headers.extend(body.map(|_| ("content-type", "application/json".to_owned())));
        headers.extend(
            self.token
                .as_ref()
                .map(|token| ("authorization", format!("Bearer {}", token.secret))),
        );
        Request {
            method: method.to_owned(),
            url: url.to_owned(),
            headers,
            body: body.map(Value::to_string),
            timeout: TIMEOUT,
            most_bytes: MOST_BYTES,
            follows_redirects: false,
        }
    }

    /// A POST that may have taken effect is never sent again.
    fn exchange(&self, method: &str, url: &str, body: Option<&Value>) -> Result<Response> {
        let mut attempt = 0;
        loop {
            if method != "GET" {
                self.pace_write();
            }
            self.requests.set(self.requests.get() + 1);
            let outcome = self.request(method, url, body).exchange();
            let is_last = attempt + 1 == TRIES;

            let wait = match outcome
                .as_ref()
                .ok()
                .and_then(|response| limit_in(response, attempt))
            {
                Some(wait) if is_last || wait > LONGEST_WAIT => {
                    let until = Time::now()
                        .plus(Span::seconds(wait.as_secs().min(86_400) as i64))
                        .whole();
                    let message = format!("{} limits requests until {until}.", self.address.host);
                    return Err(Error::new(Code::Busy, message, LandingHint::SyncForge));
                }
                Some(wait) => wait,
                None if is_last
                    || method == "POST"
                    || outcome.as_ref().is_ok_and(|response| response.status < 500) =>
                {
                    return outcome.map_err(|cause| self.unreachable(cause));
                }
                None => Duration::from_millis(250 << attempt),
            };
            (self.progress)(&format!(
                "{} did not take the request. Trying again in {:.1} s.",
                self.address.host,
                wait.as_secs_f64()
            ));
            std::thread::sleep(wait);
            attempt += 1;
        }
    }

    /// An empty reply is null.
    fn json_of(&self, method: &str, url: &str, response: &Response) -> Result<Value> {
        if !(200..300).contains(&response.status) {
            return Err(self.refusal(method, url, response));
        }
        if response.body.trim().is_empty() {
            return Ok(Value::Null);
        }
        serde_json::from_str(&response.body)
            .map_err(|cause| self.unreachable(format!("its answer is not JSON: {cause}")))
    }

    /// `path` is under the API's root. A redirect is an error.
    pub fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value> {
        let url = format!("{}{path}", self.address.api_root());
        self.json_of(method, &url, &self.exchange(method, &url, body)?)
    }

    /// Follows redirects, and also gives the forge's clock.
    pub fn locate(&self, path: &str) -> Result<(Value, Time)> {
        let mut url = format!("{}{path}", self.address.api_root());
        for _ in 0..MOST_REDIRECTS {
            let response = self.exchange("GET", &url, None)?;
            match response
                .header("location")
                .filter(|_| (300..400).contains(&response.status))
            {
                Some(location) => url = self.within_site(location)?,
                None => {
                    let now = response
                        .date("date")
                        .map_or_else(Time::now, |date| Time::from_seconds(date.as_second()));
                    return Ok((self.json_of("GET", &url, &response)?, now));
                }
            }
        }
        Err(self.unreachable("it redirects without end"))
    }

    /// Every item of every page.
    pub fn list(&self, path: &str) -> Result<Vec<Value>> {
        let dialect = self.address.dialect();
        let (parameter, size) = dialect.page_size;
        let joint = if path.contains('?') { '&' } else { '?' };
        let first = format!("{}{path}{joint}{parameter}={size}", self.address.api_root());

        let mut url = first.clone();
        let mut items = Vec::new();
        for page in 1..=MOST_PAGES {
            let response = self.exchange("GET", &url, None)?;
            let found = match self.json_of("GET", &url, &response)? {
                Value::Array(found) => found,
                Value::Null => Vec::new(),
                _ => return Err(self.unreachable("its answer is not a list")),
            };
            let count = found.len();
            items.extend(found);
            // A server may be set to smaller pages than were asked for.
            let total = response
                .header("x-total-count")
                .and_then(|total| total.parse::<usize>().ok());
            let has_more = count > 0 && total.map_or(count == size, |total| items.len() < total);

            url = match next_link(&response) {
                Some(link) if dialect.links_pages => self.within_site(link)?,
                _ if !dialect.links_pages && has_more => format!("{first}&page={}", page + 1),
                _ => return Ok(items),
            };
            (self.progress)(&format!(
                "Read {} from the forge.",
                text::counted(items.len(), "item")
            ));
        }
        Err(self.unreachable(format!("a list has over {MOST_PAGES} pages")))
    }
}
