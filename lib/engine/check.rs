//! Ralph's own run of a job's checks.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::site::Site;
use super::{Flow, logs};
use crate::exec::process::{self, which};
use crate::journal::lines::quoted;
use crate::policy::errors::Errors;
use crate::policy::event::{Check, Event, MAIN, Occasion, RUN};
use crate::policy::gate::Checked;
use crate::policy::outcome::{Ending, Outcome};
use crate::policy::shell;
use crate::policy::tasks::TASK_FAULT;
use crate::project::settings::Settings;
use crate::{files, text};

/// How much of a failed check's output the worker gets.
const EXCERPT: usize = 12_000;

#[derive(Clone, Debug)]
pub struct Command {
    pub script: String,
    pub limit: Duration,
    /// A task's own check, as against the project's.
    pub own: bool,
}

pub fn of_project(settings: &Settings) -> impl Iterator<Item = Command> {
    settings.verify.iter().map(|script| Command {
        script: script.clone(),
        limit: settings.verify_timeout,
        own: false,
    })
}

pub fn named(commands: &[Command]) -> String {
    quoted(
        &commands
            .iter()
            .map(|command| &command.script)
            .collect::<Vec<_>>(),
    )
}

impl Site {
    /// Runs `commands` until one fails. With `red`, the errors that the project's commands showed before a task, a
    /// failure with no new error is passed over; a first check then runs them all, to learn those errors.
    pub(super) async fn check(
        &mut self,
        occasion: Occasion,
        commands: &[Command],
        red: Option<&[(String, Errors)]>,
    ) -> Flow<Check> {
        self.tree().await?;
        self.record(Event::CheckStarted {
            occasion,
            command: named(commands),
        })?;
        let number = self
            .run
            .state()
            .run
            .row(&self.job)
            .map_or(0, |row| row.spent.loops);
        let task = if [MAIN, RUN].contains(&self.job.as_str()) {
            String::new()
        } else {
            format!("{}-", text::slug(&self.job))
        };
        let log = self
            .run
            .views
            .folder
            .join(format!("logs/verify-{task}{number}.log"));
        let (file, began) = (logs::fresh(&log)?, Instant::now());
        let mut check = Check {
            occasion,
            result: Checked::Passed,
            command: named(commands),
            exit_code: Some(0),
            seconds: 0.0,
            log: self.run.project.layout.relative(&log),
            output: String::new(),
            errors: Errors::default(),
            red: Vec::new(),
            litter: Vec::new(),
        };
        for command in commands {
            let (code, output, errors) = self.run_one(command, &file, &log).await?;
            if code == Some(0) {
                continue;
            }
            let complained_of = self
                .missing_programs(command)
                .into_iter()
                .find(|program| code == Some(127) && output.contains(&format!("{program}: ")));
            // An earlier failure must not hide a program that a later command lacks.
            let is_plain = |command: &&Command| {
                !text::re!(r"\|\||[;(`=$\n]|(?:^|&& *)(?:\.|source|export|eval) ")
                    .is_match(&command.script)
            };
            let unreached = commands
                .iter()
                .filter(is_plain)
                .find_map(|command| Some((command, self.missing_programs(command).pop()?)));
            if let Some((command, program)) = complained_of
                .map(|program| (command, program))
                .or(unreached)
                .filter(|_| occasion == Occasion::First)
            {
                let why = format!(
                    "the check {} cannot run: `{program}` is not installed",
                    quoted(&[&command.script])
                );
                return Err(Ending::new(
                    Outcome::Error,
                    if command.own { TASK_FAULT } else { "error" },
                    why,
                    format!("install `{program}`, or correct the check"),
                ));
            }
            let was_red = |(script, before): &(String, Errors)| {
                *script == command.script && errors.nothing_new_since(before)
            };
            let no_worse =
                !command.own && code.is_some() && red.is_some_and(|red| red.iter().any(was_red));
            check
                .red
                .extend((!command.own).then(|| (command.script.clone(), errors.clone())));
            if check.result != Checked::Failed {
                check.result = if no_worse {
                    Checked::NoWorse
                } else {
                    Checked::Failed
                };
                (check.command, check.exit_code, check.output, check.errors) =
                    (quoted(&[&command.script]), code, output, errors);
            }
            let learns_errors = occasion == Occasion::First && red.is_some();
            if !no_worse && !learns_errors {
                break;
            }
        }
        check.seconds = began.elapsed().as_secs_f64();
        check.litter = self.workspace.new_files().await?;
        self.workspace
            .check_artifacts
            .extend(check.litter.iter().cloned());
        self.touch();
        self.record(Event::CheckEnded(check.clone()))?;
        self.run
            .prune_logs(file.metadata().map_or(0, |meta| meta.len()));
        Ok(check)
    }

