//! The final scores of a study's runs, as a grid of datasets by algorithms.

use swarmsift_data::Digest;
use swarmsift_store::{Store, StoredStudy};
use swarmsift_study::{DatasetEntry, Fitness, Plan, Protocol, Statistics};

use super::algorithm_view::AlgorithmView;
use super::fronts::add_indicators;
use super::held_out::SplitShape;
use super::metrics::{Metric, TaskMetrics};
use super::run_group::RunGroup;
use crate::ReportError;
use crate::folder::{Naming, file_stems};
use crate::results::ReportFilter;
use crate::sheet::Value;

/// One dataset with the runs of every algorithm on it.
pub struct DatasetResults<'a> {
    pub entry: &'a DatasetEntry,
    /// The stem of its files in `splits/`, `features/` and `predictions/`.
    pub file_stem: String,
    /// The name of its folder in `figures/`.
    pub plain_stem: String,
    pub splits: SplitShape,
    /// The runs of each algorithm, in the order of [`ResultGrid::algorithms`].
    pub runs: Vec<RunGroup>,
}

/// A judge of the study, as the report shows it.
pub struct JudgeView<'a> {
    pub label: &'a str,
    /// What its scores are stored under.
    pub id: Digest,
    /// Its part in the names of files.
    pub stem: String,
}

/// A dataset and an algorithm, as positions in a [`ResultGrid`].
pub type GridIndex = (usize, usize);

/// The runs that a report covers, by dataset and algorithm.
pub struct ResultGrid<'a> {
    pub study: &'a StoredStudy,
    pub plan: &'a Plan,
    /// Whether no filter was applied.
    pub is_whole_study: bool,
    pub statistics: Statistics,
    pub metrics: &'static TaskMetrics,
    /// The judge whose scores these are, unless they are those of the fitness's own model.
    pub judge: Option<JudgeView<'a>>,
    pub datasets: Vec<DatasetResults<'a>>,
    /// The computed algorithms, then the imported ones.
    pub algorithms: Vec<AlgorithmView<'a>>,
    /// The position in `algorithms` of the control, which the others are tested against. It is never imported.
    pub control: usize,
    /// The CSV column of each setting that any algorithm sweeps.
    pub swept_columns: Vec<String>,
}

impl<'a> ResultGrid<'a> {
    /// Reads all but the indicators of fronts.
    pub fn read(store: &Store, study: &'a StoredStudy, filter: &ReportFilter) -> Result<Self, ReportError> {
        let plan = &study.plan;
        let resolved = filter.resolve(plan)?;
        let names = || plan.datasets.iter().map(|dataset| dataset.name.as_str());
        let portable_stems = file_stems(names(), Naming::Portable);
        let plain_stems = file_stems(names(), Naming::Plain);
        let algorithms =
            Vec::from_iter((resolved.algorithms.iter()).map(|&position| AlgorithmView::new(plan, position)));
        let read_dataset = |&dataset: &usize| -> Result<DatasetResults, ReportError> {
            let runs = algorithms.iter().map(|view| match view.imported() {
                Some(imported) => Ok(RunGroup::imported(imported, plan, dataset)),
                None => RunGroup::read(store, plan, dataset, view.position_in_plan),
            });
            Ok(DatasetResults {
                entry: &plan.datasets[dataset],
                file_stem: portable_stems[dataset].clone(),
                plain_stem: plain_stems[dataset].clone(),
                splits: SplitShape::read(store, plan, dataset)?,
                runs: runs.collect::<Result<_, _>>()?,
            })
        };
        let mut swept_columns = Vec::new();
        for column in algorithms
            .iter()
            .flat_map(AlgorithmView::swept)
            .map(|swept| swept.column())
        {
            if !swept_columns.contains(&column) {
                swept_columns.push(column);
            }
        }
        Ok(Self {
            study,
            plan,
            is_whole_study: filter.is_whole_study(),
            statistics: resolved.statistics,
            metrics: TaskMetrics::of(plan.datasets[resolved.datasets[0]].task),
            judge: None,
            datasets: resolved.datasets.iter().map(read_dataset).collect::<Result<_, _>>()?,
            control: (resolved.algorithms).partition_point(|&algorithm| algorithm < resolved.control),
            algorithms,
            swept_columns,
        })
    }

    /// Adds the hypervolume and IGD of the runs that kept a front.
    pub fn with_front_indicators(mut self, store: &Store) -> Result<Self, ReportError> {
        let is_held_out = self.protocol().is_held_out();
        for dataset in &mut self.datasets {
            add_indicators(store, dataset.entry, is_held_out, &mut dataset.runs)?;
        }
        Ok(self)
    }

