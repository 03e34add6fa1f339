//! A flag for each setting, made from the library's list of settings.

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use ralph::error::explain;
use ralph::project::settings::{Entry, Form, KEYS, Key, Raw, Settings, Source, USUAL_LANES};

/// The id of `--no-continue`, the bash tool's way to switch `session_continuity` off.
const NO_CONTINUE: &str = "no_continue";
/// The name of a value that is free text, and so may start with a hyphen.
const FREE_TEXT: &str = "TEXT";

/// The settings given on the command line. `--help` hides them, and `--help-all` lists them.
#[derive(Clone, Debug, Default)]
pub struct Flags(pub Vec<Entry>);

impl Flags {
    /// Returns whether the setting `key` is given.
    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|entry| entry.key == key)
    }

    /// Returns these flags followed by `later`, which overrule them.
    pub fn followed_by(&self, later: Self) -> Self {
        let mut entries = self.0.clone();
        entries.extend(later.0);
        Self(entries)
    }
}

/// Makes a setting's value as if a flag had given it.
pub fn entry(key: &str, raw: Raw) -> Entry {
    Entry {
        key: key.into(),
        raw,
        source: Source::Flag,
    }
}

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        let no_continue = Arg::new(NO_CONTINUE)
            .long("no-continue")
            .action(ArgAction::SetTrue)
            .help("Start a new session in every loop")
            .help_heading("The worker")
            .hide(true);
        command.args(KEYS.iter().map(flag_for)).arg(no_continue)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

/// Defines the flag of a setting: `max_cost` becomes `--max-cost`.
fn flag_for(key: &'static Key) -> Arg {
    let flag = Arg::new(key.name)
        .long(key.name.replace('_', "-"))
        .help(key.help)
        .help_heading(key.group.heading())
        .hide(true);
    let flag = with_bash_spelling(flag, key.name);
    match key.form {
        // `--live` switches a setting on, and `--live=false` switches it off.
        Form::Switch => flag
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_name("BOOL"),
        Form::One(value_name) if key.name == "parallel" => flag
            .num_args(0..=1)
            .default_missing_value(USUAL_LANES)
            .value_name(value_name),
        Form::One(value_name) => flag
            .value_name(value_name)
            .allow_negative_numbers(true)
            .allow_hyphen_values(value_name == FREE_TEXT),
        Form::Many(value_name) => flag.value_name(value_name).action(ArgAction::Append),
    }
}

/// Adds the bash tool's spelling of a setting's flag, if it has another.
fn with_bash_spelling(flag: Arg, setting: &str) -> Arg {
    match setting {
        "calls_per_hour" => flag.visible_alias("calls").short('c'),
        "max_loops" => flag.visible_alias("max-iterations"),
        "prompt" => flag.short('p'),
        "verbose" => flag.short('v'),
        "timeout" => flag.short('t'),
        "live" => flag.short('l'),
        "notify" => flag.short('n'),
        _ => flag,
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut entries = Vec::new();
        for key in KEYS {
            if let Some(raw) = given_value(matches, key) {
                entries.push(entry(key.name, raw));
            }
        }
        if matches.get_flag(NO_CONTINUE) {
            entries.push(entry("session_continuity", Raw::Text("false".into())));
        }
        validate(&entries)?;
        Ok(Self(entries))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// Returns all the values of a flag that may be repeated, or else the last one.
fn given_value(matches: &ArgMatches, key: &Key) -> Option<Raw> {
    let mut values: Vec<String> = matches.get_many(key.name)?.cloned().collect();
    match key.form {
        Form::Many(_) => Some(Raw::List(values)),
        Form::Switch | Form::One(_) => values.pop().map(Raw::Text),
    }
}

/// Tries the values on the default settings, so that a bad one is reported as wrong usage.
fn validate(entries: &[Entry]) -> Result<(), clap::Error> {
    Settings::default().apply(entries).map_err(|error| {
        let (cause, hint) = explain(&error);
        let message = format!("{cause}\n  hint: {}\n", hint.unwrap_or_default());
        clap::Error::raw(ErrorKind::InvalidValue, message)
    })
}
