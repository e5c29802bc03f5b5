//! How the classes are spread over a column's levels.

use foldhash::HashMap;
use swarmsift_data::Samples;
use swarmsift_formats::parallel;
use swarmsift_stats::chi_square_tail;

use super::levels::{Levels, sort_key};

/// The rows of each class in each level.
pub struct LevelCounts {
    /// In the order of the levels' keys.
    levels: Vec<ClassCounts>,
    all: ClassCounts,
    pub rows: f64,
}

#[derive(Default)]
struct ClassCounts {
    /// The classes that have rows, in order. A column may have a level for each row, so a map would be too large.
    by_class: Vec<(u32, u32)>,
    rows: f64,
}

impl ClassCounts {
    fn add(&mut self, class: u32, rows: u32) {
        match self.place_of(class) {
            Ok(place) => self.by_class[place].1 += rows,
            Err(place) => self.by_class.insert(place, (class, rows)),
        }
        self.rows += f64::from(rows);
    }

    fn place_of(&self, class: u32) -> Result<usize, usize> {
        self.by_class.binary_search_by_key(&class, |&(class, _)| class)
    }

    fn counts(&self) -> impl Iterator<Item = f64> {
        self.by_class.iter().map(|&(_, rows)| rows.into())
    }

    /// The chance that two of its rows have the same class.
    fn agreement(&self) -> f64 {
        let pairs: f64 = self.counts().map(|count| count * (count - 1.0)).sum();
        pairs / (self.rows * (self.rows - 1.0))
    }

    /// The chance that one of its rows and one of `other`'s have the same class.
    fn agreement_with(&self, other: &Self) -> f64 {
        let in_other = |class| other.place_of(class).map_or(0, |place| other.by_class[place].1);
        let pairs = |&(class, count): &(u32, u32)| f64::from(count) * f64::from(in_other(class));
        self.by_class.iter().map(pairs).sum::<f64>() / (self.rows * other.rows)
    }
}

/// Counts rows by level and class: small whole numbers in an array, and other levels in a hash table.
#[derive(Clone)]
struct Tally {
    classes: usize,
    small: [u32; 256],
    others: HashMap<(i64, u32), u32>,
}

impl Tally {
    fn new(classes: usize) -> Self {
        Self {
            classes,
            small: [0; _],
            others: HashMap::default(),
        }
    }

    #[inline]
    fn add(&mut self, level: f64, class: u32) {
        let whole = level as u8;
        match self.small.get_mut(usize::from(whole) * self.classes + class as usize) {
            Some(rows) if f64::from(whole) == level => *rows += 1,
            _ if level.is_nan() => {}
            _ => *self.others.entry((sort_key(level), class)).or_default() += 1,
        }
    }

    /// Each level's key with a class, and their rows.
    fn into_sorted(self) -> Vec<((i64, u32), u32)> {
        let cell = |index: usize| (sort_key((index / self.classes) as f64), (index % self.classes) as u32);
        let small = self.small.into_iter().enumerate().filter(|&(_, rows)| rows > 0);
        let mut cells = Vec::from_iter(small.map(|(index, rows)| (cell(index), rows)));
        cells.extend(self.others);
        cells.sort_unstable();
        cells
    }
}

impl LevelCounts {
    /// The counts of each column, over `rows`.
    pub fn of_each(samples: &Samples, columns: &[&Levels], rows: &[usize]) -> impl Iterator<Item = Self> {
        const COLUMNS_AT_ONCE: usize = 128;
        let labels = &samples.targets().labels;
        let tallies = columns.chunks(COLUMNS_AT_ONCE).flat_map(move |columns| {
            parallel::map_halves(columns, rows.len(), |columns| {
                let mut tallies = vec![Tally::new(samples.targets().classes); columns.len()];
                for &row in rows {
                    let class = labels[row];
                    for (levels, tally) in columns.iter().zip(&mut tallies) {
                        tally.add(levels.value(row), class);
                    }
                }
                Vec::from_iter(tallies.into_iter().map(Tally::into_sorted))
            })
        });
        tallies.map(|cells| Self::of_cells(&cells))
    }

    fn of_cells(cells: &[((i64, u32), u32)]) -> Self {
        let (mut levels, mut all) = (Vec::new(), ClassCounts::default());
        for of_level in cells.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
            let mut level = ClassCounts::default();
            for &((_, class), rows) in of_level {
                level.add(class, rows);
                all.add(class, rows);
            }
            levels.push(level);
        }
        Self {
            levels,
            rows: all.rows,
            all,
        }
    }

    pub fn levels(&self) -> f64 {
        self.levels.len() as f64
    }

    pub fn classes(&self) -> f64 {
        self.all.by_class.len() as f64
    }

    /// The inverse Simpson index: the number of equal levels in which two rows would meet as often.
    pub fn effective_levels(&self) -> f64 {
        self.rows * self.rows / self.levels.iter().map(|level| level.rows * level.rows).sum::<f64>()
    }

    /// Whether the levels are more equal in size than those of any sampled value, by Fisher's index of dispersion.
    /// A level is seen only if it has a row, so the rows after its first are counted.
    pub fn is_underdispersed(&self) -> bool {
        const MAX_CHANCE: f64 = 1e-3;
        let mean = self.rows / self.levels.len() as f64;
        let squares: f64 = self
            .levels
            .iter()
            .map(|level| (level.rows - mean) * (level.rows - mean))
            .sum();
        1.0 - chi_square_tail(squares / (mean - 1.0), self.levels.len() - 1) <= MAX_CHANCE
    }

    /// Agreement beyond chance, as Cohen's kappa scales it.
    fn kappa(&self, agreement: f64) -> f64 {
        let chance = self.all.agreement();
        (agreement - chance) / (1.0 - chance)
    }

    /// Kappa for the classes of two rows of one level, and how many standard errors it is above 0.
    pub fn class_agreement(&self) -> (f64, f64) {
        let (mut agreeing, mut rows, mut variance) = (0.0, 0.0, 0.0);
        for level in self.levels.iter().filter(|level| level.rows > 1.0) {
            agreeing += level.rows * level.agreement();
            rows += level.rows;
            variance += 2.0 * level.rows / (level.rows - 1.0);
        }
        let kappa = self.kappa(agreeing / rows);
        // The variance of one pair's agreement, given the classes' shares, in units of kappa.
        let moment = |power| Iterator::sum::<f64>(self.all.counts().map(|n| libm::pow(n / self.rows, power)));
        let (second, third) = (moment(2.0), moment(3.0));
        let of_a_pair = (second - 2.0 * third + second * second) / ((1.0 - second) * (1.0 - second));
        (kappa, kappa * rows / (variance * of_a_pair).sqrt())
    }

    /// Kappa for the classes of two rows whose levels are next to each other.
    pub fn adjacent_agreement(&self) -> f64 {
        let pairs = self.levels.windows(2).map(|pair| pair[0].agreement_with(&pair[1]));
        self.kappa(pairs.sum::<f64>() / (self.levels.len() - 1) as f64)
    }
}
