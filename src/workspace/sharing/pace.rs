//! How long a clone holds back, so that many take turns on one remote. Pure: `benches/fleet.rs`
//! simulates with it.
//!
//! Losers try again in the order in which they lost, which is fair, so their pause is short. It is
//! the winner who rests, for most of the time that it has just waited: longer in a larger crowd.

use std::time::Duration;

pub const LONGEST_REST: Duration = Duration::from_secs(60);
/// A slower push has sent much, and says little of the next.
const SLOWEST_PUSH: Duration = Duration::from_secs(3);
/// After this long the remote is overloaded, and pauses grow to spare it.
const OVERLOADED_AFTER: Duration = Duration::from_secs(30);

/// A sync so far.
#[derive(Clone, Copy, Default)]
pub struct Race {
    /// Its rest included.
    pub waited: Duration,
    /// The longest of its pushes.
    pub push: Duration,
    pub losses: u32,
    /// Whether another clone has pushed since this one's last sync.
    pub has_company: bool,
}

impl Race {
    /// `luck` is from 0 to 1.
    pub fn pause_after_loss(self, luck: f64) -> Duration {
        let overdue = self.waited.saturating_sub(OVERLOADED_AFTER);
        (self.push.min(SLOWEST_PUSH).max(overdue) / 4).mul_f64(luck)
    }

    /// Counted from the win, so a clone that has work to do meanwhile never feels it.
    pub fn rest_after_win(self, luck: f64) -> Duration {
        let push = self.push.min(SLOWEST_PUSH);
        let rest = if self.losses > 0 {
            push + self.waited.mul_f64(0.63 + 0.14 * luck)
        } else if self.has_company {
            push + self.waited.mul_f64(0.4 * luck)
        } else if luck < 0.33 {
            // A clone that always wins cannot see those who lose, so now and then it leaves a gap.
            push
        } else {
            Duration::ZERO
        };
        rest.min(LONGEST_REST)
    }
}
