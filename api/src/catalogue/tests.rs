use std::collections::HashSet;
use std::path::{Path, PathBuf};

use swarmsift_formats::{ReadOptions, read};
use swarmsift_run::{BuiltIn, planned_evaluations};
use swarmsift_study::spec::{DataSource, DatasetSpec, KeyError, ReadDataset};
use swarmsift_study::{Plan, Protocol};
use walkdir::WalkDir;

use super::{SETS, find};

#[test]
fn names_and_files_differ_even_where_letter_case_does_not_count() {
    let names: HashSet<String> = SETS.iter().map(|set| set.name.to_lowercase()).collect();
    let files: HashSet<String> = SETS.iter().map(|set| set.file_name().to_lowercase()).collect();
    assert_eq!((names.len(), files.len()), (SETS.len(), SETS.len()));
}

#[test]
fn the_id_column_is_left_out_unless_the_user_puts_it_to_use() {
    let set = find("breastcancer").unwrap();
    let usual = set.complete(ReadOptions {
        ignore: vec![3.into()],
        ..ReadOptions::default()
    });
    assert_eq!((usual.label, usual.ignore), (Some(10.into()), vec![3.into(), 0.into()]));
    let own = ReadOptions {
        label: Some(9.into()),
        group: Some("col0".into()),
        ..ReadOptions::default()
    };
    assert_eq!(set.complete(own.clone()), own);
}

#[test]
#[ignore = "needs SWARMSIFT_TEST_DATA"]
fn every_set_reads_with_its_listed_shape() {
    let folder = std::env::var_os("SWARMSIFT_TEST_DATA").unwrap();
    for set in SETS.iter() {
        let file = WalkDir::new(&folder)
            .into_iter()
            .flatten()
            .find(|file| file.file_name() == set.file_name());
        let data = read(file.unwrap().path(), &set.complete(ReadOptions::default()))
            .unwrap()
            .dataset;
        let shape = (
            data.samples().rows(),
            data.feature_names().count(),
            data.classes().len(),
        );
        assert_eq!(shape, (set.rows, set.features, set.classes), "{}", set.name);
    }
}

fn example(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(path)
}

/// Gives the example wine data for every set in the catalogue, so that a study can be planned with nothing fetched.
struct StandIn;

impl DataSource for StandIn {
    type Located = ();

    fn locate(&mut self, spec: &DatasetSpec, _: &Path) -> Result<(String, ()), KeyError> {
        Ok((find(spec.name.as_ref().unwrap()).unwrap().name.clone(), ()))
    }

    fn read(&mut self, _: &str, (): ()) -> Result<ReadDataset, String> {
        let dataset = read(&example("data/wine.csv"), &ReadOptions::default())
            .unwrap()
            .dataset;
        Ok(ReadDataset {
            other_findings: Vec::new(),
            dataset,
            reading: None,
            credit: None,
            findings: Vec::new(),
        })
    }
}

fn plan_of(paper: &str) -> Plan {
    let spec = crate::read_spec(&example(&format!("papers/{paper}.toml"))).unwrap();
    spec.plan(&BuiltIn, &mut StandIn, &mut ()).unwrap().0
}

#[test]
fn each_paper_has_its_study_a_held_out_twin_and_an_ablation_that_shares_its_runs() {
    for (paper, protocol, runs) in [
        ("ecapsa", Protocol::CvOnly, 2520),
        ("ali-choash", Protocol::TestAsFitness, 4050),
    ] {
        let [own, twin, ablation] = ["", "-holdout", "-ablation"].map(|suffix| plan_of(&format!("{paper}{suffix}")));
        assert_eq!((own.validation.protocol, own.run_count()), (protocol, runs));

        assert_eq!(twin.validation.protocol, Protocol::Holdout);
        assert_eq!(
            (&twin.datasets, &twin.algorithms, &twin.seeds),
            (&own.datasets, &own.algorithms, &own.seeds)
        );
        let evaluations: HashSet<u64> = twin.runs().map(|run| planned_evaluations(&twin, run)).collect();
        assert_eq!(evaluations.len(), 1, "{paper}");

        assert_eq!((&ablation.datasets, &ablation.seeds), (&own.datasets, &own.seeds));
        assert_eq!(ablation.cell(0, ablation.control), own.cell(0, own.control), "{paper}");
    }
}

#[test]
fn the_check_for_leaks_shuffles_the_labels_and_holds_rows_out() {
    let validation = plan_of("shuffled-labels").validation;
    assert!(validation.shuffle_labels && validation.protocol.is_held_out());
}
