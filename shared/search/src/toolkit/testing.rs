//! Helpers for the unit tests in algorithms' files.

use swarmsift_types::Score;

use super::*;

/// Asserts that two arrays agree to 1e-6.
#[track_caller]
pub fn assert_close<const N: usize>(found: [f64; N], expected: [f64; N]) {
    assert!(
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6),
        "{found:?} is not {expected:?}"
    );
}

/// An individual whose mask is the thresholded position.
pub fn individual(position: Vec<f64>, fitness: f64) -> Individual {
    let mask = threshold(&position);
    Individual {
        position,
        score: Score {
            fitness,
            error: fitness,
            size: mask.size() as u32,
        },
        mask,
    }
}

/// A new optimizer for 8 features that needs no training rows.
pub fn with_defaults<O: Optimizer>(algorithm: &Algorithm) -> O {
    let parameters = Parameters::defaults(algorithm.parameters);
    let setup = Setup {
        parameters: &parameters,
        training: &|| panic!("there are no rows"),
        kept: &|| panic!("there are no rows"),
        groups: None,
        features: 8,
        cap: None,
    };
    O::new(&setup, &mut Random::new("test", &[]))
}

/// Numeric training rows.
pub fn table<const FEATURES: usize>(rows: &[[f32; FEATURES]], labels: &[u32]) -> Prepared {
    Prepared {
        columns: ndarray::Array2::from_shape_fn((FEATURES, rows.len()), |(feature, row)| rows[row][feature]),
        categorical: vec![false; FEATURES],
        labels: labels.to_vec(),
        classes: labels.iter().max().map_or(0, |&last| last as usize + 1),
        response: None,
    }
}

/// Twelve rows of three classes, whose filter scores were computed with scikit-learn.
pub fn twelve_rows() -> Prepared {
    let digits = [
        "0211", "1201", "1122", "0201", "1021", "1100", "1101", "1020", "1020", "2200", "2010", "2120",
    ];
    let rows = digits.map(|row| std::array::from_fn::<_, 4, _>(|feature| f32::from(row.as_bytes()[feature] - b'0')));
    table(&rows, &[0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2])
}

/// The same rows with a continuous target, and the second feature as categories.
pub fn twelve_values() -> Prepared {
    Prepared {
        categorical: vec![false, true, false, false],
        response: Some(vec![0.5, 1.25, 2.0, -1.0, 3.5, 2.5, 1.5, 4.0, 3.0, 6.0, 7.5, 5.0]),
        ..twelve_rows()
    }
}
