//! What must hold once every clone has synced.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::world::World;
use crate::sharing::answer;

/// Every file below a folder, by its relative path.
fn files(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(folder) {
        let path = entry.unwrap().path().to_owned();
        if path.is_file() {
            let relative = path
                .strip_prefix(folder)
                .unwrap()
                .to_str()
                .unwrap()
                .to_owned();
            files.insert(relative, std::fs::read_to_string(path).unwrap());
        }
    }
    files
}

fn entities_by_id(files: &BTreeMap<String, String>) -> BTreeMap<&str, &str> {
    let mut entities = BTreeMap::new();
    for (path, text) in files {
        if ["tickets/", "adrs/", "epics/"]
            .iter()
            .any(|folder| path.starts_with(folder))
        {
            let id = Path::new(path).file_stem().unwrap().to_str().unwrap();
            let twin = entities.insert(id, text.as_str());
            assert!(twin.is_none(), "{id} has two files");
        }
    }
    entities
}

pub fn converge(world: &mut World) {
    // After one round the last clone has everything, and the second round takes it to the others.
    let count = world.clones.len();
    for clone in (0..count).chain(0..count - 1) {
        world.sync(clone, "origin");
    }

    let branch = world.clones[0].beside("branch");
    let tree = branch.git("-C ../origin.git rev-parse runnrr^{tree}");
    branch
        .sh("git -C ../origin.git archive runnrr | tar -x")
        .ok();
    let published = files(&branch.dir);
    for clone in &world.clones {
        assert_eq!(clone.git("rev-parse runnrr^{tree}"), tree);
        assert_eq!(
            files(&clone.dir.join(".runnrr")),
            published,
            "the folder of {}",
            clone.dir.display()
        );
    }

    let entities = entities_by_id(&published);
    let created: BTreeSet<_> = world.created.iter().map(|mark| mark.id.as_str()).collect();
    assert_eq!(created.len(), world.created.len(), "no id is given twice");
    assert_eq!(BTreeSet::from_iter(entities.keys().copied()), created);

    for mark in world.created.iter().chain(&world.logged) {
        let text = entities[mark.id.as_str()];
        assert_eq!(
            text.matches(&mark.word).count(),
            1,
            "{} in {text}",
            mark.word
        );
    }
    assert!(published.values().all(|text| !text.contains("<<<<<<<")));
    answer(&branch.beside("origin.git"), "verify");
}

/// No state is a dead end: each clone closes every ticket by itself, and all of that merges.
pub fn close_everything(world: &mut World) {
    let count = world.clones.len();
    for clone in 0..count {
        let open = world.must(clone, "list --status open");
        for ticket in open["tickets"].as_array().unwrap() {
            world.must(
                clone,
                &format!("cancel {} Enough", ticket["id"].as_str().unwrap()),
            );
        }
    }
    for clone in (0..count).chain(0..count - 1) {
        world.must(clone, "sync origin");
    }
    for clone in 0..count {
        assert_eq!(world.must(clone, "list --status open")["total"], 0);
    }
    world.must(0, "verify");

    let files = files(&world.clones[0].dir.join(".runnrr"));
    world.oversize = files
        .values()
        .filter(|text| text.contains("\noversize: true\n"))
        .count();
}
