//! Turns settings into [`ResolvedSettings`], refusing all that a search could not run.

use swarmsift_text::did_you_mean;
use swarmsift_types::{ARCHIPELAGO, Budget, Command, Prefilter, PythonCode, Settings, Value};

use super::migration::{MigrationPolicy, island_parameters};
use super::schedule::Schedule;
use crate::parameter::{Parameters, STEPWISE_POPULATION};
use crate::toolkit::IterationCost;
use crate::{Algorithm, Family, SettingError, algorithm, algorithms, python};

/// The most evaluations in one search. Traces count in 32 bits, and algorithms whose batches vary may exceed their
/// plan.
pub const MAX_EVALUATIONS: u64 = 1_000_000_000;
/// The most individuals on all islands together.
const MAX_INDIVIDUALS: usize = 10_000;
/// The most migrations in one search, since each one is stored.
const MAX_MIGRATIONS: u64 = 1_000_000;

fn require(condition: bool, key: &str, message: impl Into<String>) -> Result<(), SettingError> {
    if condition {
        Ok(())
    } else {
        Err(SettingError::new(key, message))
    }
}

/// Checked settings, with names looked up, defaults filled in and the budget shared out.
pub struct ResolvedSettings {
    /// One entry for each island. A search without islands has one.
    pub islands: Vec<ResolvedIsland>,
    /// `None` for a search without islands.
    pub migration: Option<MigrationPolicy>,
    pub max_features: Option<usize>,
    /// The filter, and the number of features that it keeps.
    pub prefilter: Option<(&'static Algorithm, usize)>,
}

impl ResolvedSettings {
    pub fn individuals(&self) -> usize {
        self.islands.iter().map(|island| island.schedule.population).sum()
    }

    pub fn max_migrations(&self) -> u64 {
        let iterations = self.islands.iter().map(|island| island.schedule.iterations).max();
        (self.migration.as_ref()).map_or(0, |migration| migration.max_migrations(iterations.unwrap_or(0)))
    }

    /// Checks the limits that apply to all islands together.
    fn check_totals(&self) -> Result<(), SettingError> {
        let evaluations: u64 = self.islands.iter().map(|island| island.schedule.evaluations).sum();
        let too_long = format!("this budget comes to {evaluations} evaluations; the limit is {MAX_EVALUATIONS}");
        require(evaluations <= MAX_EVALUATIONS, "budget", too_long)?;
        let Some(migration) = &self.migration else {
            return Ok(());
        };

        let individuals = self.individuals();
        let too_large = format!("these islands hold {individuals} individuals; the limit is {MAX_INDIVIDUALS}");
        require(individuals <= MAX_INDIVIDUALS, "islands.count", too_large)?;
        let smallest = self
            .islands
            .iter()
            .map(|island| island.schedule.population)
            .min()
            .unwrap_or(0);
        let too_small = format!(
            "an island of {smallest} individuals cannot send {} migrants",
            migration.migrants
        );
        require(migration.migrants <= smallest, "islands.migrants", too_small)?;
        let migrations = self.max_migrations();
        let too_frequent = format!(
            "this would record {migrations} migrations in a search; the limit is {MAX_MIGRATIONS}, so raise `interval`"
        );
        require(migrations <= MAX_MIGRATIONS, "islands.interval", too_frequent)
    }
}

/// What proposes an island's candidates.
#[derive(Clone)]
pub enum OptimizerKind {
    BuiltIn(&'static Algorithm),
    Command(Command),
    Python(PythonCode),
}

/// One island's optimizer, parameters and budget.
pub struct ResolvedIsland {
    pub optimizer: OptimizerKind,
    pub parameters: Parameters,
    pub schedule: Schedule,
}

impl ResolvedIsland {
    pub fn new(optimizer: OptimizerKind, parameters: Parameters, budget: Budget) -> Self {
        let cost = match optimizer {
            OptimizerKind::BuiltIn(algorithm) if algorithm.family.has_generations() => {
                Some((algorithm.code.iteration_cost)(&parameters))
            }
            OptimizerKind::Python(_) => Some(IterationCost::Varying(parameters.population())),
            _ => None,
        };
        Self {
            schedule: Schedule::new(budget, parameters.population(), cost),
            optimizer,
            parameters,
        }
    }

