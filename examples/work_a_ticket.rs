//! Takes one ticket from creation to done, in the repository given: `cargo run --example work_a_ticket -- DIR`.

use runnrr::{Code, NewTicket, Workspace};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let directory = std::env::args()
        .nth(1)
        .ok_or("name a scratch git repository")?;
    let workspace = Workspace::open(directory, Some("example"))?;
    workspace.create(
        &NewTicket::new("Rate-limit the login route").criterion("The sixth attempt gets a 429"),
    )?;

    let ticket = workspace.claim_next()?;
    println!("{}", workspace.context(&ticket.id, 2000)?);
    workspace.log(&ticket.id, "The bucket is in.")?;

    if let Err(refusal) = workspace.done(&ticket.id)
        && refusal.code == Code::IncompleteCriteria
    {
        println!("Refused: {refusal} {}", refusal.hint);
    }
    workspace.check(&ticket.id, &[1])?;
    println!("{} is {}", ticket.id, workspace.done(&ticket.id)?.status);
    Ok(())
}
