//! The layout of the token table, shared with `build.rs`.
//!
//! A slot holds a token's fingerprint above its rank plus one in each of two encodings. An empty
//! slot is zero.

pub const SLOTS: usize = 340_000;
pub const RANK_BITS: u32 = 18;
const FINGERPRINT: u64 = u64::MAX << (2 * RANK_BITS);

/// The slot that holds the token, or else the empty one where it belongs, and the token's
/// fingerprint.
pub fn place(token: &[u8], read: impl Fn(usize) -> u64) -> (usize, u64) {
    let mix = |hash: u64, byte: &u8| {
        (hash.rotate_left(29) ^ u64::from(*byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    let hash = token.iter().fold(token.len() as u64, mix);
    let fingerprint = hash & FINGERPRINT;
    let mut slot = ((hash ^ hash >> 32) as u32) as usize % SLOTS;
    while read(slot) != 0 && read(slot) & FINGERPRINT != fingerprint {
        slot = (slot + 1) % SLOTS;
    }
    (slot, fingerprint)
}
