//! Studies through the library: their identities, and that a file and values in memory mean the same.

use std::path::Path;

use swarmsift::data::{MemoryTable, ReadOptions, Series, read};
use swarmsift::{AlgorithmSpec, DatasetSpec, Error, RunOptions, Seeds, Study, StudySpec, Table};

const WINE: &str = "../examples/data/wine.csv";

/// `settings` go before the dataset, and `algorithm` is the one algorithm's table.
fn text(settings: &str, algorithm: &str) -> String {
    format!("{settings}\n[[datasets]]\npath = '{WINE}'\n[[algorithms]]\n{algorithm}\n")
}

fn study(settings: &str, algorithm: &str) -> Study {
    Study::new(&StudySpec::from_toml(&text(settings, algorithm), Path::new("study.toml")).unwrap()).unwrap()
}

fn identity(settings: &str, algorithm: &str) -> String {
    study(settings, algorithm).plan().cell(0, 0).short()
}

/// If one of these changes, users' stored runs are computed again. That is right only if their results change too.
#[test]
fn identities_are_pinned() {
    let pinned = [
        ("", "name = 'ecapsa'", "d6c9638fedba"),
        (
            "protocol = 'test-as-fitness'",
            "name = 'ali-choash'\nlens = 'all'",
            "39319511d22a",
        ),
        (
            "fitness = { k = 3, alpha = 0.5 }\nbudget.evaluations = 500",
            "name = 'gwo'\nislands = { count = 2 }",
            "ecf1553ef4f2",
        ),
        (
            "protocol = 'nested-cv'",
            "name = 'sift'\nmax_features = 4",
            "08f6f7c46e54",
        ),
    ];
    let found = pinned.map(|(settings, algorithm, _)| identity(settings, algorithm));
    assert_eq!(found, pinned.map(|(_, _, identity)| identity));
}

#[test]
fn names_seeds_statistics_and_written_out_defaults_are_no_part_of_an_identity() {
    let settings = "name = 'other'\nseeds = [9]\ntest_share = 0.3\nstatistics.test = 'rank-sum'\nfitness.k = 5";
    let spelt_out = identity(settings, "name = 'gwo'\nlabel = 'wolves'\npopulation = 10");
    assert_eq!(spelt_out, identity("", "name = 'gwo'"));
    assert_ne!(spelt_out, identity("", "name = 'gwo'\npopulation = 11"));
}

#[test]
fn data_in_memory_gives_the_runs_of_its_file() {
    let wine = read(WINE.as_ref(), &ReadOptions::default()).unwrap().dataset;
    let classes = wine
        .samples()
        .targets()
        .labels
        .iter()
        .map(|&label| Some(&*wine.classes()[label as usize]));
    let table = MemoryTable::from_matrix(wine.samples().values())
        .with_names(wine.feature_names())
        .with_label(Series::text("class", classes));
    let in_memory = DatasetSpec::in_memory("wine", table.load(&ReadOptions::default()).unwrap().dataset);

    let [from_values, from_file] = [in_memory, DatasetSpec::file(WINE)].map(|dataset| {
        let spec = StudySpec {
            seeds: Seeds::Count(3),
            datasets: vec![dataset],
            algorithms: vec![AlgorithmSpec::new("ecapsa")],
            ..StudySpec::default()
        };
        let runs = Study::new(&spec)
            .unwrap()
            .run(&RunOptions::default(), &mut ())
            .unwrap()
            .tables()
            .unwrap()
            .runs;
        Vec::from_iter(
            runs.into_iter()
                .map(|run| (run.scores, run.fitness, run.selected_names)),
        )
    });
    assert_eq!((from_values.len(), &from_values), (3, &from_file));
}

#[test]
fn a_spec_survives_serde_and_a_table_gets_the_messages_of_a_file() {
    let file = text(
        "seeds = [3, 4]\nfitness.alpha = [0.5, 0.99]",
        "name = 'gwo'\npopulation = [5, 6]",
    );
    let spec = StudySpec::from_toml(&file, Path::new("study.toml")).unwrap();
    let again = StudySpec::from_table(&Table::try_from(&spec).unwrap()).unwrap();
    assert_eq!(Study::new(&again).unwrap().plan(), Study::new(&spec).unwrap().plan());

    let mistaken: Table = text("", "name = 'gwo'\nislands = { cuont = 2 }").parse().unwrap();
    let error = Study::new(&StudySpec::from_table(&mistaken).unwrap()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "algorithms.0.islands.cuont: unknown key `cuont`; did you mean `count`?"
    );
}

#[test]
fn a_label_spells_a_swept_number_as_the_file_does() {
    let study = study("control = 'gwo alpha=1e0'\nfitness.alpha = [0.90, 1e0]", "name = 'gwo'");
    assert_eq!(
        (&*study.plan().algorithms[0].label, study.plan().control),
        ("gwo alpha=0.90", 1)
    );
}

#[test]
fn a_command_is_not_started_unless_that_is_allowed() {
    let outcome = study("", "name = 'own'\ncommand = ['true']").run(&RunOptions::default(), &mut ());
    assert!(matches!(outcome, Err(Error::CommandsNotAllowed)));
}
