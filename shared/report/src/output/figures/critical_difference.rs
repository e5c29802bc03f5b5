//! Critical-difference diagrams.

use std::collections::HashSet;

use swarmsift_stats::{ALPHA, Verdict, cliques, critical_difference, pairs_needed};

use super::{MAX_ALGORITHMS, NamedFigure, legend_entry, with_footnotes};
use crate::figure::{self, CriticalDifferenceDiagram, Figure};
use crate::results::Analysis;
use crate::results::metrics::Metric;
use crate::results::ranking::{PostHocTest, Ranking};
use crate::values;

/// The post-hoc test that decides which algorithms a diagram joins.
#[derive(Clone, Copy, PartialEq)]
enum PostHocMethod {
    SignedRank,
    Nemenyi,
}

/// The diagrams of the headline score and of size, the most important first. They need two datasets and three algorithms.
pub fn rank_diagrams(analysis: &Analysis) -> Vec<NamedFigure> {
    let rankings = [analysis.results.headline(), Metric::Share]
        .into_iter()
        .filter_map(|metric| analysis.rankings.ranking(metric));
    rankings
        .filter(|ranking| ranking.datasets.len() > 1 && (3..=MAX_ALGORITHMS).contains(&ranking.algorithms.len()))
        .flat_map(|ranking| {
            [PostHocMethod::SignedRank, PostHocMethod::Nemenyi].map(|test| diagram(analysis, ranking, test))
        })
        .collect()
}

/// The post-hoc test of one pair. Nemenyi's test gives no p-values.
struct PairOutcome {
    p: Option<f64>,
    p_holm: Option<f64>,
    is_significant: bool,
}

fn diagram(Analysis { results, .. }: &Analysis, ranking: &Ranking, test: PostHocMethod) -> NamedFigure {
    let (order, ranks, datasets) = (ranking.order(), &ranking.mean_ranks, ranking.datasets.len());
    let pairs: Vec<(usize, usize)> = order
        .iter()
        .enumerate()
        .flat_map(|(i, &a)| order[i + 1..].iter().map(move |&b| (a, b)))
        .collect();
    let difference = (test == PostHocMethod::Nemenyi).then(|| critical_difference(order.len(), datasets, ALPHA));
    let outcomes: Vec<PairOutcome> = match difference {
        Some(difference) => {
            let outcome = |&(a, b): &(usize, usize)| PairOutcome {
                p: None,
                p_holm: None,
                is_significant: ranking.allows_post_hoc() && ranks[b] - ranks[a] >= difference,
            };
            pairs.iter().map(outcome).collect()
        }
        None => {
            let outcome = |test: PostHocTest| PairOutcome {
                p: Some(test.result.p),
                p_holm: Some(test.p_holm),
                is_significant: test.verdict != Verdict::Tie,
            };
            ranking.post_hoc(&pairs).into_iter().map(outcome).collect()
        }
    };
    let differing: HashSet<(usize, usize)> = pairs
        .iter()
        .zip(&outcomes)
        .filter(|(_, outcome)| outcome.is_significant)
        .map(|(&pair, _)| pair)
        .collect();

    let (metric_name, stem) = match ranking.metric {
        Metric::Share => ("share of features".to_owned(), "size".to_owned()),
        score => (format!("{} ({})", score.noun(), results.estimate()), score.stem()),
    };
    let (method, suffix, remark) = match test {
        PostHocMethod::SignedRank => ("signed-rank tests with Holm's correction over all pairs", "", ""),
        PostHocMethod::Nemenyi => (
            "Nemenyi's test",
            "-nemenyi",
            " This is the customary diagram, but an unrelated algorithm can change a pair's verdict in it.",
        ),
    };
    let algorithm = |position: usize| &results.algorithms[ranking.algorithms[position]];
    let mut drawing = CriticalDifferenceDiagram {
        heading: format!("Mean rank by {metric_name}, {datasets} datasets"),
        ranks: order
            .iter()
            .map(|&position| (legend_entry(algorithm(position)), ranks[position]))
            .collect(),
        bars: cliques(order.len(), |a, b| differing.contains(&(order[a], order[b]))),
        critical_difference: difference,
    }
    .draw();
    drawing.footnote(&format!("Bars: no difference by {method}, α = {ALPHA}."));

    let rows = pairs.iter().zip(outcomes).map(|(&(a, b), outcome)| {
        let (first, second) = (algorithm(a), algorithm(b));
        let reconstructed = first.is_reconstructed || second.is_reconstructed;
        values![
            first.label,
            second.label,
            ranks[a],
            ranks[b],
            outcome.p,
            outcome.p_holm,
            difference,
            outcome.is_significant,
            results.estimate(),
            reconstructed,
            first.is_imported() || second.is_imported()
        ]
    });
    let header = [
        "a",
        "b",
        "rank_a",
        "rank_b",
        "p",
        "p_holm",
        "critical_difference",
        "differ",
        "estimate",
        "reconstructed",
        "imported",
    ];
    let needed = pairs_needed(pairs.len(), ALPHA);
    let limitation = if !ranking.allows_post_hoc() {
        " Friedman's test finds no difference, so no pair is significantly different.".to_owned()
    } else if test == PostHocMethod::SignedRank && datasets < needed {
        format!(
            " With fewer than {needed} datasets, no pair can be significantly different: correcting for all pairs is \
             stricter than correcting for the control's comparisons alone."
        )
    } else {
        String::new()
    };
    let figure = Figure {
        title: format!("Critical-difference diagram of {metric_name}"),
        caption: format!(
            "Rank 1 is the best. A bar joins algorithms that are not significantly different by {method}.{limitation}{remark}"
        ),
        drawing: with_footnotes(results, drawing, ranking.algorithms.iter().copied()),
        data: figure::data(header, rows),
    };
    (format!("critical-difference-{stem}{suffix}"), figure)
}
