use super::ids;
use crate::sandbox::Repo;

#[test]
fn a_ticket_inherits_the_priority_of_what_it_blocks() {
    let repo = Repo::new();
    repo.run("create Urgent --priority high").ok();
    repo.run("create Groundwork --priority low").ok();
    repo.run("create Middle --priority low --blocked-by 2").ok();
    repo.run("create Outage --priority critical --blocked-by 3")
        .ok();

    assert_eq!(repo.json("next")["ticket"]["id"], "TICKET-002");
    assert_eq!(
        ids(&repo.json("list --ready")["tickets"]),
        ["TICKET-002", "TICKET-001"]
    );
    let explained = repo.run("next --explain").ok();
    assert!(
        explained.contains("inherited from TICKET-004, which waits for it"),
        "{explained}"
    );
    assert!(
        explained.contains("TICKET-003 has to wait: TICKET-002 is not done."),
        "{explained}"
    );

    repo.run("cancel 4 'It passed'").ok();
    assert_eq!(repo.json("next")["ticket"]["id"], "TICKET-001");
}

#[test]
fn every_view_agrees_on_what_is_ready() {
    const COUNT: usize = 14;
    for seed in 0..6 {
        let repo = Repo::new();
        let mut random = fastrand::Rng::with_seed(seed);
        let mut todo = Vec::new();
        for number in 1..=COUNT {
            let status = ["todo", "todo", "todo", "done", "backlog", "blocked"][random.usize(..6)];
            // Cycles and missing tickets included, which only an import or a merge lets in.
            let blockers: Vec<_> = (0..random.usize(..3))
                .map(|_| format!("TICKET-{:03}", random.usize(1..=COUNT + 1)))
                .collect();
            let priority = ["high", "medium", "low"][random.usize(..3)];
            let text = format!(
                "---\ntitle: T\npriority: {priority}\nblocked_by: [{}]\n---\n",
                blockers.join(", ")
            );
            repo.write(
                &format!("../source/tickets/{status}/TICKET-{number:03}.md"),
                text,
            );
            if status == "todo" {
                todo.push(format!("TICKET-{number:03}"));
            }
        }
        repo.run("import runnrr ../source").ok();

        let listed = repo.json("list --ready");
        let status = repo.json("status");
        let next = repo.json("next --explain");
        let ready = ids(&listed["tickets"]);
        assert_eq!(status["ready"], ready.len());
        assert_eq!(
            [next["ticket"]["id"].as_str(), status["next"].as_str()],
            [ready.first().copied(); 2]
        );
        let causes = if ready.is_empty() {
            &next["why"]
        } else {
            &next["explanation"]["not_ready"]
        };
        for id in &todo {
            let is_ready = ready.contains(&id.as_str());
            assert_eq!(
                repo.json(&format!("actions {id}"))["available"][0]["available"],
                is_ready,
                "seed {seed}: {id}"
            );
            assert_eq!(
                causes.to_string().contains(&format!("{id} has to wait")),
                !is_ready,
                "seed {seed}: {id}"
            );
        }
    }
}
