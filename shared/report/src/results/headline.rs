//! The study's outcome in two sentences: who won, by how much, whether that is significant, under which protocol.

use swarmsift_stats::{ALPHA, Verdict, WinTieLoss, pairs_needed, round_for_ties};

use super::Analysis;
use crate::results::held_out::describe_protocol;
use crate::results::metrics::Metric;
use crate::results::ranking::Ranking;
use crate::text::{count, fixed, list, p_value, printable, significant, whole};

/// The sentences that open the report and close the terminal's summary.
pub fn headline(analysis: &Analysis) -> String {
    let results = &analysis.results;
    if analysis.rankings.headline().is_none() {
        return outcome(analysis);
    }
    let (score, estimate) = (results.headline().heading(), results.estimate());
    let unless_imported = if results.has_imported() {
        ", unless imported"
    } else {
        ""
    };
    format!(
        "{} {score} is {estimate}{unless_imported}: {}.",
        outcome(analysis),
        describe_protocol(results)
    )
}

/// The headline without its protocol.
pub fn outcome(analysis: &Analysis) -> String {
    let Analysis { results, rankings, .. } = analysis;
    let Some(ranking) = rankings.headline() else {
        return match results.finished() {
            0 if results.judge.is_some() => "It has scored no run, so there is nothing to compare.".to_owned(),
            0 => "No run has finished, so there is nothing to compare.".to_owned(),
            _ => "No dataset has finished runs of all the algorithms, so they cannot be ranked.".to_owned(),
        };
    };
    let headline = Headline::new(analysis, ranking);
    let outcome = match ranking.datasets[..] {
        [dataset] => headline.on_one_dataset(dataset),
        _ => headline.across_datasets(),
    };
    let start = match results.finished() {
        finished if finished == results.planned() => String::new(),
        finished => format!(
            "Incomplete: {} of {}. ",
            whole(finished as f64),
            count(results.planned(), "run")
        ),
    };
    printable(&format!("{start}{outcome}."))
}

/// The comparison that the headline states: the leader against the control or, if the control leads, against the
/// runner-up. Only those pairs were planned tests. Positions are those of the ranking.
struct Headline<'a> {
    analysis: &'a Analysis<'a>,
    ranking: &'a Ranking,
    leader: usize,
    /// The algorithm that the leader is compared with, unless it is alone.
    other: Option<usize>,
    control: Option<usize>,
}

impl<'a> Headline<'a> {
    fn new(analysis: &'a Analysis, ranking: &'a Ranking) -> Self {
        let order = ranking.order();
        let control = ranking.position(analysis.results.control);
        let other = control.filter(|&control| control != order[0]).or(order.get(1).copied());
        Self {
            analysis,
            ranking,
            leader: order[0],
            other,
            control,
        }
    }

    fn algorithm(&self, position: usize) -> usize {
        self.ranking.algorithms[position]
    }

    fn name(&self, position: usize) -> &str {
        self.analysis.results.name(self.algorithm(position))
    }

    /// The one of the two compared algorithms that is not the control. `None` if the control is not ranked.
    fn non_control(&self) -> Option<usize> {
        if self.control? == self.leader {
            self.other
        } else {
            Some(self.leader)
        }
    }

    /// Turns a verdict for the control into one for the leader.
    fn verdict_for_leader(&self, of_control: Verdict) -> Verdict {
        match of_control {
            verdict if self.control == Some(self.leader) => verdict,
            Verdict::Win => Verdict::Loss,
            Verdict::Tie => Verdict::Tie,
            Verdict::Loss => Verdict::Win,
        }
    }

    /// The names of the leader and of all that tie with it in mean rank.
    fn leaders(&self) -> Vec<&str> {
        let rank = |position: usize| round_for_ties(self.ranking.mean_ranks[position]);
        let tied = (0..self.ranking.means.len()).filter(|&position| rank(position) == rank(self.leader));
        tied.map(|position| self.name(position)).collect()
    }

    /// The leader's mean score, with its unit.
    fn score(&self) -> String {
        let metric = self.ranking.metric;
        metric.format_briefly(self.ranking.means[self.leader]) + if metric.is_percentage() { "%" } else { "" }
    }

    /// A clause that gives the leader's margin. It is empty if there is none.
    fn margin(&self) -> String {
        let Some(other) = self.other else { return String::new() };
        let Ranking { metric, means, .. } = self.ranking;
        let lead = round_for_ties(metric.scale() * (means[self.leader] - means[other]));
        let role = match self.control == Some(other) {
            true => "the control ",
            false if self.leaders().contains(&self.name(other)) => "",
            false => "the runner-up ",
        };
        let side = if lead > 0.0 { "above" } else { "below" };
        let amount = match (metric.is_percentage(), lead.abs()) {
            (_, 0.0) => return String::new(),
            (true, points @ ..0.1) => format!("{} points", significant(points, 1)),
            (true, points) => format!("{} points", fixed(points, 1)),
            (false, amount) => significant(amount, 2),
        };
        format!(", {amount} {side} {role}{}", self.name(other))
    }

