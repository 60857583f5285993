//! The options that come from the table of fields.

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, value_parser};

use super::input::word;
use crate::error::Result;
use crate::format::field_table::{filter_fields, settable_fields};
use crate::format::{Assignments, ExtraFilters, Field, Filtering, ValueType};
use crate::workspace::Selection;

fn option(field: &Field, name: &'static str) -> Arg {
    let option = Arg::new(field.key).long(name);
    match field.value_type {
        ValueType::Number { .. } => option
            .value_name(name.to_uppercase())
            .value_parser(value_parser!(i64))
            .allow_negative_numbers(true),
        ValueType::Reference(_) => option.value_name("ID"),
        ValueType::Name => option.value_name("NAME"),
        ValueType::Date | ValueType::Time => option.value_name("DATE"),
        _ => option.value_name(name.to_uppercase()),
    }
}

fn given(matches: &ArgMatches, field: &Field) -> Option<String> {
    field.option?;
    Some(
        matches
            .get_raw(field.key)?
            .next_back()?
            .to_string_lossy()
            .into_owned(),
    )
}

/// Gives a type that is built by hand the rest of what clap asks for.
macro_rules! built_by_hand {
    ($name:ident) => {
        impl FromArgMatches for $name {
            fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
                Self::read(matches)
            }

            fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
                *self = Self::read(matches)?;
                Ok(())
            }
        }

        impl Args for $name {
            fn augment_args(command: Command) -> Command {
                Self::declare(command)
            }

            fn augment_args_for_update(command: Command) -> Command {
                Self::declare(command)
            }
        }
    };
}

/// What `create` and `update` set. It follows the group `Contents`, and joins it.
pub struct FieldOptions(pub Assignments);

built_by_hand!(FieldOptions);

impl FieldOptions {
    fn declare(mut command: Command) -> Command {
        for field in settable_fields() {
            if let Some(name) = field.option {
                command = command.arg(option(field, name).help(field.about).group("Contents"));
            }
        }
        command
    }

    fn read(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut assignments = Assignments::default();
        for field in settable_fields() {
            if let Some(value) = given(matches, field) {
                assignments.set(field.key, value);
            }
        }
        Ok(Self(assignments))
    }
}

#[derive(Args)]
#[group(id = "Filters")]
struct UsualFilters {
    /// Only tickets of this epic
    #[arg(long, value_name = "ID")]
    epic: Option<String>,
    /// Only those with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only tickets assigned to this owner
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// Only tickets of this priority
    #[arg(long)]
    priority: Option<String>,
}

/// What narrows a listing.
pub struct Filters {
    usual: UsualFilters,
    extra: ExtraFilters,
}

built_by_hand!(Filters);

impl Filters {
    fn declare(mut command: Command) -> Command {
        command = UsualFilters::augment_args(command);
        for (field, filtering) in filter_fields() {
            if let Some(name) = field.option {
                let help = match filtering {
                    Filtering::UpTo => {
                        format!("Only tickets whose `{}` is this or earlier", field.key)
                    }
                };
                command = command.arg(option(field, name).help(help).group("Filters"));
            }
        }
        command
    }

    fn read(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut extra = ExtraFilters::default();
        for (field, _) in filter_fields() {
            if let Some(value) = given(matches, field) {
                extra.set(field.key, &value);
            }
        }
        Ok(Self {
            usual: UsualFilters::from_arg_matches(matches)?,
            extra,
        })
    }

    pub fn selection(self) -> Result<Selection> {
        let UsualFilters {
            epic,
            tag,
            owner,
            priority,
        } = self.usual;
        Ok(Selection {
            epic,
            tag,
            owner,
            priority: word(&priority)?,
            extra: self.extra,
        })
    }
}
