//! One HTTP request.

use std::io::Read;
use std::time::Duration;

use ureq::http::HeaderMap;

use ureq::tls::{RootCerts, TlsConfig};

pub const USUAL_MOST_BYTES: u64 = 8 << 20;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<String>,
    pub timeout: Duration,
    /// More of a response than this is left unread.
    pub most_bytes: u64,
    /// Not for a request with a key, or one whose address a person approved.
    pub follows_redirects: bool,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Request {
    pub fn exchange(self) -> Result<Response, ureq::Error> {
        // A company's gateway has a certificate that only the system knows.
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .build();
        let agent = ureq::Agent::config_builder()
            .tls_config(tls)
            .http_status_as_error(false)
            .timeout_global(Some(self.timeout))
            .max_redirects(if self.follows_redirects { 10 } else { 0 })
            .build()
            .new_agent();

        let mut request = ureq::http::Request::builder()
            .method(self.method.as_str())
            .uri(self.url);
        for (name, value) in self.headers {
            request = request.header(name, value);
        }
        let response = match self.body {
            Some(body) => agent.run(request.body(body)?)?,
            None => agent.run(request.body(())?)?,
        };

        let (head, body) = response.into_parts();
        let mut bytes = Vec::new();
        body.into_reader()
            .take(self.most_bytes)
            .read_to_end(&mut bytes)?;
        let body = String::from_utf8_lossy(&bytes).into_owned();
        Ok(Response {
            status: head.status.as_u16(),
            headers: head.headers,
            body,
        })
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    /// A header that holds a date.
    pub fn date(&self, name: &str) -> Option<jiff::Timestamp> {
        jiff::fmt::rfc2822::DateTimeParser::new()
            .parse_timestamp(self.header(name)?)
            .ok()
    }

    /// `retry-after-ms`, or else `retry-after` in seconds or as a date.
    pub fn asked_wait(&self) -> Option<Duration> {
        let seconds = |name, unit: f64| {
            Duration::try_from_secs_f64(self.header(name)?.parse::<f64>().ok()? * unit).ok()
        };
        let until = |then: jiff::Timestamp| {
            Duration::try_from(then.duration_since(jiff::Timestamp::now())).unwrap_or_default()
        };
        seconds("retry-after-ms", 0.001)
            .or(seconds("retry-after", 1.0))
            .or(self.date("retry-after").map(until))
    }
}
