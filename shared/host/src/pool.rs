//! The Python code that a process offers, and the hosts that run it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use swarmsift_data::Samples;
use swarmsift_study::job::{Job, JobOutcome};
use swarmsift_study::spec::{PythonSource, SpecOrigin};
use swarmsift_study::{Capabilities, PythonNeed};
use swarmsift_types::{PythonCode, Settings};

use crate::process::{HostError, HostProcess};
use crate::protocol::{Bundle, Reply, Request};

/// The Python code that this process found itself, and the hosts that run it.
///
/// A job only picks code by its identity, so nothing that another machine sends is ever imported. Hosts start when they
/// are needed, so there is at most one for each thread that does jobs. They end when the pool is dropped.
#[derive(Default)]
pub struct HostPool {
    /// By identity.
    bundles: BTreeMap<String, Bundle>,
    /// The identity of what a reference names in a folder, so that a sweep reads its code once.
    identities: BTreeMap<(PathBuf, String), String>,
    /// The capabilities of the jobs that it takes.
    offered: BTreeSet<String>,
    idle: Mutex<Vec<HostProcess>>,
}

impl HostPool {
    /// Adds code that is already bundled, which a study without a file then names as `reference`.
    pub fn insert(&mut self, reference: String, bundle: Bundle) {
        self.identities
            .insert((PathBuf::new(), reference), bundle.identity.clone());
        self.bundles.insert(bundle.identity.clone(), bundle);
    }

    /// Takes jobs with these needs from now on. They are those of a study whose code this pool has identified.
    pub fn offer(&mut self, needs: impl IntoIterator<Item = PythonNeed>) {
        self.offered.extend(needs.into_iter().map(|need| need.capability));
    }

    /// All that it offers.
    pub fn capabilities(&self) -> Capabilities {
        self.offered.iter().collect()
    }