    fn on_one_dataset(&self, dataset: usize) -> String {
        let Analysis { results, pairwise, .. } = self.analysis;
        let features = count(results.datasets[dataset].entry.features(), "feature");
        let size = results.runs((dataset, self.algorithm(self.leader))).mean(Metric::Size);
        let subset = size.map_or(String::new(), |size| format!(" with {} of {features}", fixed(size, 1)));
        let (dataset_name, metric, leaders) = (results.dataset_name(dataset), self.ranking.metric, self.leaders());
        let (name, noun, score, margin) = (self.name(self.leader), metric.noun(), self.score(), self.margin());
        let Some(other) = self.other.map(|other| self.name(other)) else {
            return format!("On {dataset_name}, {name} has a mean {noun} of {score}{subset}");
        };
        let opening = match &leaders[..] {
            [_] => format!("On {dataset_name}, {name} has the highest mean {noun}, {score}{subset}{margin}"),
            tied => format!(
                "On {dataset_name}, {} share the highest mean {noun}, {score}{margin}",
                list(tied)
            ),
        };
        let test =
            (self.non_control()).and_then(|rival| pairwise.with_control((dataset, self.algorithm(rival)), metric));
        let Some(test) = test else { return opening };
        // The test is of one pair, whose verdict need not hold for the other leaders.
        let difference = match leaders.len() {
            1 => "the difference".to_owned(),
            _ => format!("the difference between {name} and {other}"),
        };

        let may_vanish_on_new_rows = test.intervals.corrected.is_some_and(|interval| interval.contains(0.0));
        let evidence = format!(
            "(Wilcoxon {}, Holm-adjusted p = {})",
            test.result.test.name(),
            p_value(test.p_holm)
        );
        match self.verdict_for_leader(test.verdict()) {
            Verdict::Win if may_vanish_on_new_rows => {
                format!(
                    "{opening}; {difference} is significant on these rows {evidence}, but its interval for new rows includes zero"
                )
            }
            Verdict::Win => format!("{opening}; {difference} is significant {evidence}"),
            Verdict::Tie => format!("{opening}; {difference} is not significant {evidence}"),
            Verdict::Loss => format!("{opening}; yet run by run {other} is significantly better {evidence}"),
        }
    }

    fn across_datasets(&self) -> String {
        let (pairwise, ranking) = (&self.analysis.pairwise, self.ranking);
        let (datasets, name) = (ranking.datasets.len(), self.name(self.leader));
        let mean = format!("a mean {} of {}", ranking.metric.noun(), self.score());
        let Some(other) = self.other.map(|other| self.name(other)) else {
            return format!("Over {datasets} datasets, {name} has {mean}");
        };
        let (leaders, margin) = (self.leaders(), self.margin());
        let opening = match leaders.len() {
            1 => format!("Over {datasets} datasets, {name} ranks first with {mean}{margin}"),
            _ => format!(
                "Over {datasets} datasets, {} share first place with a mean rank of {}, and {name} has {mean}{margin}",
                list(&leaders),
                fixed(ranking.mean_ranks[self.leader], 2)
            ),
        };
        let Some((non_control, test)) = self
            .non_control()
            .and_then(|non_control| Some((non_control, self.ranking.with_control[non_control]?)))
        else {
            return opening;
        };

        let test_on = |&dataset: &usize| pairwise.with_control((dataset, self.algorithm(non_control)), ranking.metric);
        let tests = ranking.datasets.iter().filter_map(test_on);
        let record: WinTieLoss = tests.map(|test| self.verdict_for_leader(test.verdict())).collect();
        let [wins, losses] =
            [record.wins, record.losses].map(|n| if n == 0 { "none".to_owned() } else { n.to_string() });
        let post_hoc = format!("(signed-rank, Holm-adjusted p = {})", p_value(test.p_holm));
        let overall = match (self.verdict_for_leader(test.verdict), self.ranking.friedman) {
            _ if datasets < pairs_needed(ranking.algorithms.len() - 1, ALPHA) => {
                format!("and {datasets} datasets are too few for an overall verdict")
            }
            (Verdict::Tie, Ok(friedman)) if friedman.p > ALPHA => {
                format!(
                    "and across datasets no difference is significant (Friedman, p = {})",
                    p_value(friedman.p)
                )
            }
            (Verdict::Win, _) if leaders.len() > 1 => {
                format!("and across datasets the lead of {name} over {other} is significant {post_hoc}")
            }
            (Verdict::Win, _) => format!("and across datasets its lead is significant {post_hoc}"),
            (Verdict::Tie, _) => format!("and across datasets the difference is not significant {post_hoc}"),
            (Verdict::Loss, _) => {
                format!("but across datasets {name} is significantly the worse of the two {post_hoc}")
            }
        };
        let claim = match (record.wins + record.losses, leaders.len() == 1 && !margin.is_empty()) {
            _ if record == WinTieLoss::default() => format!("{name} and {other} cannot be tested on single datasets"),
            (0, true) => "they differ significantly on no dataset".to_owned(),
            (0, false) => format!("{name} and {other} differ significantly on no dataset"),
            (_, true) => format!("it is significantly better on {wins} of the datasets and worse on {losses}"),
            (_, false) => {
                format!("{name} is significantly better than {other} on {wins} of the datasets and worse on {losses}")
            }
        };
        format!("{opening}; {claim}, {overall}")
    }
}
