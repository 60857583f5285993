//! An HTTP request that Ctrl-C can abandon.

use super::signals::unless_stopped;
use crate::error::Result;
use crate::http::{Request, Response};

pub enum Exchange {
    Answered(Response),
    Failed(ureq::Error),
}

/// It is an error only if the run was stopped.
pub fn send(request: Request) -> Result<Exchange> {
    unless_stopped(move || match request.exchange() {
        Ok(response) => Exchange::Answered(response),
        Err(cause) => Exchange::Failed(cause),
    })
}
