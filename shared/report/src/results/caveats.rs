//! What a reader must know before relying on the results.

use std::collections::HashMap;

use swarmsift_stats::{ALPHA, Test, is_imbalanced, pairs_needed};

use super::Analysis;
use crate::results::grid::ResultGrid;
use crate::results::metrics::Metric;
use crate::results::run_group::RunGroup;
use crate::text::{count, list, printable, whole};

/// The warnings that apply to these results, each as a sentence or two.
pub fn caveats(analysis: &Analysis) -> Vec<String> {
    let results = &analysis.results;
    let all = [
        optimistic(results),
        shuffled(results),
        fixed_test_rows(results),
        repeated_datasets(results),
        unfinished(results),
        failed(results),
        unranked(analysis),
        filtered_after_the_runs(results),
        too_few_seeds(analysis),
        unequal_evaluations(results),
        unfinished_elimination(results),
        mixed_fitness(results),
        imbalanced(results),
        reconstructed(results),
        unjudged(analysis),
        failed_judge(analysis),
    ];
    let all = all
        .into_iter()
        .flatten()
        .chain(imported(results))
        .chain(data_findings(results));
    all.map(|caveat| printable(&caveat)).collect()
}

/// What was found in each dataset when the study was read. The study's splits take no account of it.
fn data_findings(results: &ResultGrid) -> Vec<String> {
    let mut caveats = Vec::new();
    for dataset in 0..results.datasets.len() {
        let name = results.dataset_name(dataset);
        let entries = results.plan.datasets.iter().filter(|entry| entry.name == name);
        caveats.extend(
            entries
                .flat_map(|entry| &entry.findings)
                .map(|finding| format!("{name}: {finding}")),
        );
    }
    caveats
}

fn optimistic(results: &ResultGrid) -> Option<String> {
    let protocol = results.protocol();
    (!protocol.is_held_out()).then(|| {
        format!("Under {protocol} the search saw the rows that score it, so scores on new rows will be worse. Use holdout or nested-cv to estimate that.")
    })
}

fn shuffled(results: &ResultGrid) -> Option<String> {
    let caveat = match results.headline() {
        Metric::Accuracy => "The labels were shuffled for every seed, so an honest balanced accuracy is at chance.",
        _ => "The target was shuffled for every seed, so an honest score is at chance.",
    };
    results.plan.validation.shuffle_labels.then(|| caveat.to_owned())
}

fn fixed_test_rows(results: &ResultGrid) -> Option<String> {
    let fixed = results.datasets.iter().filter(|dataset| dataset.splits.is_fixed);
    let names = list(fixed.map(|dataset| &dataset.entry.name));
    (!names.is_empty()).then(|| {
        format!("In {names} every seed has the same test rows. So intervals and p-values show how the searches vary, and not how another sample would.")
    })
}

fn repeated_datasets(results: &ResultGrid) -> Option<String> {
    let mut first_names = HashMap::new();
    let entries = results.datasets.iter().map(|dataset| dataset.entry);
    let pairs = list(entries.filter_map(|entry| {
        let first = *first_names
            .entry((entry.digest, entry.max_features, &entry.keep))
            .or_insert(&entry.name);
        (*first != entry.name).then(|| format!("{} (as {first})", entry.name))
    }));
    (!pairs.is_empty()).then(|| {
        format!("Some datasets have the same values as another, so tests across datasets count them twice: {pairs}.")
    })
}

fn unfinished(results: &ResultGrid) -> Option<String> {
    let seeds = results.plan.seeds.len();
    let not_run = |index| seeds.saturating_sub(results.runs(index).finished.len() + results.runs(index).failures.len());
    let indices: Vec<_> = results
        .computed_indices()
        .into_iter()
        .filter(|&index| not_run(index) > 0)
        .collect();
    let total: usize = indices.iter().map(|&index| not_run(index)).sum();
    let describe = |&(d, a): &(usize, usize)| {
        format!(
            "{} on {} ({})",
            results.name(a),
            results.dataset_name(d),
            not_run((d, a))
        )
    };
    (total > 0).then(|| {
        let start = if results.study.cancelled { "The study was cancelled. " } else { "" };
        let (planned, indices) = (count(results.planned(), "run"), list(indices.iter().map(describe)));
        format!("{start}Missing {} of {planned}: {indices}. Means cover the finished runs, and pairs the seeds that both finished.", whole(total as f64))
    })
}

