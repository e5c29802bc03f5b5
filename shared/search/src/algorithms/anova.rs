//! The ANOVA F filter: ranks each feature by its variance between classes, relative to its variance within them.

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "anova",
    title: "ANOVA F ranking",
    source: "",
    basis: Basis::Textbook,
    departures: &[
        FILTER_SIZE_NOTE,
        "Scores are those of scikit-learn's `f_classif`, but a constant feature scores 0.",
        "A categorical feature's sums of squares are pooled over one indicator for each level, so the order of its \
         levels does not matter.",
        "For a continuous target, a numeric feature's score is that of `f_regression`. A categorical feature's is the \
         F of the target between its levels.",
    ],
    family: Family::Filter,
    parameters: &[],
    code: Code::filter::<Anova>(),
};

struct Anova;

impl Filter for Anova {
    fn rank(rows: &Prepared, top: usize, _: &Parameters, _: &mut Random) -> Vec<usize> {
        top_scoring(&f_scores(rows), top)
    }
}

/// Each feature's F statistic. It is infinite for a feature that varies only between classes.
pub fn f_scores(rows: &Prepared) -> Vec<f64> {
    if let Some(response) = &rows.response {
        return regression_f_scores(rows, response);
    }
    let sizes = class_sizes(&rows.labels, rows.classes);
    let classes = sizes.iter().filter(|&&size| size > 0.0).count();
    let score = |feature: usize| {
        let squares = if rows.categorical[feature] {
            categorical_sums_of_squares
        } else {
            numeric_sums_of_squares
        };
        f_statistic(
            squares(rows.column(feature), &rows.labels, &sizes),
            classes,
            rows.rows(),
        )
    };
    (0..rows.features()).map(score).collect()
}

fn regression_f_scores(rows: &Prepared, response: &[f64]) -> Vec<f64> {
    let target = math::standardised(response);
    let rounded = Vec::from_iter(target.iter().map(|&y| y as f32));
    let total: f64 = target.iter().map(|y| y * y).sum();
    let score = |feature: usize| {
        let column = rows.column(feature);
        if rows.categorical[feature] {
            let levels = Vec::from_iter(column.iter().map(|&code| code as u32));
            let sizes = class_sizes(&levels, levels.iter().max().map_or(0, |&last| last as usize + 1));
            let present = sizes.iter().filter(|&&size| size > 0.0).count();
            return f_statistic(numeric_sums_of_squares(&rounded, &levels, &sizes), present, rows.rows());
        }
        let mean = column.iter().map(|&x| f64::from(x)).sum::<f64>() / column.len() as f64;
        let (mut squares, mut products) = (0.0, 0.0);
        for (&x, y) in column.iter().zip(&target) {
            let x = f64::from(x) - mean;
            (squares, products) = (squares + x * x, products + x * y);
        }
        let explained = if squares > 0.0 {
            products * products / squares
        } else {
            0.0
        };
        f_statistic((explained, total - explained), 2, rows.rows())
    };
    (0..rows.features()).map(score).collect()
}

/// The F of a model with so many `parameters`, from the sums of squares that it explains and that it leaves.
fn f_statistic((explained, left): (f64, f64), parameters: usize, rows: usize) -> f64 {
    if explained <= 0.0 || parameters < 2 {
        0.0
    } else if left <= 0.0 {
        f64::INFINITY
    } else {
        (explained / (parameters - 1) as f64) / (left / (rows - parameters) as f64)
    }
}

fn class_sizes(labels: &[u32], classes: usize) -> Vec<f64> {
    let mut sizes = vec![0.0; classes];
    for &label in labels {
        sizes[label as usize] += 1.0;
    }
    sizes
}

/// The sums of squares between and within classes.
fn numeric_sums_of_squares(column: &[f32], labels: &[u32], sizes: &[f64]) -> (f64, f64) {
    let cells = || {
        column
            .iter()
            .zip(labels)
            .map(|(&x, &label)| (f64::from(x), label as usize))
    };
    let mut means = vec![0.0; sizes.len()];
    for (x, class) in cells() {
        means[class] += x;
    }
    let mean = means.iter().sum::<f64>() / column.len() as f64;
    for (total, size) in means.iter_mut().zip(sizes) {
        *total /= size.max(1.0);
    }
    let between = means
        .iter()
        .zip(sizes)
        .map(|(own, size)| size * (own - mean) * (own - mean))
        .sum();
    (
        between,
        cells().map(|(x, class)| (x - means[class]) * (x - means[class])).sum(),
    )
}

/// The sums of squares between and within classes, pooled over one indicator for each level.
fn categorical_sums_of_squares(column: &[f32], labels: &[u32], sizes: &[f64]) -> (f64, f64) {
    let mut cells: Vec<(u32, u32)> = column
        .iter()
        .zip(labels)
        .map(|(&code, &label)| (code as u32, label))
        .collect();
    cells.sort_unstable();
    // An indicator that is 1 in `ones` of `size` rows has this sum of squares about its mean.
    let squares = |ones: usize, size: f64| ones as f64 * (1.0 - ones as f64 / size);
    let total: f64 = cells
        .chunk_by(|a, b| a.0 == b.0)
        .map(|level| squares(level.len(), cells.len() as f64))
        .sum();
    let within: f64 = cells
        .chunk_by(|a, b| a == b)
        .map(|cell| squares(cell.len(), sizes[cell[0].1 as usize]))
        .sum();
    (total - within, within)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::{assert_close, table, twelve_rows, twelve_values};

    #[test]
    fn scores_are_scikit_learns() {
        assert_close(
            f_scores(&twelve_rows()).try_into().unwrap(),
            [13.9375, 1.306451613, 0.0, 9.774193548],
        );
    }

    #[test]
    fn scores_of_a_continuous_target_are_those_of_f_regression_and_f_oneway() {
        assert_close(
            f_scores(&twelve_values()).try_into().unwrap(),
            [47.0140081, 1.5392514, 0.9054532, 6.5600985],
        );
    }

    #[test]
    fn a_constant_scores_nothing_and_a_perfect_feature_infinity() {
        let rows = [[0.1, 0.3], [0.1, 0.3], [0.1, 0.3], [0.1, 0.7]];
        assert_eq!(f_scores(&table(&rows, &[0, 0, 0, 2])), [0.0, f64::INFINITY]);
        assert_eq!(f_scores(&table(&rows, &[1; 4])), [0.0, 0.0]);
    }

    #[test]
    fn levels_have_no_order_and_two_of_them_score_as_numbers_do() {
        let mut rows = table(
            &[
                [0., 0., 0.],
                [2., 1., 0.],
                [0., 0., 1.],
                [1., 2., 1.],
                [1., 2., 1.],
                [2., 1., 1.],
            ],
            &[0, 0, 0, 1, 1, 1],
        );
        let as_numbers = f_scores(&rows);
        rows.categorical.fill(true);
        assert_close(f_scores(&rows).try_into().unwrap(), [2.0, 2.0, as_numbers[2]]);
    }
}
