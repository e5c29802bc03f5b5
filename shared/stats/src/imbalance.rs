//! The rule for when classes count as imbalanced.

/// Whether the largest class has over twice the rows of the smallest. Classes without rows are ignored.
pub fn is_imbalanced(class_counts: &[usize]) -> bool {
    let present = || class_counts.iter().filter(|&&rows| rows > 0);
    match (present().min(), present().max()) {
        (Some(&smallest), Some(&largest)) => largest > 2 * smallest,
        _ => false,
    }
}

/// The class with the fewest rows, which is the positive one by default. Of equal ones it is the last, such as `yes`.
pub fn smallest_class(class_counts: &[usize]) -> Option<usize> {
    (0..class_counts.len()).rev().min_by_key(|&class| class_counts[class])
}

#[cfg(test)]
mod tests {
    use super::is_imbalanced;

    #[test]
    fn a_class_must_be_over_twice_another_that_has_rows() {
        assert!(is_imbalanced(&[10, 15, 21]));
        assert!(!is_imbalanced(&[10, 20]));
        assert!(!is_imbalanced(&[10, 0, 10]));
        assert!(!is_imbalanced(&[]));
    }
}
