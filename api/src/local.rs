//! Runs a study in this process, by joining the coordinator's engine to one worker's executor.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use rayon::ThreadPool;
use swarmsift_coordinator::engine::{Engine, EngineHandle, Outgoing, Site, StepContext};
use swarmsift_coordinator::scheduler::{Dispatch, Policy};
use swarmsift_data::{Digest, Samples};
use swarmsift_run::SplitCache;
use swarmsift_store::{Store, StoreError, Writer};
use swarmsift_study::status::{StudyState, StudyStatus};
use swarmsift_study::{Capabilities, StudyId};
use swarmsift_worker::Executor;
use tokio::sync::oneshot;

use crate::memory::{MemoryBudget, too_little_memory};
use crate::observer::SharedObserver;
use crate::runtime::Runtime;
use crate::{Error, Event, Observer, Result, Study, thread_pool};

const OWNER: &str = "local";

/// Computes whatever of the study is not yet in the store, and gives the store back.
pub(crate) fn run(
    study: Study,
    mut store: Writer,
    threads: Option<NonZeroUsize>,
    memory: Option<u64>,
    observer: &mut dyn Observer,
) -> Result<(StudyId, Store)> {
    swarmsift_run::self_test()?;
    let (pool, observer) = (thread_pool(threads)?, SharedObserver::new(observer));
    for run in store.discard_damaged(&study.plan)? {
        observer.notify(Event::RunDamaged {
            run: &study.plan.describe(run),
        });
    }
    let (threads, budget) = (
        pool.current_num_threads(),
        MemoryBudget::new(&study.plan, memory, &pool),
    );
    let runtime = Runtime::new()?;
    let digests = study.plan.datasets.iter().map(|dataset| dataset.digest);
    let data = digests.zip(study.data.iter().cloned()).collect();
    let (engine, executor) = runtime.block_on(assemble(store, pool, data, &study, budget))?;

    let python = study.python.clone();
    let status = runtime.block_on(compute(&engine, &executor, study, threads, &observer));
    // The engine's thread holds the folder's lock, so it is stopped whatever has happened.
    let stored = runtime.block_on(engine.stop())?;
    // A thread of the pool may hold it a moment longer, and the process may end before that.
    python.shut_down();
    let StudyStatus {
        id,
        state,
        finished,
        runs,
        ..
    } = status?;
    let store = stored.map_err(Error::NotStored)?;
    if state != StudyState::Finished {
        return Err(Error::Interrupted { finished, runs });
    }
    Ok((id, store.into_reader()))
}

/// Returns when the study has ended, cannot be stored or is cancelled.
async fn compute(
    engine: &EngineHandle,
    executor: &Executor,
    study: Study,
    threads: usize,
    observer: &SharedObserver<'_>,
) -> Result<StudyStatus> {
    let Study { plan, data, .. } = study;
    let start = move |engine: &mut Engine| {
        let targets: Vec<_> = data.iter().map(|samples| samples.targets()).collect();
        let id = engine.start(OWNER.to_owned(), plan, &targets)?;
        Ok::<_, StoreError>(engine.status(Some(id)).studies.remove(0))
    };
    let status = engine.call(start).await??;
    if let Some(needed) = status.memory_needed {
        executor.stop();
        return Err(too_little_memory(needed, executor.memory()));
    }
    let id = status.id;
    observer.notify(Event::Started {
        name: &status.name,
        runs: status.runs,
        to_do: status.runs - status.finished,
        judgements: status.judgements.remaining(),
        threads,
    });
    let (drain_time, memory_needed) = tokio::select! {
        ended = follow(engine, id, observer) => (Duration::ZERO, ended?),
        () = observer.cancelled() => (observer.grace_period(), None),
    };
    executor.drain(drain_time).await;
    let status = engine.call(move |engine| engine.status(Some(id)).studies.remove(0));
    match (status.await?, memory_needed) {
        (_, Some(needed)) => Err(too_little_memory(needed, executor.memory())),
        (status, None) => Ok(status),
    }
}

async fn assemble(
    store: Writer,
    pool: ThreadPool,
    data: HashMap<Digest, Arc<Samples>>,
    study: &Study,
    budget: MemoryBudget,
) -> Result<(EngineHandle, Executor)> {
    let (needs, python) = (study.plan.needs(), study.python.clone());
    let offered = python.capabilities();
    let capabilities = needs.iter().chain([&offered]).flat_map(Capabilities::iter).collect();
    let (info, threads) = (
        swarmsift_worker::worker_info(&pool, budget.jobs, &capabilities),
        pool.current_num_threads(),
    );
    let (pool, splits) = (Arc::new(pool), Arc::new(SplitCache::new(threads)));
    let engine_data = data.clone();
    let context = StepContext {
        pool: pool.clone(),
        splits: splits.clone(),
        load: Arc::new(move |digest| Ok(engine_data[&digest].clone())),
        site: Site::Local,
    };
    let policy = Policy {
        dispatch: Dispatch::Auto,
        lease: Duration::MAX,
        step_threads: threads,
        max_open_bytes: budget.open_runs,
    };
    let engine = Engine::spawn(store, policy, context);

    let (hand_over, executor) = oneshot::channel();
    let listener = engine.clone();
    engine.cast(move |engine| {
        engine.register_worker(info, |worker| {
            let send = move |message| listener.deliver(worker, vec![(message, None)]);
            let executor = Executor::new(
                pool,
                budget.jobs,
                splits,
                python,
                move |digest, _| Ok(data[&digest].clone()),
                send,
            );
            _ = hand_over.send(executor.clone());
            move |messages: Vec<Outgoing>| {
                for (message, _) in messages {
                    executor.handle_message(message);
                }
            }
        });
    });
    Ok((engine, executor.await.map_err(Error::internal)?))
}

/// Returns when the study ends or results cannot be stored. A script must not hang on a full disk.
/// If a judge needs more memory than there is, it returns that much.
async fn follow(engine: &EngineHandle, id: StudyId, observer: &SharedObserver<'_>) -> Result<Option<u64>> {
    loop {
        let status = engine.follow(id).await?;
        let StudyStatus {
            state, memory_needed, ..
        } = status.studies[0];
        if status.problem.is_some() || state != StudyState::Running || memory_needed.is_some() {
            return Ok(memory_needed);
        }
        observer.progress(&status.studies[0], &status);
    }
}
