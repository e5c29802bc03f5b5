use ndarray::{Array2, array};
use swarmsift_data::{DataError, Samples, Scaler, Scaling, Targets};

const GAP: f64 = f64::NAN;

fn build(values: Array2<f64>, categorical: &[bool]) -> Result<Samples, DataError> {
    let labels = (0..values.nrows() as u32).map(|row| row % 2).collect();
    Samples::new(
        values,
        categorical.to_vec(),
        Targets {
            labels,
            classes: 2,
            groups: None,
            response: None,
            given_splits: None,
        },
    )
}

/// Fits on every row but the last, and prepares them all.
fn prepare(samples: &Samples, scaling: Scaling) -> Array2<f32> {
    let rows: Vec<usize> = (0..samples.rows()).collect();
    Scaler::fit(samples, &rows[..rows.len() - 1], scaling)
        .apply(samples, samples.targets(), &rows)
        .columns
}

#[test]
fn scaling_never_looks_at_the_test_row_and_zeroes_a_constant_column() {
    let samples = build(array![[1.0, 0.1], [5.0, 0.1], [9.0, 7.0]], &[false; 2]).unwrap();
    assert_eq!(
        prepare(&samples, Scaling::MinMax),
        array![[0.0, 1.0, 2.0], [0.0, 0.0, 0.0]]
    );
    assert_eq!(
        prepare(&samples, Scaling::ZScore),
        array![[-1.0, 1.0, 3.0], [0.0, 0.0, 0.0]]
    );
    assert_eq!(
        prepare(&samples, Scaling::None),
        array![[1.0, 5.0, 9.0], [0.1, 0.1, 7.0]]
    );
}

#[test]
fn gaps_take_the_training_median_or_mode_and_codes_stay_unscaled() {
    let values = array![
        [0.0, 3.0, GAP],
        [1.0, 3.0, GAP],
        [GAP, 1.0, GAP],
        [4.0, 0.0, GAP],
        [100.0, GAP, 5.0]
    ];
    let expected = array![[0.0, 0.25, 0.25, 1.0, 25.0], [3.0, 3.0, 1.0, 0.0, 3.0], [0.0; 5]];
    assert_eq!(
        prepare(&build(values, &[false, true, false]).unwrap(), Scaling::MinMax),
        expected
    );
}

#[test]
fn wide_tables_are_transposed_whole() {
    let values = Array2::from_shape_fn((3, 70), |(row, feature)| (row * 100 + feature) as f64);
    let samples = build(values.clone(), &[false; 70]).unwrap();
    assert_eq!(prepare(&samples, Scaling::None), values.t().mapv(|value| value as f32));
}

#[test]
fn infinity_is_refused_with_its_cell() {
    let error = build(array![[0.0, 1.0], [f64::INFINITY, 2.0]], &[false; 2]).unwrap_err();
    assert_eq!(
        error,
        DataError::OutOfRange {
            row: 1,
            feature: 0,
            value: f64::INFINITY
        }
    );
}

#[test]
fn encoding_round_trips_and_refuses_cut_bytes() {
    let samples = build(array![[0.0, GAP], [1.5, 2.0]], &[false, true]).unwrap();
    let mut bytes = Vec::new();
    samples.write_to(&mut bytes).unwrap();
    assert_eq!(
        Samples::read_from(&bytes[..], bytes.len() as u64).unwrap().digest(),
        samples.digest()
    );
    assert_eq!(
        build(array![[-0.0, -GAP], [1.5, 2.0]], &[false, true])
            .unwrap()
            .digest(),
        samples.digest()
    );
    assert!((0..bytes.len()).all(|cut| Samples::read_from(&bytes[..cut], cut as u64).is_err()));
}

#[test]
fn a_continuous_target_travels_and_is_part_of_the_digest() {
    let with = |last| {
        Samples::new(
            ndarray::Array2::zeros((3, 1)),
            vec![false],
            Targets::continuous(vec![0.5, 1.5, last]),
        )
    };
    let samples = with(2.5).unwrap();
    let mut bytes = Vec::new();
    samples.write_to(&mut bytes).unwrap();
    let read = Samples::read_from(&bytes[..], bytes.len() as u64).unwrap();
    assert_eq!(read.targets(), samples.targets());
    assert_ne!(with(2.6).unwrap().digest(), samples.digest());
    assert!(with(f64::INFINITY).is_err() && with(f64::NAN).is_err());
}
