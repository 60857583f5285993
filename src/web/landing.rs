//! A landing that the page has asked for. It goes on in the server, and any tab can follow it.

use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde_json::{Value, json};

use crate::error::{Code, Error, Result};
use crate::ops::{Door, Land, Landing};
use crate::run::engine::{Environment, locked};
use crate::service::Service;
use crate::wording::{self, Reader};

#[derive(Default, Serialize)]
struct Progress {
    /// How many landings this server has begun.
    number: usize,
    is_running: bool,
    lines: Vec<String>,
    landing: Option<Landing>,
    refusal: Option<Value>,
}

#[derive(Clone, Default)]
pub struct Lander(Arc<Mutex<Progress>>);

impl Lander {
    pub fn view(&self) -> Value {
        json!(*locked(&self.0))
    }

    /// It changes whenever the view does.
    pub fn stamp(&self) -> String {
        let progress = locked(&self.0);
        format!(
            "+{}:{}:{}",
            progress.number,
            progress.lines.len(),
            progress.is_running
        )
    }

    pub fn begin(&self, env: Environment, request: Land) -> Result<()> {
        let mut progress = locked(&self.0);
        if progress.is_running {
            return Err(Error::new(
                Code::Busy,
                "A landing is under way.",
                "Wait for its end.",
            ));
        }
        *progress = Progress {
            number: progress.number + 1,
            is_running: true,
            ..Progress::default()
        };

        let lander = self.clone();
        tokio::task::spawn_blocking(move || {
            let outcome = lander.land(&env, request);
            let mut progress = locked(&lander.0);
            progress.is_running = false;
            progress.refusal = outcome
                .as_ref()
                .err()
                .map(|error| json!(wording::worded(error, Reader::Shell)));
            progress.landing = outcome.map_or_else(|error| Landing::attached_in(&error), Some);
        });
        Ok(())
    }

    fn land(&self, env: &Environment, request: Land) -> Result<Landing> {
        let listening = |mut env: Environment| {
            let progress = self.0.clone();
            env.listener = Some(Arc::new(move |line| {
                locked(&progress).lines.push(line.to_owned())
            }));
            env
        };
        // The page's door is shut to operations that reach beyond the branch. This one has been
        // given its tickets and nothing else.
        let workspace = env.open_workspace()?;
        let service = Service::new(&workspace, Door::Program).preparing(listening);
        service.call(request)
    }
}
