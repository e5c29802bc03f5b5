//! Words what the checks found, a sentence or two for each kind.

mod cells;
mod columns;
mod leaks;
mod rows;
mod target;

use swarmsift_data::Samples;
use swarmsift_formats::Loaded;
use swarmsift_text::{Message, OptionRef, option, quote_some};
use swarmsift_types::{Finding, FindingKind};

use crate::dependence::Dependence;
pub use cells::inlier_range;

const GROUP: OptionRef = option("group");
const IGNORE: OptionRef = option("ignore");
const MISSING: OptionRef = option("missing");
const TRANSFORM: OptionRef = option("transform");

/// What the checks of single features found.
pub struct Scanned(leaks::Leaks, cells::Cells);

impl Scanned {
    pub fn new(samples: &Samples) -> Self {
        Self(leaks::Leaks::find(samples), cells::Cells::scan(samples))
    }
}

/// The gravest come first.
pub fn findings(loaded: &Loaded, dependence: &Dependence, Scanned(mut leaks, mut cells): Scanned) -> Vec<Finding> {
    // Features that name groups are reported as that alone.
    let id_features = dependence.id_features();
    leaks.leave_out(&id_features);
    cells.leave_out(&id_features);
    let found = [
        (
            FindingKind::GivesLabelAway,
            leaks.describe(loaded).or_else(|| target::leaks(loaded, &id_features)),
        ),
        (FindingKind::NearlyGivesLabelAway, leaks.describe_near(loaded)),
        (FindingKind::DuplicatedRows, rows::duplicates(loaded, dependence)),
        (FindingKind::Replicates, rows::replicates(loaded, dependence)),
        (FindingKind::GroupColumn, rows::group_columns(dependence)),
        (FindingKind::SerialDependence, rows::serial(dependence)),
        (FindingKind::GroupDecidesClass, loaded.group_warning()),
        (FindingKind::OutlyingTargets, target::outliers(loaded)),
        (FindingKind::SentinelValues, cells.sentinels(loaded)),
        (FindingKind::OutlyingCells, cells.outliers(loaded)),
        (FindingKind::GapsFollowClass, cells.gaps_by_class(loaded)),
        (FindingKind::RawCounts, columns::raw_counts(loaded, cells.largest())),
        (FindingKind::PossibleId, columns::possible_id(loaded, dependence)),
        (FindingKind::NamesAsDates, columns::names_as_dates(loaded)),
        (FindingKind::ConstantFeatures, cells.constant_features(loaded)),
        (FindingKind::SmallClasses, columns::small_classes(loaded)),
    ];
    let finding = |(kind, text): (FindingKind, Option<String>)| {
        let message = Message::new(text?);
        Some(Finding { kind, message })
    };
    found.into_iter().filter_map(finding).collect()
}

/// The first few of these features, quoted.
fn names(loaded: &Loaded, features: &[usize]) -> String {
    quote_some(features.iter().map(|&feature| &loaded.dataset.columns()[feature].name))
}
