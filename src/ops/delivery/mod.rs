//! The way from `done` to the target: the policy, reviewing and landing.

mod code_diff;
mod decide;
mod land;
mod proposal;
mod protect;
pub mod recording;
pub(super) mod review;
mod review_screen;

pub use code_diff::{CodeDiff, DiffCode, fetched};
pub use decide::{Decide, DecidedRequest};
pub use protect::{Protect, Protection};
pub use review::{Review, Reviewed};
pub use review_screen::ReviewScreen;