    pub fn with_defaults(algorithm: &'static Algorithm, budget: Budget) -> Self {
        Self::new(
            OptimizerKind::BuiltIn(algorithm),
            Parameters::defaults(algorithm.parameters),
            budget,
        )
    }
}

pub fn resolve(settings: &Settings, budget: Budget) -> Result<ResolvedSettings, SettingError> {
    let (Budget::Iterations(amount) | Budget::Evaluations(amount)) = budget;
    let in_range = (1..=MAX_EVALUATIONS).contains(&amount);
    require(
        in_range,
        "budget",
        format!("the budget must be from 1 to {MAX_EVALUATIONS}, not {amount}"),
    )?;
    require(
        settings.max_features != Some(0),
        "max_features",
        "`max_features` must be at least 1",
    )?;
    let prefilter = settings.prefilter.as_ref().map(resolve_prefilter).transpose()?;
    let migration = resolve_migration(settings)?;
    let optimizers = resolve_optimizers(settings)?;

    let count = migration.as_ref().map_or(1, |migration| migration.count);
    let too_few = format!(
        "a mix of {} algorithms needs as many islands, not {count}",
        optimizers.len()
    );
    require(optimizers.len() <= count, "islands.count", too_few)?;
    let too_many = format!("{count} islands cannot share {amount} evaluations");
    let last_share = budget_share(budget, count - 1, count);
    require(last_share != Budget::Evaluations(0), "islands.count", too_many)?;
    let islands = (0..count)
        .zip(optimizers.into_iter().cycle())
        .map(|(island, (optimizer, parameters))| {
            ResolvedIsland::new(optimizer, parameters, budget_share(budget, island, count))
        })
        .collect();

    let resolved = ResolvedSettings {
        islands,
        migration,
        max_features: settings.max_features,
        prefilter,
    };
    resolved.check_totals()?;
    Ok(resolved)
}

/// The budget of one of `count` islands. Evaluations are split equally, and the first islands get the remainder.
fn budget_share(budget: Budget, island: usize, count: usize) -> Budget {
    match budget {
        Budget::Iterations(_) => budget,
        Budget::Evaluations(total) => Budget::Evaluations((total + (count - 1 - island) as u64) / count as u64),
    }
}

fn resolve_migration(settings: &Settings) -> Result<Option<MigrationPolicy>, SettingError> {
    let Some(islands) = &settings.islands else {
        return Ok(None);
    };
    require(
        !settings.runs_command(),
        "islands",
        "a command cannot run on islands, since it takes no migrants",
    )?;
    let parameters = Parameters::resolve(island_parameters(), &islands.parameters, "islands");
    Ok(Some(MigrationPolicy::new(
        &parameters.map_err(|error| error.within("islands"))?,
    )))
}

/// The optimizers that the islands take in turn: the members of a mix, or else the one named.
fn resolve_optimizers(settings: &Settings) -> Result<Vec<(OptimizerKind, Parameters)>, SettingError> {
    if settings.members().is_empty() {
        return Ok(vec![resolve_optimizer(settings)?]);
    }
    require(
        settings.python.is_none(),
        "python",
        "islands with `members` run those: make the Python optimizer one of them",
    )?;
    let misnamed = format!(
        "islands with `members` run those and not `{}`: name them `{ARCHIPELAGO}`",
        settings.name
    );
    require(settings.name == ARCHIPELAGO, "name", misnamed)?;
    Parameters::resolve(&[], &settings.parameters, "a mix of islands")?;
    let resolve_member = |member: &Settings| {
        let shared = |key| format!("all islands share one `{key}`: set it for the whole archipelago");
        require(member.max_features.is_none(), "max_features", shared("max_features"))?;
        require(member.prefilter.is_none(), "prefilter", shared("prefilter"))?;
        require(
            member.islands.is_none(),
            "islands",
            "an island cannot have islands of its own",
        )?;
        resolve_optimizer(member)
    };
    let members = settings.members().iter().enumerate();
    members
        .map(|(index, member)| resolve_member(member).map_err(|e| e.within(&format!("islands.members.{index}"))))
        .collect()
}

fn resolve_optimizer(settings: &Settings) -> Result<(OptimizerKind, Parameters), SettingError> {
    if let Some(code) = &settings.python {
        require(
            settings.command.is_none(),
            "python",
            "give `python` or `command`, not both",
        )?;
        let (ours, theirs) = python::split_parameters(&settings.parameters);
        let mut parameters = Parameters::resolve(python::PARAMETERS, &ours, "a Python optimizer")?;
        parameters.0.extend(theirs);
        return Ok((OptimizerKind::Python(code.clone()), parameters));
    }
    if let Some(command) = &settings.command {
        let has_program = command.argv.first().is_some_and(|program| !program.is_empty());
        require(has_program, "command", "`command` must name a program")?;
        for (name, value) in &settings.parameters {
            let finite = !matches!(value, Value::Number(number) if !number.is_finite());
            require(finite, name, format!("`{name}` must be finite, not {value}"))?;
            if name == STEPWISE_POPULATION.name {
                STEPWISE_POPULATION
                    .accept(value)
                    .map_err(|message| SettingError::new(name, message))?;
            }
        }
        return Ok((
            OptimizerKind::Command(command.clone()),
            Parameters(settings.parameters.clone()),
        ));
    }
    require(
        settings.name != ARCHIPELAGO,
        "name",
        "an `archipelago` needs islands with at least one member",
    )?;
    let algorithm = algorithm(&settings.name).ok_or_else(|| {
        let hint = did_you_mean(&settings.name, algorithms().iter().map(|algorithm| algorithm.name));
        SettingError::new("name", format!("unknown algorithm `{}`; {hint}", settings.name))
    })?;
    let parameters = Parameters::resolve(
        algorithm.parameters,
        &settings.parameters,
        &format!("`{}`", settings.name),
    )?;
    (algorithm.code.check)(&parameters)?;
    Ok((OptimizerKind::BuiltIn(algorithm), parameters))
}

fn resolve_prefilter(prefilter: &Prefilter) -> Result<(&'static Algorithm, usize), SettingError> {
    let filters = || {
        algorithms()
            .iter()
            .filter(|algorithm| algorithm.family == Family::Filter)
    };
    let filter = filters()
        .find(|filter| filter.name == prefilter.filter)
        .ok_or_else(|| {
            let hint = did_you_mean(&prefilter.filter, filters().map(|filter| filter.name));
            SettingError::new(
                "prefilter.filter",
                format!("unknown filter `{}`; {hint}", prefilter.filter),
            )
        })?;
    require(
        prefilter.top > 0,
        "prefilter.top",
        "a prefilter's `top` must be at least 1",
    )?;
    Ok((filter, prefilter.top))
}
