//! `land`. It runs commands, so the engine does it.

use crate::error::{LandingHint, Result};
use crate::ops::landing::{Land, Landing};
use crate::ops::operation::{Access, Caller, Operation};

impl Operation for Land {
    const NAME: &str = "land";
    const ACCESS: Access = Access::Machine;
    type Output = Landing;

    fn run(self, caller: &Caller) -> Result<Landing> {
        caller
            .required_runner("land")?
            .land(&self)?
            .verdict(LandingHint::FollowEachLine)
    }
}
