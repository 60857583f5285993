//! Having `ssh-keygen` sign a statement, so that a passphrase, an agent or a hardware key works.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::Context;

use super::Workspace;
use crate::error::{AtPath, Code, Error, LandingHint, Result};
use crate::format::Policy;
use crate::format::signature::{NAMESPACE, Signed, Statement};
use crate::git::Store;

const KEY: &str = "runnrr.signingKey";

impl Workspace {
    pub fn has_signing_key(&self) -> bool {
        self.store.config(KEY).is_some()
    }
}

fn not_signed(message: String) -> Error {
    Error::new(Code::Denied, message, LandingHint::SetSigningKey)
}

pub(super) fn sign(store: &Store, statement: &Statement) -> Result<Signed> {
    if store.config(KEY).is_none() {
        return Err(not_signed("There is no key to sign with.".to_owned()));
    }
    let key = store.git(["config", "--type=path", KEY]).text()?;
    // Git's own setting, by which a password manager stands in for ssh-keygen.
    let program = store
        .config("gpg.ssh.program")
        .unwrap_or_else(|| "ssh-keygen".to_owned());

    let folder = tempfile::tempdir().context("making a folder to sign in")?;
    let file = folder.path().join("statement");
    let line = statement.line();
    fs::write(&file, &line).at(&file)?;
    let output = Command::new(&program)
        .args(["-Y", "sign", "-n", NAMESPACE, "-f", &key])
        .arg(&file)
        .current_dir(store.work_dir().unwrap_or(store.git_dir()))
        .stdin(Stdio::inherit())
        .output()
        .map_err(|cause| not_signed(format!("{program} could not be started: {cause}")))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(not_signed(format!(
            "{program} could not sign with {key}: {}",
            complaint.trim()
        )));
    }

    let armour = file.with_extension("sig");
    let text = line + &fs::read_to_string(&armour).at(&armour)?;
    Signed::parse(text.as_bytes())
        .ok_or_else(|| not_signed(format!("{program} made no SSH signature.")))
}

pub(super) fn ensure_known_signer(signed: &Signed, policy: &Policy) -> Result<()> {
    match signed.signer() {
        Some(signer) if policy.fingerprints().contains(&signer) => Ok(()),
        Some(signer) => Err(not_signed(format!(
            "Your key, {signer}, is not among the policy's people."
        ))),
        None => Err(not_signed(
            "Your key made a signature that cannot be checked here.".to_owned(),
        )),
    }
}
