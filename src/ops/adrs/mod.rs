//! The operations on decision records.

mod accept;
mod amend;
mod check;
mod create;
mod decided;
mod deprecate;
mod list;
mod supersede;
mod update;

pub use accept::AcceptAdr;
pub use amend::AmendAdr;
pub use check::CheckAdrs;
pub use create::CreateAdr;
pub use deprecate::DeprecateAdr;
pub use list::ListAdrs;
pub use supersede::SupersedeAdr;
pub use update::UpdateAdr;
