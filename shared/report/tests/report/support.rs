//! Studies whose results are made up, so that each test knows what the report must say.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use ndarray::Array2;
use swarmsift_data::{Column, ColumnKind, Dataset, Targets};
use swarmsift_report::analysis::{StudyResults, analyse};
use swarmsift_report::{ReportFilter, Summary};
use swarmsift_stats::Confusion;
use swarmsift_store::{Change, Store, Writer};
use swarmsift_study::*;
use swarmsift_types::{Budget, Migration, Score, Settings, Stop, Trace};
use tempfile::TempDir;

pub const FEATURES: usize = 6;

fn dataset(index: usize, feature_name: &str) -> Dataset {
    let values = Array2::from_shape_fn((20, FEATURES), |(row, feature)| (row * feature + index) as f64);
    let column = |feature| Column {
        name: format!("{feature_name}{feature}"),
        kind: ColumnKind::Numeric,
    };
    let (labels, classes) = (
        (0..20).map(|row| row % 2).collect(),
        vec!["no".to_owned(), "yes".to_owned()],
    );
    Dataset::new(values, (0..FEATURES).map(column).collect(), labels, classes, None).unwrap()
}

/// Each dataset's features are named after it.
pub fn design(datasets: &[&str], algorithms: &[&str], seeds: u64) -> Design {
    let config = |(index, label): (usize, &&str)| {
        AlgorithmConfig::new(
            label.to_string(),
            Settings::new("gwo").with("population", 10 + index as i64),
            Fitness::default(),
        )
    };
    Design {
        name: "made up".to_owned(),
        seeds: (0..seeds).collect(),
        validation: Validation::default(),
        budget: Budget::Iterations(2),
        statistics: Statistics::default(),
        judges: Vec::new(),
        fronts: false,
        imported: Vec::new(),
        datasets: datasets
            .iter()
            .enumerate()
            .map(|(index, &name)| DatasetEntry::new(name.to_owned(), &dataset(index, name)))
            .collect(),
        algorithms: algorithms.iter().enumerate().map(config).collect(),
        control: 0,
    }
}

/// A run that got `correct` of 100 rows right with the first `size` features.
pub fn run(correct: u32, size: u32) -> FinishedRun {
    let mut confusion = Confusion::new(2);
    for row in 0..100 {
        confusion.record(row % 2, if row < correct { row % 2 } else { 1 - row % 2 });
    }
    let (selected, score) = (
        (0..size).collect::<Vec<_>>(),
        Score {
            fitness: 0.125,
            error: 0.0625,
            size,
        },
    );
    let trace = Trace {
        iteration: vec![0, 1, 2],
        evaluations: vec![10, 20, 30],
        fitness: vec![0.5, 0.25, 0.125],
        error: vec![0.5, 0.25, 0.0625],
        size: vec![5, 5, size],
        diversity: vec![0.25, 0.125, 0.0],
    };
    let search = SearchResult {
        selected,
        score,
        test_accuracy: Some(confusion.accuracy()),
        test_balanced_accuracy: Some(confusion.balanced_accuracy()),
        test_residuals: None,
        predictions: None,
        intervals: Vec::new(),
        model: None,
        evaluations: 30,
        stop: Stop::Budget,
    };
    let detail = RunDetail {
        trace,
        front: Vec::new(),
        migrations: Vec::new(),
        predictions: PackedPredictions::default(),
    };
    FinishedRun {
        result: RunResult {
            evaluation: Evaluation::Confusion(confusion),
            auc: None,
            searches: vec![search],
            seconds: 0.5,
        },
        detail,
    }
}

pub fn with_front_and_migrations(mut run: FinishedRun) -> FinishedRun {
    let member = |size, error| FrontMember {
        selected: (0..size).collect(),
        score: Score {
            fitness: error,
            error,
            size,
        },
        test_error: Some(0.5),
    };
    run.detail.front = vec![member(1, 0.5), member(3, 0.25)];
    run.detail.migrations = [(0, 1), (1, 0)]
        .map(|(from, to)| Migration {
            iteration: 1,
            from,
            to,
            fitness: 0.25,
            size: 5,
            accepted: from == 0,
        })
        .into();
    run
}

pub fn finished(run: FinishedRun) -> Option<Change> {
    Some(Change::Finished(run.encode()))
}

/// A study in a temporary results folder.
pub struct TestStudy {
    folder: TempDir,
    id: StudyId,
}

impl TestStudy {
    pub fn new(design: Design, outcome: impl Fn(RunId) -> Option<Change>) -> Self {
        Self::with_targets(design, dataset(0, "").samples().targets(), outcome)
    }

    /// Every dataset has these `targets`, of 20 rows.
    pub fn with_targets(design: Design, targets: &Targets, outcome: impl Fn(RunId) -> Option<Change>) -> Self {
        let (folder, plan) = (
            tempfile::tempdir().unwrap(),
            Plan::new(design, &swarmsift_run::BuiltIn).unwrap(),
        );
        let id = plan.id("");
        let mut writer = Writer::open(folder.path()).unwrap();
        writer
            .put_study(id, "", &plan, &vec![targets; plan.datasets.len()])
            .unwrap();
        let changes: Vec<(RunKey, Change)> = plan
            .runs()
            .filter_map(|run| Some((plan.key(run), outcome(run)?)))
            .collect();
        writer
            .commit(changes.iter().map(|(key, change)| (key, change)))
            .unwrap();
        Self { folder, id }
    }

    /// Stores what the judge at this position made of each run.
    pub fn judge(&self, judge: usize, judgement: impl Fn(RunId) -> Option<Judgement>) {
        let mut writer = Writer::open(self.path()).unwrap();
        let plan = writer.reader().study(self.id).unwrap().plan;
        for (run, judgement) in plan.runs().filter_map(|run| Some((run, judgement(run)?))) {
            writer
                .put_judgement(plan.key(run), plan.judge_id(judge), &judgement)
                .unwrap();
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn try_report(&self, filter: &ReportFilter) -> Result<Summary, swarmsift_report::ReportError> {
        swarmsift_report::write(&Store::open(self.path()).unwrap(), self.id, self.path(), filter)
    }

    pub fn analyse(&self) -> StudyResults {
        analyse(&Store::open(self.path()).unwrap(), self.id, &ReportFilter::default()).unwrap()
    }

    pub fn report(&self) -> Summary {
        self.try_report(&ReportFilter::default()).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn rows(&self, name: &str) -> Vec<HashMap<String, String>> {
        csv::Reader::from_path(self.path().join(name))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }

    pub fn column(&self, name: &str, column: &str) -> Vec<String> {
        self.rows(name).into_iter().map(|row| row[column].clone()).collect()
    }

    /// A column of the rows of `comparisons.csv` that are about one metric.
    pub fn compared(&self, metric: &str, column: &str) -> Vec<String> {
        self.rows("comparisons.csv")
            .into_iter()
            .filter(|row| row["metric"] == metric)
            .map(|row| row[column].clone())
            .collect()
    }

    /// The generated files with this extension.
    pub fn files(&self, extension: &str) -> Vec<PathBuf> {
        let names = self.text("generated-files.txt");
        names
            .lines()
            .map(|name| self.path().join(name))
            .filter(|path| path.extension().unwrap() == extension)
            .collect()
    }
}