    /// For each judge, the same computed runs with that judge's scores and no other metric.
    pub fn judged(&self, store: &Store) -> Result<Vec<Self>, ReportError> {
        let judges = &self.plan.judges;
        let stems = file_stems(judges.iter().map(|judge| judge.label.as_str()), Naming::Plain);
        let by_judge = |(position, stem): (usize, String)| {
            let (label, id) = (&judges[position].label, self.plan.judge_id(position));
            let judged = |dataset: &DatasetResults<'a>| -> Result<_, ReportError> {
                let runs = dataset.runs[..self.computed()].iter();
                let runs = runs.map(|group| group.judged(store, self.plan, id, dataset.entry));
                Ok(DatasetResults {
                    file_stem: dataset.file_stem.clone(),
                    plain_stem: dataset.plain_stem.clone(),
                    runs: runs.collect::<Result<_, _>>()?,
                    ..*dataset
                })
            };
            Ok(Self {
                judge: Some(JudgeView { label, id, stem }),
                datasets: self.datasets.iter().map(judged).collect::<Result<_, _>>()?,
                algorithms: self.algorithms[..self.computed()].to_vec(),
                swept_columns: self.swept_columns.clone(),
                ..*self
            })
        };
        stems.into_iter().enumerate().map(by_judge).collect()
    }

    pub fn protocol(&self) -> Protocol {
        self.plan.validation.protocol
    }

    /// The score that the headline, the standings and the figures are about.
    pub fn headline(&self) -> Metric {
        self.metrics.headline
    }

    /// What kind of estimate the computed scores are: `held out` or `optimistic`.
    pub fn estimate(&self) -> &'static str {
        self.protocol().label()
    }

    /// The same for one algorithm, or `imported`: how an imported score was estimated is not known.
    pub fn estimate_of(&self, algorithm: usize) -> &'static str {
        match self.algorithms[algorithm].is_imported() {
            true => "imported",
            false => self.estimate(),
        }
    }

    /// The columns that end a table's or a figure's CSV, and say what an algorithm's numbers are.
    pub fn tag_columns(&self) -> Vec<&str> {
        let imported = self.has_imported().then_some("imported");
        let swept = self.swept_columns.iter().map(String::as_str);
        ["estimate", "reconstructed"]
            .into_iter()
            .chain(imported)
            .chain(swept)
            .collect()
    }

    /// An algorithm's fields in the [`Self::tag_columns`].
    pub fn tags(&self, algorithm: usize) -> Vec<Value<'static>> {
        let view = &self.algorithms[algorithm];
        let mut tags = vec![self.estimate_of(algorithm).into(), view.is_reconstructed.into()];
        tags.extend(self.has_imported().then(|| view.is_imported().into()));
        tags.extend(view.swept_fields(&self.swept_columns));
        tags
    }

    /// The number of algorithms that are not imported. They come first.
    pub fn computed(&self) -> usize {
        self.algorithms.partition_point(|view| !view.is_imported())
    }

    pub fn has_imported(&self) -> bool {
        self.algorithms.last().is_some_and(AlgorithmView::is_imported)
    }

    /// Every dataset with every algorithm, in plan order.
    pub fn indices(&self) -> Vec<GridIndex> {
        self.indices_of(|_| true)
    }

    /// Every dataset with every computed algorithm.
    pub fn computed_indices(&self) -> Vec<GridIndex> {
        self.indices_of(|algorithm| !self.algorithms[algorithm].is_imported())
    }

    /// Every dataset with every algorithm that `is_wanted`.
    pub fn indices_of(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<GridIndex> {
        let algorithms = Vec::from_iter((0..self.algorithms.len()).filter(|&algorithm| is_wanted(algorithm)));
        let on = |dataset| algorithms.iter().map(move |&algorithm| (dataset, algorithm));
        (0..self.datasets.len()).flat_map(on).collect()
    }

    /// Whether the algorithm has this metric on any dataset.
    pub fn algorithm_has(&self, algorithm: usize, metric: Metric) -> bool {
        self.datasets.iter().any(|dataset| dataset.runs[algorithm].has(metric))
    }

    /// Whether any algorithm has this metric.
    pub fn has(&self, metric: Metric) -> bool {
        (0..self.algorithms.len()).any(|algorithm| self.algorithm_has(algorithm, metric))
    }

    pub fn runs(&self, (dataset, algorithm): GridIndex) -> &RunGroup {
        &self.datasets[dataset].runs[algorithm]
    }

    fn computed_runs(&self) -> impl Iterator<Item = &RunGroup> {
        self.datasets
            .iter()
            .flat_map(|dataset| &dataset.runs[..self.computed()])
    }

    pub fn dataset_name(&self, dataset: usize) -> &'a str {
        &self.datasets[dataset].entry.name
    }

    /// An algorithm's label, as the study file and the CSV files have it.
    pub fn label(&self, algorithm: usize) -> &'a str {
        self.algorithms[algorithm].label
    }

    /// An algorithm's name for display.
    pub fn name(&self, algorithm: usize) -> &str {
        &self.algorithms[algorithm].name
    }

    /// The positions of all algorithms but the control.
    pub fn non_controls(&self) -> impl Iterator<Item = usize> + use<> {
        let control = self.control;
        (0..self.algorithms.len()).filter(move |&algorithm| algorithm != control)
    }

    /// Whether two algorithms have the same fitness settings, without which their fitness values do not compare.
    pub fn have_same_fitness(&self, a: usize, b: usize) -> bool {
        self.algorithms[a].fitness() == self.algorithms[b].fitness()
    }

    /// The fitness settings, if all computed algorithms have the same.
    pub fn shared_fitness(&self) -> Option<&'a Fitness> {
        let is_shared = (0..self.computed()).all(|algorithm| self.have_same_fitness(self.control, algorithm));
        self.algorithms[self.control].fitness().filter(|_| is_shared)
    }

    pub fn has_shared_fitness(&self) -> bool {
        self.shared_fitness().is_some()
    }

    /// The number of computed runs that the grid has once the study is complete.
    pub fn planned(&self) -> usize {
        self.datasets.len() * self.computed() * self.plan.seeds.len()
    }

    pub fn finished(&self) -> usize {
        self.computed_runs().map(|runs| runs.finished.len()).sum()
    }

    pub fn failed(&self) -> usize {
        self.computed_runs().map(|runs| runs.failures.len()).sum()
    }
}
