//! The product, tested as its users meet it: real git and real processes, in sealed temporary repositories.

mod clients;
mod context;
mod doors;
mod forge;
mod importing;
mod landing;
mod release;
mod running;
mod sandbox;
mod sharing;
mod workspace;
