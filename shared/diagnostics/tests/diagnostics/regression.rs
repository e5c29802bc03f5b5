//! The checks on a continuous target.

use swarmsift_types::FindingKind;

use crate::support::{Random, diagnose, table};

fn kinds(text: &str) -> Vec<FindingKind> {
    diagnose(text).findings.iter().map(|finding| finding.kind).collect()
}

/// Three features, of which the first is the target with noise.
fn line(random: &mut Random, target: f64) -> String {
    format!("{},{target:.3}", random.around(&[target, 0.0, 0.0], 0.5))
}

#[test]
fn independent_rows_give_no_finding_even_if_sorted_by_the_target() {
    for seed in 0..5 {
        let mut random = Random::new(seed);
        let mut targets = random.normals(300);
        assert_eq!(kinds(&table("a,b,c,y", 300, |row| line(&mut random, targets[row]))), []);
        targets.sort_by(f64::total_cmp);
        assert_eq!(kinds(&table("a,b,c,y", 300, |row| line(&mut random, targets[row]))), []);
    }
}

#[test]
fn a_stray_target_and_a_leak_are_found() {
    let mut random = Random::new(1);
    let mut targets = random.normals(100);
    let mut with_column = |leak: fn(f64) -> f64, targets: &[f64]| {
        kinds(&table("leak,a,b,c,y", 100, |row| {
            format!("{},{}", leak(targets[row]), line(&mut random, targets[row]))
        }))
    };
    assert_eq!(with_column(|y| (-y).exp(), &targets), [FindingKind::GivesLabelAway]);
    assert_eq!(
        with_column(|y| y.round().clamp(-1.0, 1.0), &targets),
        [FindingKind::GivesLabelAway]
    );
    targets[7] = 500.0;
    assert!(with_column(|y| (y * 1e3).sin(), &targets).contains(&FindingKind::OutlyingTargets));
}

#[test]
fn subjects_are_found() {
    let mut random = Random::new(2);
    let subjects: Vec<Vec<f64>> = (0..40).map(|_| random.normals(5)).collect();
    let text = table("who,a,b,c,d,y", 200, |row| {
        format!("p{},{}", row % 40, random.around(&subjects[row % 40], 0.3))
    });
    assert_eq!(diagnose(&text).dependence.group_columns[0].groups, 40);
}

#[test]
fn a_drifting_target_gets_blocks_that_are_stretches_of_the_file() {
    let (mut random, mut state) = (Random::new(3), vec![0.0; 7]);
    let text = table("a,b,c,d,e,f,y", 400, |_| {
        for value in &mut state {
            *value += random.normal();
        }
        random.around(&state, 0.3)
    });
    let dependence = diagnose(&text).dependence;
    assert!(dependence.serial.is_some());
    assert!(
        dependence
            .blocks(&crate::support::load(&text, serde_json::json!({})).dataset)
            .is_sorted()
    );
}

#[test]
fn a_file_in_the_order_of_a_few_varieties_is_no_series_whatever_their_names() {
    let centres = [
        [-4.0, 4.0, 0.0],
        [4.0, -4.0, 4.0],
        [-4.0, -4.0, 8.0],
        [4.0, 4.0, -4.0],
        [0.0, 0.0, 0.0],
    ];
    for names in [["a", "b", "c", "d", "e"], ["d", "a", "e", "c", "b"]] {
        let mut random = Random::new(4);
        let text = table("variety,p,q,r,y", 300, |row| {
            let variety = row / 60;
            let target = [6.0, -6.0, 6.0, -6.0, 0.0][variety] + random.normal();
            format!(
                "{},{},{target:.3}",
                names[variety],
                random.around(&centres[variety], 1.0)
            )
        });
        assert_eq!(diagnose(&text).dependence.serial, None, "{names:?}");
    }
}

#[test]
fn a_column_of_times_or_seasons_hides_no_series() {
    let times: [fn(usize) -> String; 3] = [
        |_| "1".to_owned(),
        |row| (2010 + row / 100).to_string(),
        |row| ["spring", "summer", "autumn", "winter"][row / 100].to_owned(),
    ];
    let mut series = 0;
    for seed in 0..5 {
        let found = times.map(|time| {
            let (mut random, mut state) = (Random::new(seed), vec![0.0; 7]);
            let text = table("period,a,b,c,d,e,f,y", 400, |row| {
                for value in &mut state {
                    *value += random.normal();
                }
                format!("{},{}", time(row), random.around(&state, 0.5))
            });
            diagnose(&text).dependence.serial.is_some()
        });
        assert_eq!(found, [found[0]; 3], "{seed}");
        series += usize::from(found[0]);
    }
    assert!(series >= 3, "the check is statistical, but finds most random walks");
}
