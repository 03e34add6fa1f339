//! What a shell command would run, and whether a worker may run it. This reads commands as people and models write
//! them; it is a guard rail, not a sandbox.

use crate::text::re;

/// The simple commands of a command line, each as its words, without leading assignments and keywords.
pub fn commands(line: &str) -> Vec<Vec<String>> {
    let (mut parts, mut part) = (Vec::new(), String::new());
    let (mut quote, mut escaped) = (None, false);
    for c in without_here_documents(line).chars() {
        let redirects = c == '&' && part.ends_with(['>', '<']);
        if !escaped && quote.is_none() && !redirects && ";&|\n()`".contains(c) {
            parts.push(std::mem::take(&mut part));
            continue;
        }
        match (escaped, quote, c) {
            (false, None, '\'' | '"') => quote = Some(c),
            (false, Some(open), _) if c == open => quote = None,
            _ => {}
        }
        escaped = !escaped && c == '\\' && quote != Some('\'');
        part.push(c);
    }
    parts.push(part);
    let preamble = re!(
        r"^(?:[A-Za-z_][A-Za-z0-9_]*=|(?:!|\{|\}|if|then|else|elif|fi|while|until|do|done|time|env|exec|command|sudo)$)"
    );
    let words = parts.iter().map(|part| {
        shlex::split(part).unwrap_or_else(|| part.split_whitespace().map(Into::into).collect())
    });
    let simple = words.map(|words| {
        words
            .into_iter()
            .skip_while(|word| preamble.is_match(word))
            .collect::<Vec<_>>()
    });
    simple.filter(|words| !words.is_empty()).collect()
}

fn without_here_documents(line: &str) -> String {
    let mut end: Option<String> = None;
    let kept = line.lines().filter(|line| {
        if let Some(word) = &end {
            end = (line.trim() != word).then(|| word.clone());
            return false;
        }
        end = re!(r#"<<-? *['"]?([A-Za-z_]+)"#)
            .captures(line)
            .map(|found| found[1].to_owned());
        true
    });
    kept.collect::<Vec<_>>().join("\n")
}

/// The permission rules that let a worker run the programs a check names.
pub fn rules_for(check: &str) -> Vec<String> {
    let plain = |program: &&String| {
        re!(r"^[A-Za-z0-9_./+-]+$").is_match(program)
            && !["exit", "for"].contains(&program.as_str())
    };
    let commands = commands(check);
    let rules = commands.iter().filter_map(|words| {
        let program = words.first().filter(plain)?;
        // A shell can run anything, so it is allowed for the check's own script only.
        match (is_shell(program), words.get(1)) {
            (true, Some(script)) if !script.starts_with('-') => {
                Some(format!("Bash({program} {script} *)"))
            }
            (true, _) => Some(format!("Bash({})", crate::text::shell_words(words))),
            (false, _) => Some(format!("Bash({program} *)")),
        }
    });
    rules.collect()
}

fn is_shell(program: &str) -> bool {
    matches!(
        program.rsplit('/').next(),
        Some("sh" | "bash" | "zsh" | "dash")
    )
}

/// The command that a rule such as `Bash(git commit *)` or `Bash(git commit:*)` allows with any arguments.
pub fn rule_prefix(rule: &str) -> Option<&str> {
    let inner = rule.strip_prefix("Bash(")?.strip_suffix("*)")?;
    Some(inner.strip_suffix([':', ' ']).unwrap_or(inner))
}

/// Whether `rules` allow everything that `line` runs. Substitutions and redirections to files never pass.
pub fn allows(rules: &[String], line: &str) -> bool {
    let allowed = |words: &Vec<String>| {
        let command = words.join(" ");
        let starts = |prefix: &str| {
            prefix.is_empty() || command == prefix || command.starts_with(&format!("{prefix} "))
        };
        [
            "test", "[", "true", "false", "grep", "cat", "ls", "diff", "cmp", "wc", "echo",
        ]
        .contains(&words[0].as_str())
            || rules.iter().any(|rule| {
                rule == "Bash"
                    || *rule == format!("Bash({command})")
                    || rule_prefix(rule).is_some_and(starts)
            })
    };
    let bare = re!(r"[0-9]?>(&[0-9]| ?/dev/null)").replace_all(line, "");
    let sets_environment = re!(r"(?:^|[;&|(\n] *)(?:[A-Za-z_]+=|sudo |env )").is_match(line);
    !bare.contains(['`', '>', '<'])
        && !bare.contains("$(")
        && !sets_environment
        && commands(&bare).iter().all(allowed)
}

/// Commands that destroy or publish work. A worker is denied them unless the user names them.
pub const GUARDED: [&str; 3] = ["git push", "git reset --hard", "git clean"];

/// The guarded commands that none of `rules` names.
pub fn still_guarded(rules: &[String]) -> Vec<String> {
    let named = |command: &str| {
        rules.iter().any(|rule| {
            rule.strip_prefix("Bash(")
                .is_some_and(|rule| rule.starts_with(command))
        })
    };
    GUARDED
        .into_iter()
        .filter(|command| !named(command))
        .map(Into::into)
        .collect()
}

/// Why `line` is denied, if it runs a `guarded` command or deletes one of Ralph's `files`, and the rule that lifts that.
pub fn violation(line: &str, guarded: &[String], files: &[String]) -> Option<(String, String)> {
    nested_violation(line, guarded, files, 3)
}

fn nested_violation(
    line: &str,
    guarded: &[String],
    files: &[String],
    depth: u8,
) -> Option<(String, String)> {
    commands(line).iter().find_map(|words| {
        let (program, arguments) = words.split_first()?;
        let mut action = program.rsplit('/').next()?;
        if is_shell(program) {
            let script = arguments
                .iter()
                .skip_while(|word| !(word.starts_with('-') && word.ends_with('c')))
                .nth(1)?;
            return nested_violation(script, guarded, files, depth.checked_sub(1)?);
        }
        if action == "git" {
            let mut rest = arguments.iter();
            action = loop {
                match rest.next()?.as_str() {
                    "-C" | "-c" | "--git-dir" | "--work-tree" => drop(rest.next()),
                    option if option.starts_with('-') => {}
                    subcommand => break subcommand,
                }
            };
            let hard = action == "reset" && arguments.iter().any(|word| word == "--hard");
            let command = format!("git {action}{}", if hard { " --hard" } else { "" });
            if guarded.contains(&command) {
                return Some((
                    format!("`{command}` can destroy or publish work"),
                    format!("Bash({command} *)"),
                ));
            }
        }
        let names = |path: &str, file: &str| {
            path.trim_start_matches("./").trim_end_matches(['/', '*']) == file
        };
        let removed = files
            .iter()
            .find(|file| arguments.iter().any(|path| names(path, file)));
        removed
            .filter(|_| ["rm", "rmdir", "unlink"].contains(&action))
            .map(|file| (format!("Ralph needs `{file}`"), format!("Bash(rm {file})")))
    })
}
