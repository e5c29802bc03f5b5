//! Convergence curves, Pareto fronts and migrations of one algorithm on one dataset, averaged over its runs.
//!
//! Traces are added one at a time, so only one is ever in memory.

use std::collections::BTreeMap;

use swarmsift_study::FrontMember;
use swarmsift_types::{Migration, Trace};

use crate::results::fronts::FRONT_ERRORS;

/// The most points at which a curve is sampled.
pub const MAX_POINTS: usize = 101;
const MAX_FRONTS_DRAWN: usize = 10;

/// The mean of several runs' step functions. A run keeps its last value once it has ended.
#[derive(Default)]
pub struct MeanCurve {
    /// At each x, the change in the sum of the values and in the sum of their squares.
    changes: BTreeMap<u32, [f64; 2]>,
    /// The range of x: from where every run has a value to where the last run ends.
    span: [u32; 2],
    /// The length of the longest run. Sampling at more points would add nothing.
    max_points: usize,
    pub runs: usize,
}

/// The mean and standard deviation over runs at one x.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurvePoint {
    pub x: u32,
    pub mean: f64,
    pub sd: Option<f64>,
}

impl MeanCurve {
    /// Adds one run's step function. It is ignored if it is empty, or has not one value for each x.
    fn add(&mut self, xs: &[u32], values: impl ExactSizeIterator<Item = f64>) {
        let (Some(&first), Some(&last)) = (xs.first(), xs.last()) else {
            return;
        };
        if xs.len() != values.len() {
            return;
        }
        let mut previous = 0.0;
        for (&x, value) in xs.iter().zip(values) {
            if value != previous {
                let [sum, squares] = self.changes.entry(x).or_default();
                *sum += value - previous;
                *squares += value * value - previous * previous;
                previous = value;
            }
        }
        self.span = [self.span[0].max(first), self.span[1].max(last)];
        self.max_points = self.max_points.max(xs.len());
        self.runs += 1;
    }

    /// Samples the curve at evenly spaced points.
    pub fn samples(&self) -> Vec<CurvePoint> {
        let (first, width) = (self.span[0], u64::from(self.span[1].saturating_sub(self.span[0])));
        let count = self.max_points.min(MAX_POINTS).min(width as usize + 1) as u64;
        let runs = self.runs as f64;
        let mut changes = self.changes.iter().peekable();
        let (mut sum, mut sum_of_squares) = (0.0, 0.0);
        let sample = |step: u64| {
            // A single sample is taken at the end.
            let x = first + (width * step).checked_div(count - 1).unwrap_or(width) as u32;
            while let Some((_, change)) = changes.next_if(|&(&at, _)| at <= x) {
                sum += change[0];
                sum_of_squares += change[1];
            }
            let mean = sum / runs;
            let variance = (sum_of_squares - runs * mean * mean) / (runs - 1.0);
            // Traces have single precision, so anything finer is rounding error of the sums.
            let sd = (self.runs > 1).then(|| {
                if variance > 1e-13 * mean * mean {
                    variance.sqrt()
                } else {
                    0.0
                }
            });
            CurvePoint {
                x,
                mean: mean.max(0.0),
                sd,
            }
        };
        (0..count).map(sample).collect()
    }
}

/// Counts of migrants between islands.
#[derive(Clone, Copy, Default)]
pub struct MigrationStats {
    pub sent: usize,
    pub accepted: usize,
    /// The sum of the fitness of all migrants sent.
    pub fitness_sum: f64,
}

