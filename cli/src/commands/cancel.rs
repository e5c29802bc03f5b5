//! `cancel` and `delete`.

use serde_json::json;
use swarmsift::Client;
use swarmsift::status::{StudyState, StudyStatus};

use crate::Context;
use crate::error::Result;
use crate::settings::{Connection, Owner};
use crate::terminal::output::printable;

#[derive(clap::Args)]
pub struct Args {
    /// The study's name or id
    #[arg(value_name = "NAME|ID")]
    study: String,

    /// Act on a study that someone else submitted; only with the admin's access file
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    connection: Connection,

    #[command(flatten)]
    owner: Owner,
}

pub fn cancel(args: Args, context: &Context) -> Result {
    let (mut client, study, requester) = find(&args, Some(StudyState::Running), context)?;
    client.cancel(study.id, &requester, args.force)?;
    let was_running = study.state == StudyState::Running;
    let (name, id) = (printable(&study.name), study.id);
    let text = match was_running {
        true => {
            format!("Cancelled {name} ({id}). Its finished runs are kept: fetch them, or submit it again to resume.")
        }
        false => format!("{name} ({id}) is not running: it is {}.", study.state),
    };
    context
        .output
        .print(&json!({ "study": id, "cancelled": was_running }), text)
}

pub fn delete(args: Args, context: &Context) -> Result {
    let (mut client, study, requester) = find(&args, None, context)?;
    client.delete(study.id, &requester, args.force)?;
    context.output.print(
        &json!({ "study": study.id, "deleted": true }),
        format!("Deleted {} ({}).", printable(&study.name), study.id),
    )
}

/// The study that the user means, and who the user acts as.
fn find(args: &Args, preferred: Option<StudyState>, context: &Context) -> Result<(Client, StudyStatus, String)> {
    let mut client = Client::new(args.connection.clone().contact(&context.node)?)?;
    let requester = args.owner.clone().name(&context.node)?;
    let study = client.find(&args.study, &requester, preferred)?;
    Ok((client, study, requester))
}
