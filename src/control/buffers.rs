//! Reusing lists, since a steady cycle must not allocate.

/// Replaces a list's entries, and keeps its memory.
pub(super) fn refill(list: &mut Vec<f64>, values: &[f64]) {
    list.clear();
    list.extend_from_slice(values);
}

/// Splits `values` into `count` rows, in the memory of those that are there.
pub(super) fn fill_rows(rows: &mut Vec<Vec<f64>>, values: &[f64], width: usize, count: usize) {
    rows.resize_with(count, Vec::new);
    for (index, row) in rows.iter_mut().enumerate() {
        refill(row, &values[index * width..][..width]);
    }
}

pub(super) fn all_finite(values: &[f64]) -> bool {
    // Without an early exit, this runs on vectors.
    values.iter().fold(true, |all, value| all & value.is_finite())
}
