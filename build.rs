//! Packs the cl100k and o200k vocabularies into one hash table, which the binary reads without loading anything.

#[path = "src/context/vocabulary.rs"]
mod vocabulary;

use vocabulary::{RANK_BITS, SLOTS, place};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut table = vec![0_u64; SLOTS];
    let encodings = [
        (tiktoken_rs::cl100k_base()?, 100_256),
        (tiktoken_rs::o200k_base()?, 199_998),
    ];
    for (column, (encoding, size)) in (0..).zip(encodings) {
        for rank in 0..size {
            let (slot, fingerprint) = place(&encoding.decode_bytes(&[rank])?, |slot| table[slot]);
            table[slot] |= fingerprint | u64::from(rank + 1) << (column * RANK_BITS);
        }
    }
    let bytes: Vec<u8> = table.into_iter().flat_map(u64::to_le_bytes).collect();
    std::fs::write(
        std::path::Path::new(&std::env::var("OUT_DIR")?).join("vocabulary"),
        bytes,
    )?;
    // Relocating a position-independent program costs every command a millisecond.
    let target = std::env::var("TARGET")?;
    if target.ends_with("-linux-gnu") && target == std::env::var("HOST")? {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=src/context/vocabulary.rs");
    Ok(())
}