fn failed(results: &ResultGrid) -> Option<String> {
    let first = |index| Some((index, results.runs(index).failures.first()?));
    let ((dataset, algorithm), (seed, reason)) = results.indices().into_iter().find_map(first)?;
    let (failed, name, dataset) = (
        count(results.failed(), "run"),
        results.name(algorithm),
        results.dataset_name(dataset),
    );
    Some(format!(
        "{failed} failed, and their pairs are dropped; failures.csv lists them. The first is {name} on {dataset}, seed {seed}: {}",
        excerpt(reason)
    ))
}

/// Shortens a long error message to its start and end, on one line. A script's traceback says most in its last line.
pub fn excerpt(reason: &str) -> String {
    const CHARS_KEPT_AT_EACH_END: usize = 150;
    let line = reason.split_whitespace().collect::<Vec<_>>().join(" ");
    let length = line.chars().count();
    if length <= 2 * CHARS_KEPT_AT_EACH_END {
        return line;
    }
    let start: String = line.chars().take(CHARS_KEPT_AT_EACH_END).collect();
    let end: String = line.chars().skip(length - CHARS_KEPT_AT_EACH_END).collect();
    format!("{start} … {end}")
}

fn unranked(Analysis { results, rankings, .. }: &Analysis) -> Option<String> {
    let ranking = rankings.headline()?;
    let datasets = (0..results.datasets.len()).filter(|d| !ranking.datasets.contains(d));
    let algorithms = (0..results.algorithms.len()).filter(|&a| ranking.position(a).is_none());
    let names = list(
        datasets
            .map(|d| results.dataset_name(d))
            .chain(algorithms.map(|a| results.name(a))),
    );
    let wanted = if results.has_imported() {
        "results"
    } else {
        "finished runs"
    };
    (!names.is_empty()).then(|| format!("For want of {wanted}, the ranking leaves out {names}."))
}

fn unjudged(Analysis { results, judges, .. }: &Analysis) -> Option<String> {
    let describe = |judged: &Analysis| {
        let (judge, missing) = (
            judged.results.judge.as_ref()?,
            results.finished() - judged.results.finished(),
        );
        (missing > 0).then(|| format!("{} ({})", judge.label, count(missing, "run")))
    };
    let judges = list(judges.iter().filter_map(describe));
    (!judges.is_empty()).then(|| format!("Some finished runs have no score from a judge: {judges}."))
}

fn failed_judge(analysis: &Analysis) -> Option<String> {
    let first = super::rows::judge_failures(analysis).next()?;
    Some(format!(
        "judge-failures.csv lists the runs that a judge failed on. The first is {} with {} on {}, seed {}: {}",
        first.judge?,
        first.algorithm,
        first.dataset,
        first.seed,
        excerpt(&first.reason)
    ))
}

/// Where each imported algorithm's results come from, and which tests they allow.
fn imported(results: &ResultGrid) -> Vec<String> {
    let describe = |imported: &swarmsift_study::ImportedResults| {
        let allows = match (imported.are_means, imported.same_splits) {
            (true, _) => "means only, so they enter only tests across datasets",
            (_, true) => "runs that are said to have this study's splits, so they are paired by seed",
            (_, false) => "runs on other splits, so they get the unpaired rank-sum test",
        };
        let (label, file, notes) = (&imported.label, &imported.file, imported.notes.join(" "));
        format!("‡ {label} is imported from {file}: {allows}. Its protocol and budget may differ. {notes}")
            .trim_end()
            .to_owned()
    };
    results
        .algorithms
        .iter()
        .filter_map(|view| view.imported())
        .map(describe)
        .collect()
}

fn filtered_after_the_runs(results: &ResultGrid) -> Option<String> {
    let plan = results.plan;
    (!results.is_whole_study).then(|| {
        format!(
            "This report's scope was chosen after the runs: {} of {} and {} of {}, with {} as the control. Its p-values make no allowance for that choice.",
            results.datasets.len(),
            count(plan.datasets.len(), "dataset"),
            results.algorithms.len(),
            count(plan.algorithms.len() + plan.imported.len(), "algorithm"),
            results.name(results.control)
        )
    })
}

