//! Compares candidates by their held-out Brier scores or squared errors, row by row.

use swarmsift_data::Task;
use swarmsift_models::argmax;
use swarmsift_types::ModelChoice;

use crate::subsets::Method;
use crate::validation::Trial;

/// A subset with near-copies must do this many times as well as those without.
const NEAR_COPY_HANDICAP: f64 = 1.5;
/// The same for a full panel in a regression. Its kernel gives noise little weight, so padding would cost it nothing.
const FULL_PANEL_HANDICAP: f64 = 1.05;
/// A standard error counts as at least this share of the best loss, so that a steady but tiny lead decides nothing.
const MIN_RELATIVE_ERROR: f64 = 0.01;
/// A trial that is this many standard errors behind is not run on further folds.
const HOPELESS: f64 = 3.0;
/// Fewer held-out rows than this give too rough a standard error to end a trial.
const MIN_RACING_ROWS: usize = 100;

/// Racing: drops the trials that are far behind.
pub(crate) fn drop_hopeless(trials: &mut Vec<Trial>, balanced: bool) {
    if trials.len() > 1 && trials[0].held_out.labels.len() >= MIN_RACING_ROWS {
        let mut lags = lags(trials, balanced).into_iter();
        trials.retain(|_| lags.next().is_some_and(|lag| lag <= HOPELESS));
    }
}

/// Why a trial was taken.
#[derive(Clone, Copy)]
pub(crate) enum Reason {
    AskedFor,
    OnlyCandidate,
    TooManyFeatures,
    TooFewRows,
    Best,
    NotClearlyWorse,
}

/// The most preferred trial that is no more than `margin` standard errors behind the best.
pub(crate) fn choose(mut trials: Vec<Trial>, margin: f64, balanced: bool) -> (Trial, Reason) {
    let lags = lags(&trials, balanced);
    let close = (0..trials.len()).filter(|&trial| lags[trial] <= margin);
    let preference = |&trial: &usize| (!trials[trial].is_preferred, trials[trial].summed_sizes);
    let taken = close.min_by_key(preference).unwrap_or(0);
    let name = trials[taken].candidate.name();
    let reason = if trials[taken].held_out.labels.is_empty() {
        Reason::TooFewRows
    } else if (trials.iter().zip(lags)).any(|(trial, lag)| lag == 0.0 && trial.candidate.name() == name) {
        Reason::Best
    } else {
        Reason::NotClearlyWorse
    };
    (trials.swap_remove(taken), reason)
}

/// How many standard errors each trial's loss is above the lowest.
fn lags(trials: &[Trial], balanced: bool) -> Vec<f64> {
    let losses_of = |trial: &Trial| {
        let handicap = match trial.candidate.method {
            Method::Contrasts => NEAR_COPY_HANDICAP,
            Method::SiftToCap if !trial.held_out.response.is_empty() => FULL_PANEL_HANDICAP,
            _ => 1.0,
        };
        Vec::from_iter(trial.held_out.losses(balanced).iter().map(|loss| loss * handicap))
    };
    let losses: Vec<Vec<f64>> = trials.iter().map(losses_of).collect();
    let best = &losses[argmax(losses.iter().map(|losses| -losses.iter().sum::<f64>()))];
    let least_error = MIN_RELATIVE_ERROR * best.iter().sum::<f64>();
    let lag = |own: &Vec<f64>| {
        let gaps = || own.iter().zip(best).map(|(own, best)| own - best);
        let error = gaps().map(|gap| gap * gap).sum::<f64>().sqrt().max(least_error);
        if error > 0.0 { gaps().sum::<f64>() / error } else { 0.0 }
    };
    losses.iter().map(lag).collect()
}

/// A plain sentence on the model, and one more if its features include near-copies.
pub(crate) fn explain(winner: &Trial, reason: Reason, task: Task) -> String {
    let model = match winner.candidate.name() {
        ModelChoice::Knn => "The nearest-neighbour model",
        ModelChoice::Additive => "The additive model",
        ModelChoice::KernelRidge => "Kernel ridge",
        ModelChoice::Linear | ModelChoice::Auto => "The linear model",
    };
    let why = match reason {
        Reason::AskedFor => "was asked for",
        Reason::OnlyCandidate => "was taken, since there are more features than rows",
        Reason::TooManyFeatures => "was taken, since there are too many features for the additive model",
        Reason::TooFewRows => "was taken, since there are too few rows to compare models",
        Reason::Best => "was taken, since it predicted held-out rows best",
        Reason::NotClearlyWorse => "was taken, since no other model predicted held-out rows clearly better",
    };
    let copies = match (winner.candidate.method, task) {
        (Method::Contrasts, Task::Regression) => {
            " Some of its features may be near-copies: their differences predict the target."
        }
        (Method::Contrasts, _) => " Some of its features may be near-copies: their differences tell the classes apart.",
        _ => "",
    };
    format!("{model} {why}.{copies}")
}