    /// The exit code, or `None` at the time limit; and, for a failure, an excerpt of the output and its errors.
    async fn run_one(
        &self,
        command: &Command,
        file: &File,
        log: &Path,
    ) -> Flow<(Option<i32>, String, Errors)> {
        let open = || -> Result<_> {
            let mut reader = File::open(log)?;
            reader.seek(SeekFrom::End(0))?;
            Ok(([file.try_clone()?, file.try_clone()?], reader))
        };
        let ((outputs, reader), began) = (open()?, Instant::now());
        let watch = || {
            self.run.poll();
            (self.run.must_stop() || began.elapsed() >= command.limit).then_some(())
        };
        let process::Exit { code, cut } = process::supervise(
            &self.shell(&command.script),
            &self.project.layout.root,
            outputs,
            process::Grace::Brief,
            watch,
        )
        .await?;
        match cut {
            Some(()) if self.run.must_stop() => Err(Ending::stopped()),
            None if code == 0 => Ok((Some(0), String::new(), Errors::default())),
            _ => {
                let (output, errors) = digest_output(reader, log);
                Ok((cut.is_none().then_some(code), output, errors))
            }
        }
    }

    /// The programs that the command names and that are not installed. A script in the project that is not there
    /// yet may be the worker's to write.
    fn missing_programs(&self, command: &Command) -> Vec<String> {
        let path = self
            .settings
            .exports
            .iter()
            .rfind(|(name, _)| name == "PATH")
            .map(|(_, path)| path.as_str());
        let built_in = text::re!(
            r"^(?:\[+|:|cd|echo|exit|false|printf|pwd|read|set|test|trap|true|type|ulimit|umask|unset|wait|kill|-.*|[<>0-9].*)$"
        );
        let is_there = |program: &String| {
            built_in.is_match(program) || which(program, &self.project.layout.root, path).is_some()
        };
        let programs = shell::commands(&command.script)
            .into_iter()
            .filter_map(|words| words.into_iter().next());
        programs
            .filter(|program| {
                (program.starts_with('/') || !program.contains('/')) && !is_there(program)
            })
            .collect()
    }
}

/// Both ends of an output of any size, and the errors in all of it.
fn digest_output(reader: File, log: &Path) -> (String, Errors) {
    let (mut reader, mut line) = (BufReader::new(reader), Vec::new());
    let (mut start, mut size, mut errors) = (String::new(), 0, Errors::default());
    while (&mut reader)
        .take(64 << 10)
        .read_until(b'\n', &mut line)
        .is_ok_and(|read| read > 0)
    {
        let text = String::from_utf8_lossy(&line);
        errors.scan(text.trim_end());
        if size <= EXCERPT {
            start.push_str(&text);
        }
        size += line.len();
        line.clear();
    }
    let whole = if size <= EXCERPT {
        start
    } else {
        start + &files::tail(log, EXCERPT as u64)
    };
    (text::plain(text::ends(&whole, EXCERPT).trim_end()), errors)
}