fn too_few_seeds(Analysis { results, pairwise, .. }: &Analysis) -> Option<String> {
    let (seeds, tests) = (results.plan.seeds.len(), pairwise.largest_family);
    let needed = match results.statistics.test {
        Test::SignedRank => pairs_needed(tests, ALPHA),
        Test::RankSum => (1..).find(|&n| {
            // Two constant samples give the least p-value that the test can.
            swarmsift_stats::rank_sum(&vec![0.0; n], &vec![1.0; n]).is_ok_and(|test| test.p * tests as f64 <= ALPHA)
        })?,
    };
    (tests > 0 && seeds < needed).then(|| {
        format!("With {}, no difference on a dataset can be significant, however large. That takes at least {needed} seeds.", count(seeds, "seed"))
    })
}

/// The algorithms with the fewest and the most evaluations on one dataset, each with its mean.
struct EvaluationRange {
    dataset: usize,
    min: (usize, f64),
    max: (usize, f64),
}

impl EvaluationRange {
    /// The range with the greatest ratio, among the groups of runs that `counts` accepts. `None` if all are equal.
    fn widest(results: &ResultGrid, counts: impl Fn(&RunGroup) -> bool) -> Option<Self> {
        let range_on = |dataset: usize| {
            let groups = results.datasets[dataset].runs.iter().enumerate();
            let mut means: Vec<(usize, f64)> = groups
                .filter(|(_, group)| counts(group))
                .filter_map(|(algorithm, group)| Some((algorithm, group.mean(Metric::Evaluations)?)))
                .collect();
            means.sort_by(|a, b| a.1.total_cmp(&b.1));
            let (min, max) = (*means.first()?, *means.last()?);
            (min.1 < max.1).then_some(Self { dataset, min, max })
        };
        let ranges = (0..results.datasets.len()).filter_map(range_on);
        ranges.max_by(|a, b| a.ratio().total_cmp(&b.ratio()))
    }

    fn ratio(&self) -> f64 {
        self.max.1 / self.min.1
    }
}

fn unequal_evaluations(results: &ResultGrid) -> Option<String> {
    let spent_budget = |group: &RunGroup| group.finished.iter().all(|run| run.spent_budget);
    let (range, cause) = match EvaluationRange::widest(results, spent_budget) {
        Some(range) => (
            range,
            "A budget in evaluations, not iterations, gives every algorithm the same number.",
        ),
        None => (
            EvaluationRange::widest(results, |_| true)?,
            "All of that is from methods that finish early.",
        ),
    };
    let describe = |(algorithm, mean)| format!("{} ({})", whole(mean), results.name(algorithm));
    Some(format!(
        "Evaluation counts were unequal: on {}, a run took from {} to {}. {cause}",
        results.dataset_name(range.dataset),
        describe(range.min),
        describe(range.max)
    ))
}

/// Backward elimination starts from all features, so a budget that suits the others can make it a weak baseline.
fn unfinished_elimination(results: &ResultGrid) -> Option<String> {
    let is_backward = |algorithm: usize| {
        let config = results.algorithms[algorithm].config();
        config.is_some_and(|config| config.settings.name == "sbs")
    };
    let is_cut_short = |(algorithm, group): (usize, &RunGroup)| {
        is_backward(algorithm) && group.finished.iter().any(|run| run.spent_budget)
    };
    let datasets = results.datasets.iter();
    let datasets = datasets.filter(|dataset| dataset.runs.iter().enumerate().any(is_cut_short));
    let names = list(datasets.map(|dataset| &dataset.entry.name));
    (!names.is_empty()).then(|| {
        format!("On {names} the budget stopped sbs, so its subsets may be too large. A whole backward elimination of d features takes d(d + 1)/2 evaluations.")
    })
}

fn mixed_fitness(results: &ResultGrid) -> Option<String> {
    let caveat = "The algorithms have different fitness settings, so fitness is not ranked, and is tested only between equal settings.";
    (!results.has_shared_fitness()).then(|| caveat.to_owned())
}

fn imbalanced(results: &ResultGrid) -> Option<String> {
    let entries = results.datasets.iter().map(|dataset| dataset.entry);
    let names = list(
        entries
            .filter(|entry| is_imbalanced(&entry.class_counts))
            .map(|entry| &entry.name),
    );
    (!names.is_empty())
        .then(|| format!("In {names} the largest class is over twice the smallest, so read balanced accuracy too."))
}

fn reconstructed(results: &ResultGrid) -> Option<String> {
    let names = list(
        results
            .algorithms
            .iter()
            .filter(|view| view.is_reconstructed)
            .map(|view| view.label),
    );
    (!names.is_empty()).then(|| format!("† Reconstructed from an incomplete description, so these are not the published algorithm's results: {names}."))
}
