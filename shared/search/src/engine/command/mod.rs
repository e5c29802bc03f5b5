//! The protocol of an optimizer in another program: lines of JSON over its standard input and output.

mod process;

use serde_json::json;
use swarmsift_types::Command;

use self::process::ChildProcess;
pub use self::process::command_cpu_time;
use super::optimizer::external_seed;
use crate::SearchError;
use crate::settings::Schedule;
use crate::toolkit::code::DynOptimizer;
use crate::toolkit::*;

/// A batch, as the program writes it.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Proposal {
    /// The selected features of each candidate.
    Subsets(Vec<Vec<usize>>),
    Positions(Vec<Vec<f64>>),
}

/// An optimizer that another program implements.
pub struct CommandOptimizer {
    program: ChildProcess,
    has_proposed: bool,
    /// The next line for the program. It is sent only if the budget allows another batch.
    reply: String,
}

impl CommandOptimizer {
    pub fn start(
        command: &Command,
        setup: &Setup,
        schedule: &Schedule,
        random: &mut Random,
    ) -> Result<Self, SearchError> {
        let problem = json!({
            "features": setup.features,
            "max_features": setup.cap.unwrap_or(setup.features),
            "evaluations": schedule.evaluations,
            "iterations": schedule.iterations,
            "population": schedule.population,
            "seed": external_seed(random),
            "parameters": setup.parameters.0,
        });
        Ok(Self {
            program: ChildProcess::start(command)?,
            has_proposed: false,
            reply: problem.to_string(),
        })
    }
}

impl DynOptimizer for CommandOptimizer {
    fn ask(&mut self, swarm: &Swarm, _: &mut Random) -> Result<Vec<Candidate>, SearchError> {
        let proposed = self
            .program
            .exchange(std::mem::take(&mut self.reply))
            .and_then(|line| match line {
                Some(line) => parse_batch(&line, swarm.features),
                None if self.has_proposed => Ok(Vec::new()),
                None => Err("ended without proposing anything".to_owned()),
            });
        self.has_proposed = true;
        proposed.map_err(|reason| self.program.failure(&reason))
    }

    fn tell(&mut self, _: &mut Swarm, batch: Vec<Individual>, _: &mut Random) -> Next {
        let reply = json!({
            "fitness": batch.iter().map(Individual::fitness).collect::<Vec<_>>(),
            "error": batch.iter().map(|scored| scored.score.error).collect::<Vec<_>>(),
            "subsets": batch.iter().map(|scored| scored.mask.selected().collect()).collect::<Vec<Vec<_>>>(),
        });
        self.reply = reply.to_string();
        Next::Iteration
    }

    fn save(&self) -> Option<Vec<u8>> {
        None
    }
}

/// Reads the candidates in one line. An error says what the program did wrong.
fn parse_batch(line: &[u8], features: usize) -> Result<Vec<Candidate>, String> {
    let proposal = serde_json::from_slice(line).map_err(|error| {
        let start: String = String::from_utf8_lossy(line).trim().chars().take(80).collect();
        format!(
            "wrote {start:?}, which is not {{\"subsets\": [[...], ...]}} or {{\"positions\": [[...], ...]}} ({error}); \
             anything else belongs on standard error"
        )
    })?;
    let candidates = match proposal {
        Proposal::Subsets(subsets) => {
            if let Some(feature) = subsets.iter().flatten().find(|&&feature| feature >= features) {
                return Err(format!(
                    "selected feature {feature}, but they are numbered 0 to {}",
                    features - 1
                ));
            }
            Candidate::masks(subsets.into_iter().map(|subset| Mask::from_selected(features, subset)))
        }
        Proposal::Positions(positions) => {
            if let Some(position) = positions.iter().find(|position| position.len() != features) {
                return Err(format!(
                    "gave a position of {} numbers for {features} features",
                    position.len()
                ));
            }
            Candidate::each(positions)
        }
    };
    if candidates.is_empty() {
        Err("proposed an empty batch; to finish early, exit".to_owned())
    } else {
        Ok(candidates)
    }
}
