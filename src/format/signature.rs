//! A person's key, and a statement of decisions that it has signed.

use serde::{Deserialize, Serialize};
use serde_json::json;
use ssh_key::{HashAlg, PublicKey, SshSig};

use super::{Decision, Time, digest, layout};

/// A signature for anything else, such as a commit, is none here.
pub const NAMESPACE: &str = "decision@git-runnrr";

/// Of a line such as `ssh-ed25519 AAAA… lead`. `None` if it is no public key.
pub fn fingerprint(key: &str) -> Option<String> {
    let key = PublicKey::from_openssh(key).ok()?;
    Some(key.fingerprint(HashAlg::Sha256).to_string())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub workspace: String,
    pub decisions: Vec<Decision>,
    /// The fingerprints of the keys that its change of the policy adds to `people`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub adds: Vec<String>,
    /// Whether that change leaves no `people`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ends_people: bool,
    /// It makes the same decision at another time another statement.
    pub at: Time,
}

impl Statement {
    /// What is signed.
    pub fn line(&self) -> String {
        format!("{}\n", json!(self))
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        *self
            == Self {
                at: self.at,
                ..other.clone()
            }
    }
}

/// A file of the branch: the statement's line, and then what `ssh-keygen -Y sign` made of it.
#[derive(Clone, Debug)]
pub struct Signed {
    pub statement: Statement,
    line: String,
    pub text: String,
    signature: SshSig,
}

impl Signed {
    /// `None` for anything else, which then signs nothing.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?;
        let (line, armour) = text.split_at(text.find('\n')? + 1);
        Some(Self {
            statement: serde_json::from_str(line).ok()?,
            signature: SshSig::from_pem(armour).ok()?,
            line: line.to_owned(),
            text: text.to_owned(),
        })
    }

    /// Its only place. So a statement that the branch holds cannot be added again.
    pub fn path(&self) -> String {
        let name = digest([&self.line]);
        format!("{}/{}/{}", layout::SIGNATURES, &name[..2], &name[2..])
    }

    /// The fingerprint of the key that made it, if the signature holds.
    pub fn signer(&self) -> Option<String> {
        let key = PublicKey::from(self.signature.public_key().clone());
        key.verify(NAMESPACE, self.line.as_bytes(), &self.signature)
            .ok()?;
        Some(key.fingerprint(HashAlg::Sha256).to_string())
    }
}
