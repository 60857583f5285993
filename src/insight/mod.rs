//! What a supervisor wants to know, worked out from tickets and their history. Pure.

pub mod changes;
pub mod flow;
pub mod graph;
