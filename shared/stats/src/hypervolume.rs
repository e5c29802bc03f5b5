//! Indicators of the quality of a Pareto front of two objectives, both minimised.

use crate::Undefined;

/// The area between the points and `reference`. Dominated, repeated and out-of-range points add nothing.
pub fn hypervolume(points: &[[f64; 2]], reference: [f64; 2]) -> Result<f64, Undefined> {
    if !points.iter().flatten().chain(&reference).all(|value| value.is_finite()) {
        return Err(Undefined::NotFinite);
    }
    let [right, mut top] = reference;
    let mut area = 0.0;
    for [x, y] in non_dominated(points.iter().copied()) {
        if x < right && y < top {
            area += (right - x) * (top - y);
            top = y;
        }
    }
    Ok(area)
}

/// The points that no other is at least as good as in both objectives, each once, by their first objective.
pub fn non_dominated(points: impl IntoIterator<Item = [f64; 2]>) -> Vec<[f64; 2]> {
    let mut front = Vec::from_iter(points);
    front.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    front.dedup_by(|next, kept| next[1] >= kept[1]);
    front
}

/// The inverted generational distance: the mean Euclidean distance from a point of `reference` to the nearest of `front`.
pub fn igd(front: &[[f64; 2]], reference: &[[f64; 2]]) -> Result<f64, Undefined> {
    crate::check_sample(front.as_flattened())?;
    crate::check_sample(reference.as_flattened())?;
    let to_nearest = |[x, y]: &[f64; 2]| {
        let squares = front.iter().map(|[a, b]| (a - x) * (a - x) + (b - y) * (b - y));
        squares.fold(f64::INFINITY, f64::min).sqrt()
    };
    Ok(reference.iter().map(to_nearest).sum::<f64>() / reference.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_igd_is_the_mean_distance_from_the_reference_front() {
        let reference = non_dominated([[0.4, 0.0], [0.0, 0.3], [0.4, 0.3], [0.0, 0.3], [0.5, 0.0]]);
        assert_eq!(reference, [[0.0, 0.3], [0.4, 0.0]]);
        assert_eq!(igd(&reference, &reference), Ok(0.0));
        assert_eq!(igd(&[[0.0, 0.3], [1.0, 1.0]], &reference), Ok(0.25));
        assert_eq!(igd(&[], &reference), Err(Undefined::Empty));
    }
}
