//! A flag for each setting, made from the one list of them.

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use ralph::project::settings::{Entry, Form, KEYS, Key, Raw, Settings, Source, USUAL_LANES};

/// The bash tool's spellings: setting, long flag, short flag.
const SPELLINGS: [(&str, Option<&str>, Option<char>); 7] = [
    ("calls_per_hour", Some("calls"), Some('c')),
    ("max_loops", Some("max-iterations"), None),
    ("prompt", None, Some('p')),
    ("verbose", None, Some('v')),
    ("timeout", None, Some('t')),
    ("live", None, Some('l')),
    ("notify", None, Some('n')),
];

/// The settings given on the command line. `--help` lists none of them, and `--help-all` all.
#[derive(Clone, Debug, Default)]
pub struct Flags(pub Vec<Entry>);

impl Flags {
    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|entry| entry.key == key)
    }
}

pub fn entry(key: &str, raw: Raw) -> Entry {
    Entry {
        key: key.into(),
        raw,
        source: Source::Flag,
    }
}

fn flag(key: &'static Key) -> Arg {
    let mut arg = Arg::new(key.name)
        .long(key.name.replace('_', "-"))
        .help(key.help)
        .help_heading(key.group.heading())
        .hide(true);
    if let Some((_, long, short)) = SPELLINGS.into_iter().find(|(name, ..)| *name == key.name) {
        arg = arg.visible_aliases(long).short(short);
    }
    match key.form {
        Form::Switch => arg
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_name("BOOL"),
        Form::One(name) if key.name == "parallel" => arg
            .num_args(0..=1)
            .default_missing_value(USUAL_LANES)
            .value_name(name),
        Form::One(name) => arg
            .value_name(name)
            .allow_negative_numbers(true)
            .allow_hyphen_values(name == "TEXT"),
        Form::Many(name) => arg.value_name(name).action(ArgAction::Append),
    }
}

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        let fresh = Arg::new("no_continue")
            .long("no-continue")
            .action(ArgAction::SetTrue)
            .help("Start a new session in every loop")
            .help_heading("The worker")
            .hide(true);
        command.args(KEYS.iter().map(flag)).arg(fresh)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = KEYS.iter().filter_map(|key| {
            let mut values: Vec<String> = matches.get_many(key.name)?.cloned().collect();
            Some(entry(
                key.name,
                if matches!(key.form, Form::Many(_)) {
                    Raw::List(values)
                } else {
                    Raw::Text(values.pop()?)
                },
            ))
        });
        let fresh = matches
            .get_flag("no_continue")
            .then(|| entry("session_continuity", Raw::Text("false".into())));
        let entries: Vec<Entry> = given.chain(fresh).collect();
        Settings::default()
            .apply(&entries)
            .map(|()| Self(entries))
            .map_err(|error| {
                let (cause, hint) = ralph::error::explain(&error);
                clap::Error::raw(
                    ErrorKind::InvalidValue,
                    format!("{cause}\n  hint: {}\n", hint.unwrap_or_default()),
                )
            })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
