//! Handles to the values that a Program gives for each path.
//!
//! A path's *columns* are its results, and then the outputs of each step in turn. Lowering returns
//! these handles, so no other code computes a position.

/// One value of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Column(pub(super) usize);

impl Column {
    /// This column's entry in a list that has one for each column.
    pub fn of<T: Copy>(self, columns: &[T]) -> T {
        columns[self.0]
    }

    /// The number of columns up to and including this one.
    pub fn count_through(self) -> usize {
        self.0 + 1
    }
}

/// Columns that lie side by side, such as one for each control.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ColumnList {
    pub(super) first: usize,
    pub(super) len: usize,
}

impl ColumnList {
    pub fn iter(self) -> impl ExactSizeIterator<Item = Column> {
        (self.first..self.first + self.len).map(Column)
    }

    /// These columns' entries in a list that has one for each column.
    pub fn of<T>(self, columns: &[T]) -> &[T] {
        &columns[self.first..][..self.len]
    }

    pub fn last(self) -> Column {
        Column(self.first + self.len - 1)
    }

    /// The same columns, read as rows of `width`.
    pub(super) fn into_rows(self, width: usize) -> ColumnTable {
        ColumnTable { first: self.first, rows: self.len / width, width, stride: width }
    }
}

/// Rows of columns, such as one row for each step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ColumnTable {
    pub(super) first: usize,
    pub(super) rows: usize,
    pub(super) width: usize,
    /// How far apart the rows are.
    pub(super) stride: usize,
}

impl ColumnTable {
    pub fn rows(self) -> impl ExactSizeIterator<Item = ColumnList> {
        let row = move |row| ColumnList { first: self.first + row * self.stride, len: self.width };
        (0..self.rows).map(row)
    }

    /// All columns, row by row.
    pub fn iter(self) -> impl Iterator<Item = Column> {
        self.rows().flat_map(ColumnList::iter)
    }

    /// Replaces `into` by these columns' entries, row by row, from a list that has one for each
    /// column.
    pub fn gather(self, columns: &[f64], into: &mut Vec<f64>) {
        into.resize(self.rows * self.width, 0.0);
        // Rows are too short for a call of memcpy to pay.
        for entry in 0..self.width {
            let values = columns[self.first + entry..].iter().step_by(self.stride);
            let places = into[entry..].iter_mut().step_by(self.width);
            places.zip(values).for_each(|(place, value)| *place = *value);
        }
    }

    /// The same columns as one list, for a table with nothing between its rows.
    pub(super) fn into_list(self) -> ColumnList {
        assert_eq!(self.stride, self.width);
        ColumnList { first: self.first, len: self.rows * self.width }
    }

    /// One entry of each row.
    pub(super) fn select(self, entry: usize) -> Self {
        Self { first: self.first + entry, width: 1, ..self }
    }
}
