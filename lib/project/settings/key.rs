//! The description of one setting, from which its flag and its help are made.

use strum::IntoStaticStr;

/// One row of the table of settings.
#[derive(Debug)]
pub struct Key {
    /// The name in `ralph.toml`, such as `max_cost`.
    pub name: &'static str,
    pub form: Form,
    pub group: Group,
    pub help: &'static str,
}

impl Key {
    /// Returns the default as the help words it, if the setting has one.
    pub fn default(&self) -> Option<&'static str> {
        let (_, default) = self.help.rsplit_once("[default: ")?;
        default.strip_suffix(']')
    }
}

/// How a setting is given as a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The flag takes no value.
    Switch,
    /// The flag takes one value, which has this name in the help.
    One(&'static str),
    /// The flag takes one value, and may be repeated.
    Many(&'static str),
}

/// The section of the help that a setting is listed in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
pub enum Group {
    #[strum(serialize = "The job")]
    Job,
    #[strum(serialize = "The worker")]
    Worker,
    Limits,
    #[strum(serialize = "The breaker and the gate")]
    BreakerAndGate,
    #[strum(serialize = "The queue")]
    Queue,
    #[strum(serialize = "Issues and pull requests")]
    Forge,
    #[strum(serialize = "The control room")]
    Room,
    Output,
    Hooks,
}

impl Group {
    /// Returns the heading of the section.
    pub fn heading(self) -> &'static str {
        self.into()
    }
}
