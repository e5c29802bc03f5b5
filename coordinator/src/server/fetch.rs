//! Sends a study's stored runs to a client.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use swarmsift_data::Digest;
use swarmsift_proto::frames::split;
use swarmsift_proto::pb;
use swarmsift_proto::pb::stored_run::Outcome;
use swarmsift_store::{BySeed, DAMAGED_RUN, Store, StoreError};
use swarmsift_study::{StudyId, judging_cell};

/// Distinguishes this process's cursors from those of an earlier one.
static BOOT_ID: LazyLock<u64> = LazyLock::new(|| getrandom::u64().expect("the system gives random numbers"));

/// Sends a study with its runs and judgements, leaving out finished ones from before the cursor `after`.
/// A fetch that broke off goes on from `resume`.
///
/// Frames go to `send` in batches, since waking the network for each would cost more than reading it. It stops early if
/// `send` returns false, which means that the client has gone.
pub fn send_study(
    state: &Path,
    id: StudyId,
    after: Option<pb::Cursor>,
    resume: Option<pb::FetchPosition>,
    mut send: impl FnMut(Vec<pb::Frame>) -> bool,
) -> Result<(), StoreError> {
    let store = Store::open(state)?;
    let study = store.study(id)?;
    // Taken before any run is read, so that one stored meanwhile may be sent twice but is never missed.
    let cursor = Some(pb::Cursor {
        boot_id: *BOOT_ID,
        serial: store.last_serial()?,
        judgement_serial: store.last_judgement_serial()?,
    });
    // The client knows the runs by the identities that they have outside any account.
    let sent = study.plan.clone().with_user(None);
    let mut header = pb::StoredStudy {
        owner: study.owner,
        cancelled: study.cancelled,
        cursor,
        ..Default::default()
    };
    if after.is_none() && resume.is_none() {
        let targets = study
            .plan
            .datasets
            .iter()
            .map(|dataset| store.targets(dataset.digest))
            .collect::<Result<Vec<_>, _>>()?;
        header.plan = serde_json::to_vec(&sent).expect("a plan serialises");
        header.targets = serde_json::to_vec(&targets).expect("targets serialise");
    }
    let last_sent = after.filter(|after| after.boot_id == *BOOT_ID).unwrap_or_default();
    let mut is_connected = send(split(&header).collect());
    let seeds: HashSet<u64> = study.plan.seeds.iter().copied().collect();
    let judges = Vec::from_iter((0..sent.judges.len()).map(|judge| Some(sent.judge_id(judge))));
    // Each cell has a list of runs, and then a list for each judge.
    let cells = study.plan.cells().zip(sent.cells());
    let lists = cells.flat_map(|cells| [&None].into_iter().chain(&judges).map(move |&judge| (cells, judge)));
    let resume = resume.unwrap_or_default();
    for (list, ((cell, sent_cell), judge)) in (0..).zip(lists).skip(resume.list as usize) {
        let failures = store.failures(judge.map_or(cell, |judge| judging_cell(cell, judge)))?;
        let mut outcomes = Vec::from_iter(
            failures
                .into_iter()
                .map(|(seed, reason)| (seed, Outcome::Failed(reason))),
        );
        let mut next_seed = Some(if list == resume.list { resume.seed } else { 0 });
        while is_connected && let Some(first_seed) = next_seed {
            let page = page(&store, (cell, judge), last_sent, first_seed)?;
            next_seed = page.last().map(|(seed, _)| seed + 1);
            let of_study = outcomes.drain(..).chain(page).filter(|(seed, _)| seeds.contains(seed));
            let runs = of_study.map(|(seed, outcome)| {
                // Failures come first, out of order.
                let is_failure = matches!(outcome, Outcome::Failed(_));
                pb::StoredRun {
                    cell: sent_cell.to_string(),
                    seed,
                    outcome: Some(outcome),
                    judge: judge.map(|judge| judge.to_string()),
                    next: Some(pb::FetchPosition {
                        list,
                        seed: if is_failure { first_seed } else { seed + 1 },
                    }),
                }
            });
            let frames: Vec<pb::Frame> = runs.flat_map(|run| split(&run)).collect();
            is_connected = frames.is_empty() || send(frames);
        }
        if !is_connected {
            break;
        }
    }
    Ok(())
}

/// The next page of a cell's finished runs, or of a judge's judgements of them. One that is damaged counts as failed.
fn page(
    store: &Store,
    (cell, judge): (Digest, Option<Digest>),
    after: pb::Cursor,
    first_seed: u64,
) -> Result<BySeed<Outcome>, StoreError> {
    fn outcomes<T>(page: BySeed<Option<T>>, outcome: impl Fn(T) -> Outcome) -> BySeed<Outcome> {
        let damaged = || Outcome::Failed(DAMAGED_RUN.to_owned());
        let convert = |(seed, stored): (u64, Option<T>)| (seed, stored.map_or_else(damaged, &outcome));
        page.into_iter().map(convert).collect()
    }
    Ok(match judge {
        None => outcomes(store.runs_after(cell, after.serial, first_seed)?, |run| {
            Outcome::Finished(run.into())
        }),
        Some(judge) => outcomes(
            store.judgements_after((cell, judge), after.judgement_serial, first_seed)?,
            Outcome::Judged,
        ),
    })
}
