//! One HTTP request.

use std::io::Read;
use std::time::Duration;

use ureq::http::HeaderMap;

use super::signals::unless_stopped;
use crate::error::Result;
use ureq::tls::{RootCerts, TlsConfig};

/// More of a response than this is left unread.
const MOST_BYTES: u64 = 8 << 20;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<String>,
    pub timeout: Duration,
    /// Not for a request with a key, or one whose address a person approved.
    pub follows_redirects: bool,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

pub enum Exchange {
    Answered(Response),
    Failed(ureq::Error),
}

impl Request {
    fn exchange(self) -> Result<Response, ureq::Error> {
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
            .take(MOST_BYTES)
            .read_to_end(&mut bytes)?;
        let body = String::from_utf8_lossy(&bytes).into_owned();
        Ok(Response {
            status: head.status.as_u16(),
            headers: head.headers,
            body,
        })
    }

    /// It is an error only if the run was stopped.
    pub fn send(self) -> Result<Exchange> {
        unless_stopped(move || match self.exchange() {
            Ok(response) => Exchange::Answered(response),
            Err(cause) => Exchange::Failed(cause),
        })
    }
}
