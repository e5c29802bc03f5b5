use std::path::PathBuf;
use std::str::FromStr;

use bytesize::ByteSize;
use clap::ArgGroup;
use serde::{Deserialize, Serialize};
use serde_json::json;
use swarmsift::node::{AccessRequest, AccountSummary, Administration, AuditEntry, DEFAULT_WORKER, Role};
use swarmsift::status::Limits;

use crate::Context;
use crate::error::Result;
use crate::settings::require_state;
use crate::terminal::output::{note, print, table};

#[derive(clap::Args)]
#[command(
    after_help = "With no action it prints the admin's access file. Each file holds a token: keep it as you would a password.\n\
                  All but --replace work while the coordinator runs.\n\n\
                  Examples:\n  (umask 077; swarmsift access --state state --user ada > ada.json)\n  \
                  swarmsift access --state state --limit ada --max-storage 20GB --max-cores 16\n  \
                  swarmsift access --state state --revoke ada",
    group = ArgGroup::new("action").args(["user", "worker", "monitor", "limit", "revoke", "list", "audit", "replace"]),
    group = ArgGroup::new("limited").args(["user", "limit"]),
    group = ArgGroup::new("limits").args(["max_storage", "max_cores"]).multiple(true).requires("limited")
        .conflicts_with_all(["worker", "monitor", "revoke", "list", "audit", "replace"]),
)]
pub struct Args {
    #[command(flatten)]
    options: Options,

    /// Print this user's file, which shows and changes only their own studies; the account is made if it is new
    #[arg(long, value_name = "NAME", help_heading = "Actions")]
    user: Option<String>,

    /// Print a file that can only compute; without a name, the one in DIR/worker.json
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = DEFAULT_WORKER, help_heading = "Actions")]
    worker: Option<String>,

    /// Print a file that can only read the metrics
    #[arg(long, value_name = "NAME", help_heading = "Actions")]
    monitor: Option<String>,

    /// Change this user's limits
    #[arg(long, value_name = "NAME", requires = "limits", help_heading = "Actions")]
    limit: Option<String>,

    /// Stop this account's file from working, and end its connections; its studies stay
    #[arg(long, value_name = "NAME", help_heading = "Actions")]
    revoke: Option<String>,

    /// List the accounts, with their storage and limits
    #[arg(long, help_heading = "Actions")]
    list: bool,

    /// Show who submitted, fetched, cancelled and deleted what
    #[arg(long, help_heading = "Actions")]
    audit: bool,

    /// Make a new key and token, so that every older access file stops working; stop the coordinator first
    #[arg(long, help_heading = "Actions")]
    replace: bool,

    /// The most that the user may store on the coordinator, such as 20GB, or `none`
    #[arg(long, value_name = "SIZE", help_heading = "Limits, with --user or --limit")]
    max_storage: Option<Limit<ByteSize>>,

    /// The most cores of the shared workers that the user may take, or `none`
    #[arg(long, value_name = "N", help_heading = "Limits, with --user or --limit")]
    max_cores: Option<Limit<usize>>,
}

#[derive(clap::Args, Serialize, Deserialize)]
struct Options {
    /// The coordinator's state folder; credentials are made there if it has none
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,

    /// The address to print [default: the one that the coordinator last had]
    #[arg(long, value_name = "HOST[:PORT]")]
    advertise: Option<String>,

    /// The credentials that the coordinator is started with [default: DIR/credentials.json]
    #[arg(long, value_name = "FILE")]
    credentials: Option<PathBuf>,
}

/// An amount, or `none`.
#[derive(Clone, Copy)]
struct Limit<T>(Option<T>);

impl<T: FromStr> FromStr for Limit<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        (text != "none").then(|| text.parse()).transpose().map(Self)
    }
}

pub fn run(args: Args, context: &Context) -> Result {
    let Options {
        state,
        advertise,
        credentials,
    } = context.node.resolve(args.options)?;
    let state = require_state(state)?;
    let administration = || Administration::open(&state);
    let set_limits = |limits: &mut Limits| {
        limits.max_storage = (args.max_storage).map_or(limits.max_storage, |limit| limit.0.map(|size| size.0));
        limits.max_cores = args.max_cores.map_or(limits.max_cores, |limit| limit.0);
    };

    if let Some(name) = args.revoke {
        administration()?.revoke(&name)?;
        return context.output.print(
            &json!({ "revoked": name }),
            format!("The access file of {name} no longer works."),
        );
    }
    if args.audit {
        let entries = administration()?.audit_log()?;
        let header = ["time", "account", "from", "action", "target", "detail"];
        return context
            .output
            .print(&entries, table(&header, header.len(), entries.iter().map(audit_row)));
    }
    if let Some(user) = &args.limit {
        administration()?.limit(user, set_limits)?;
    }
    if args.list || args.limit.is_some() {
        let mut accounts = administration()?.accounts()?;
        accounts.retain(|account| args.limit.as_ref().is_none_or(|user| *user == account.name));
        let header = [
            "account",
            "role",
            "file",
            "studies",
            "storage",
            "max storage",
            "max cores",
        ];
        return context
            .output
            .print(&accounts, table(&header, 3, accounts.iter().map(account_row)));
    }

    if credentials.is_none() && administration().is_err() {
        note(format_args!(
            "{} has no credentials yet, so new ones are made. No coordinator that runs now will accept this file.",
            state.display()
        ));
    }
    let request = AccessRequest {
        state: state.clone(),
        advertise,
        credentials,
        replace: args.replace,
    };
    let named = [
        (args.user, Role::User),
        (args.worker, Role::Worker),
        (args.monitor, Role::Monitor),
    ];
    let Some((name, role)) = named.into_iter().find_map(|(name, role)| Some((name?, role))) else {
        return print_secret(request.issue()?);
    };
    let file = request.issue_for(&name, role)?;
    if args.max_storage.is_some() || args.max_cores.is_some() {
        administration()?.limit(&name, set_limits)?;
    }
    print_secret(file)
}

/// If standard output is a file, it is first closed to other users, where its file system allows that.
fn print_secret(text: String) -> Result {
    #[cfg(unix)]
    {
        use std::fs::{File, Permissions};
        use std::os::fd::AsFd;
        use std::os::unix::fs::PermissionsExt;

        if let Ok(file) = std::io::stdout().as_fd().try_clone_to_owned().map(File::from)
            && file.metadata().is_ok_and(|found| found.is_file())
        {
            _ = file.set_permissions(Permissions::from_mode(0o600));
        }
    }
    print(text)
}

fn account_row(account: &AccountSummary) -> Vec<String> {
    let size = |bytes| ByteSize(bytes).display().si().to_string();
    let amounts = [
        Some(account.studies.to_string()),
        Some(size(account.storage)),
        account.limits.max_storage.map(size),
        account.limits.max_cores.map(|cores| cores.to_string()),
    ];
    let file = if account.revoked { "revoked" } else { "valid" };
    let mut row = vec![account.name.clone(), account.role.to_string(), file.to_owned()];
    if account.role == Role::User {
        row.extend(amounts.map(|amount| amount.unwrap_or_else(|| "none".to_owned())));
    }
    row
}

fn audit_row(entry: &AuditEntry) -> Vec<String> {
    vec![
        entry.time.clone(),
        entry.account.clone(),
        entry
            .address
            .map_or_else(|| "-".to_owned(), |address| address.to_string()),
        entry.action.to_string(),
        entry.target.clone(),
        entry.detail.clone(),
    ]
}