/// What the figures and tables need of the traces of one algorithm on one dataset.
#[derive(Default)]
pub struct TraceStats {
    pub fitness_by_iteration: MeanCurve,
    pub fitness_by_evaluations: MeanCurve,
    pub search_score: MeanCurve,
    pub size: MeanCurve,
    pub diversity: MeanCurve,
    pub exploration: MeanCurve,
    /// The Pareto fronts of the first few seeds, each with its seed.
    pub fronts: Vec<(u64, Vec<FrontMember>)>,
    /// The mean front for each of [`FRONT_ERRORS`]: at each size, the accuracy of the largest member within that size.
    pub mean_fronts: [MeanCurve; 2],
    pub migrations_by_iteration: BTreeMap<u32, MigrationStats>,
    /// Migrations by source and destination island.
    pub migrations_by_route: BTreeMap<(u32, u32), MigrationStats>,
    /// Migrations by source island, then iteration.
    pub emigrants: BTreeMap<u32, BTreeMap<u32, MigrationStats>>,
    /// For each run, the mean over iterations of the population's diversity, as a share of the run's maximum.
    pub exploration_by_run: Vec<f64>,
}

impl TraceStats {
    pub fn add_trace(&mut self, trace: &Trace) {
        let Trace {
            iteration,
            evaluations,
            fitness,
            error,
            size,
            diversity,
        } = trace;
        self.fitness_by_iteration
            .add(iteration, fitness.iter().map(|&fitness| fitness.into()));
        self.fitness_by_evaluations
            .add(evaluations, fitness.iter().map(|&fitness| fitness.into()));
        self.search_score
            .add(evaluations, error.iter().map(|&error| 1.0 - f64::from(error)));
        self.size.add(evaluations, size.iter().map(|&size| size.into()));
        if let Some(max_diversity) = diversity.iter().copied().reduce(f32::max) {
            let exploration = || {
                diversity.iter().map(|&d| {
                    if max_diversity > 0.0 {
                        f64::from(d) / f64::from(max_diversity)
                    } else {
                        0.0
                    }
                })
            };
            self.diversity
                .add(iteration, diversity.iter().map(|&diversity| diversity.into()));
            self.exploration.add(iteration, exploration());
            self.exploration_by_run
                .push(exploration().sum::<f64>() / diversity.len() as f64);
        }
    }

    pub fn add_migration(&mut self, migration: &Migration) {
        let Migration {
            iteration,
            from,
            to,
            fitness,
            accepted,
            ..
        } = *migration;
        for migrants in [
            self.migrations_by_iteration.entry(iteration).or_default(),
            self.migrations_by_route.entry((from, to)).or_default(),
            self.emigrants.entry(from).or_default().entry(iteration).or_default(),
        ] {
            migrants.sent += 1;
            migrants.accepted += usize::from(accepted);
            migrants.fitness_sum += fitness;
        }
    }

    pub fn add_front(&mut self, seed: u64, front: Vec<FrontMember>) {
        let sizes: Vec<u32> = front.iter().map(|member| member.score.size).collect();
        for (curve, error) in self.mean_fronts.iter_mut().zip(FRONT_ERRORS) {
            let scores: Vec<f64> = front.iter().filter_map(error).map(|error| 1.0 - error).collect();
            curve.add(&sizes, scores.into_iter());
            // Each front has its own sizes, so the mean needs more points than any one front has.
            curve.max_points = if curve.runs > 0 { MAX_POINTS } else { 0 };
        }
        if self.fronts.len() < MAX_FRONTS_DRAWN {
            self.fronts.push((seed, front));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_averages_steps_and_carries_ended_runs_forward() {
        let mut curve = MeanCurve::default();
        curve.add(&[10, 20, 30], [8.0, 4.0, 0.0].into_iter());
        curve.add(&[5, 15], [6.0, 4.0].into_iter());
        let found: Vec<_> = curve
            .samples()
            .iter()
            .map(|sample| (sample.x, sample.mean, sample.sd.unwrap()))
            .collect();
        assert_eq!(
            found,
            [(10, 7.0, 2_f64.sqrt()), (20, 4.0, 0.0), (30, 2.0, 8_f64.sqrt())]
        );
    }

    #[test]
    fn exploration_is_diversity_over_its_greatest() {
        let mut traces = TraceStats::default();
        for diversity in [vec![0.25, 0.5, 0.0], vec![0.0; 3]] {
            traces.add_trace(&Trace {
                iteration: vec![0, 1, 2],
                diversity,
                ..Trace::default()
            });
        }
        assert_eq!(traces.exploration_by_run, [0.5, 0.0]);
    }
}
