//! Files of results that a study imports.

use std::fs;

use swarmsift::{Study, StudySpec};

/// A dataset's position, a seed, an accuracy and its standard deviation.
type Row = (usize, Option<u64>, f64, Option<f64>);

/// Whether `text` holds means, and its rows.
fn import(text: &str, keys: &str) -> Result<(bool, Vec<Row>), String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("rival.csv"), text).unwrap();
    let data = format!(
        "[[datasets]]\npath = '{}/../examples/data/wine.csv'",
        env!("CARGO_MANIFEST_DIR")
    );
    let study = format!(
        "seeds = 2\n{data}\n{data}\nname = 'Wine-B'\n[[algorithms]]\nresults = 'rival.csv'\n{keys}\n[[algorithms]]\nname = 'gwo'"
    );
    let spec = StudySpec::from_toml(&study, &folder.path().join("study.toml")).unwrap();
    let study = Study::new(&spec).map_err(|error| error.to_string())?;
    let (plan, rounded) = (study.plan(), |value: &f64| (value * 1e9).round() / 1e9);
    assert_eq!(plan.run_count(), 4);
    let rows = plan.imported[0].rows.iter().map(|row| {
        let (accuracy, sd) = (rounded(&row.values["accuracy"]), row.sds.get("accuracy").map(rounded));
        (row.dataset, row.seed, accuracy, sd)
    });
    Ok((plan.imported[0].are_means, rows.collect()))
}

#[test]
fn means_are_read_as_papers_print_them() {
    let expected = Ok((true, vec![(0, None, 0.955, Some(0.012)), (1, None, 0.9, Some(0.02))]));
    for text in [
        "dataset,accuracy,accuracy_sd\nwine,0.955,0.012\nWine-B,0.9,0.02\n",
        "Dataset;Accuracy (%);Accuracy SD\nWINE;95,5;1,2\nwine b;90;2\nSonar;80;3\n",
        "dataset,accuracy\nwine,95.5 ± 1.2\nWine-B,90 ± 2\n",
        "dataset,accuracy\nwine,95.5 +/- 1.2\nWine-B,90 (2)\n",
        "dataset,accuracy\nwine,95.5+-1.2\nWine-B,90% (± 2%)\n",
        "dataset,accuracy,accuracy_sd\nwine,95.5%,1.2%\nWine-B,90%,2%\n",
    ] {
        assert_eq!(import(text, ""), expected, "{text}");
    }
}

#[test]
fn runs_are_those_of_the_named_algorithm_and_of_the_studys_seeds_if_they_share_its_splits() {
    let text = "algorithm,dataset,seed,accuracy\nx,wine,0,0.1\ny,wine,1,0.5\ny,wine,7,0.6\n";
    let rows = vec![(0, Some(1), 0.5, None), (0, Some(7), 0.6, None)];
    assert_eq!(import(text, "name = 'y'"), Ok((false, rows.clone())));
    assert_eq!(
        import(text, "name = 'y'\nsame_splits = true"),
        Ok((false, rows[..1].to_vec()))
    );
}

#[test]
fn a_file_that_is_wrong_or_ambiguous_is_refused_with_its_cause() {
    for (text, keys, cause) in [
        ("dataset,accuracy\nwine,95\nWine-B,0.9\n", "", "like a fraction"),
        ("dataset,accuracy\nwine,195\n", "", "which `accuracy` cannot be"),
        ("dataset,accuracy\nwine,high\n", "", "`high`, which is not a number"),
        ("dataset,accuracy\nwine,inf\nWine-B,0.9\n", "", "which is not a number"),
        ("dataset,size\nwine,14\n", "", "which `size` cannot be"),
        ("dataset;size\nwine;1,234 ± 5\n", "", "decimals or thousands"),
        ("dataset,acc\nwine,0.9\n", "", "one of these names: accuracy, "),
        ("dataset,accuracy\nsonar,0.9\n", "", "no row for a dataset of the study"),
        ("dataset,seed,accuracy\nwine,1,0.9\nwine,1,0.8\n", "", "1 a second time"),
        (
            "algorithm,dataset,accuracy\nx,wine,0.9\ny,wine,0.8\n",
            "",
            "x and y; set `name`",
        ),
        (
            "dataset,accuracy\nwine,0.9\n",
            "same_splits = true",
            "needs a column `seed`",
        ),
        ("dataset,accuracy\nwine,0.9\n", "population = 5", "population"),
        (
            "dataset,accuracy\nwine,0.9\n",
            "label = 'gwo'",
            "a `label` of their own",
        ),
    ] {
        let error = import(text, keys).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