    /// The user's own files that the code was read from.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.bundles.values().flat_map(|bundle| &bundle.files)
    }

    /// Imports the code in one host, to learn now whether that can be done.
    pub fn check(&self, code: &PythonCode) -> Result<(), String> {
        let never = AtomicBool::new(false);
        let loaded = self.with_host(&never, |host| self.load(host, code, &never));
        loaded.map_err(HostError::into_message)
    }

    /// Does a job that has Python code in a host. Setting `interrupt` ends it within half a second, whatever the code is
    /// doing.
    pub fn execute(&self, job: Job, samples: &Samples, interrupt: &AtomicBool) -> JobOutcome {
        let needs = job.python_needs();
        let is_offered = |need: &PythonNeed| {
            self.offered.contains(&need.capability) && self.bundles.contains_key(&need.code.identity)
        };
        let request = match (needs.iter().all(is_offered), job) {
            (true, Job::Advance { mut spec, saved, slice }) => {
                make_folders_absolute(&mut spec.settings);
                Request::Advance {
                    spec: serde_json::to_vec(&spec).expect("a spec serialises"),
                    saved: saved.as_deref().map(<[u8]>::to_vec),
                    slice,
                }
            }
            (true, Job::Judge(judging)) => Request::Judge(serde_json::to_vec(&judging).expect("a judging serialises")),
            _ => return JobOutcome::Failed("this worker does not offer its code".to_owned()),
        };
        let attempt = || {
            self.with_host(interrupt, |host| {
                needs
                    .iter()
                    .try_for_each(|need| self.load(host, &need.code, interrupt))?;
                host.call(&request, Some(samples), interrupt)
            })
        };
        let is_interrupted = || interrupt.load(Ordering::Relaxed);
        let reply = match attempt() {
            // Slurm and systemd signal every process of a worker that they stop. That must not fail a run.
            Err(HostError::Died { was_killed: true, .. }) if !is_interrupted() => attempt(),
            reply => reply,
        };
        match reply {
            Ok(Reply::Advanced(Some((advanced, stats)))) => JobOutcome::Advanced(advanced, stats),
            Ok(Reply::Judged(Some((judgement, stats)))) => JobOutcome::Judged(judgement, stats),
            Ok(_) => JobOutcome::Returned,
            Err(_) if is_interrupted() => JobOutcome::Returned,
            Err(error) => JobOutcome::Failed(error.into_message()),
        }
    }

    fn load(&self, host: &mut HostProcess, code: &PythonCode, interrupt: &AtomicBool) -> Result<(), HostError> {
        if !host.loaded.contains(&code.identity) {
            host.call(&Request::Load(self.bundles[&code.identity].clone()), None, interrupt)?;
            host.loaded.insert(code.identity.clone());
        }
        Ok(())
    }

    /// Lends an idle host to `work`, or else a new one.
    fn with_host<T>(
        &self,
        interrupt: &AtomicBool,
        work: impl FnOnce(&mut HostProcess) -> Result<T, HostError>,
    ) -> Result<T, HostError> {
        let idle = {
            let mut idle = self.idle();
            idle.retain_mut(HostProcess::is_alive);
            idle.pop()
        };
        let mut host = idle.map_or_else(|| HostProcess::start(interrupt), Ok)?;
        let outcome = work(&mut host);
        self.idle().push(host);
        outcome
    }

    /// Ends the idle hosts, and waits for them.
    pub fn shut_down(&self) {
        let mut hosts = std::mem::take(&mut *self.idle());
        // All are told before any is waited for, so that they exit at the same time.
        for host in &mut hosts {
            host.close();
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<HostProcess>> {
        self.idle.lock().expect("nothing panics under this lock")
    }

    fn find(&self, reference: &str, folder: &Path) -> Result<Bundle, String> {
        let never = AtomicBool::new(false);
        let request = Request::Identify {
            reference: reference.to_owned(),
            folder: path::absolute(Path::new(".").join(folder)).map_err(|error| error.to_string())?,
        };
        match self.with_host(&never, |host| host.call(&request, None, &never)) {
            Ok(Reply::Identified(bundle)) => Ok(bundle),
            Ok(_) => unreachable!("a host answers what it is asked"),
            Err(error) => Err(error.into_message()),
        }
    }
}

/// A host's working folder is that of the code which it last ran.
fn make_folders_absolute(settings: &mut Settings) {
    if let Some(command) = &mut settings.command
        && let Ok(folder) = path::absolute(Path::new(".").join(&command.folder))
    {
        command.folder = folder;
    }
    let members = settings.islands.iter_mut().flat_map(|islands| &mut islands.members);
    members.for_each(make_folders_absolute);
}

impl PythonSource for HostPool {
    fn identify(&mut self, reference: &str, origin: &SpecOrigin) -> Result<PythonCode, String> {
        let key = (origin.folder(), reference.to_owned());
        if !self.identities.contains_key(&key) {
            let bundle = self.find(reference, &key.0)?;
            self.identities.insert(key.clone(), bundle.identity.clone());
            self.bundles.insert(bundle.identity.clone(), bundle);
        }
        let study_file = origin.path().and_then(Path::file_name);
        Ok(PythonCode {
            name: reference.to_owned(),
            identity: self.identities[&key].clone(),
            study_file: study_file.map(|name| name.to_string_lossy().into_owned()),
        })
    }
}

impl Drop for HostPool {
    fn drop(&mut self) {
        self.shut_down();
    }
}

impl fmt::Debug for HostPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.bundles.keys()).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use swarmsift_data::Targets;
    use swarmsift_study::RunSpec;
    use swarmsift_types::Budget;

    use super::*;

    #[test]
    fn code_is_picked_by_its_identity_and_never_by_its_name() {
        let mut pool = HostPool::default();
        let bundle = Bundle {
            files: Vec::new(),
            identity: "offered".to_owned(),
            contents: Vec::new(),
        };
        pool.insert("mine.py:optimize".to_owned(), bundle);
        let mut code = pool.identify("mine.py:optimize", &SpecOrigin::default()).unwrap();
        let capability = code.identity.clone();
        pool.offer([PythonNeed {
            code: code.clone(),
            capability,
        }]);
        code.identity = "another".to_owned();

        let targets = Targets {
            labels: vec![0, 1],
            classes: 2,
            groups: None,
            response: None,
            given_splits: None,
        };
        let samples = Samples::new(vec![[0.0], [1.0]].into(), vec![false], targets).unwrap();
        let spec = RunSpec {
            dataset: samples.digest().0,
            seed: 0,
            validation: Default::default(),
            fitness: Default::default(),
            budget: Budget::Iterations(1),
            keep: Vec::new(),
            settings: Settings {
                python: Some(code),
                ..Settings::new("mine")
            },
            fronts: false,
            pipeline: None,
        };
        let job = Job::Advance {
            spec: Box::new(spec),
            saved: None,
            slice: Duration::ZERO,
        };
        let outcome = pool.execute(job, &samples, &AtomicBool::new(false));
        assert_eq!(
            outcome,
            JobOutcome::Failed("this worker does not offer its code".to_owned())
        );
    }
}
