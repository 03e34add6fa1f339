//! The text of `tasks/queue.md`: a YAML `tasks:` list, bare or fenced, among whatever else its owner wrote.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Value, json};

use crate::policy::plan::is_fence;
use crate::policy::tasks::{self, Task, USUAL_PRIORITY};
use crate::project::settings::{Raw, value};
use crate::text::{digest, re};
use crate::yaml::{self, Edit, Entries, Fault, Mapping};

pub struct Document {
    text: String,
    /// From the `tasks:` line to the end of its list.
    list: Range<usize>,
    mappings: Vec<Mapping>,
    pub tasks: Vec<Task>,
}

fn line_of(text: &str, offset: usize) -> usize {
    text[..offset].bytes().filter(|byte| *byte == b'\n').count() + 1
}

/// The first line from `from` on that `pattern` matches, outside sections that only show the format.
fn find(text: &str, from: usize, pattern: &regex::Regex) -> Option<Range<usize>> {
    let (mut offset, mut is_example) = (0, false);
    text.split_inclusive('\n').find_map(|line| {
        let at = offset..offset + line.len();
        offset = at.end;
        if re!(r"^#{2,6} ").is_match(line) {
            is_example =
                re!(r"(?i)^#+ +(?:task |任务)?(?:examples?|template|format|示例|模板|格式)\W*$")
                    .is_match(line);
        }
        // A line of prose may introduce the fence.
        let introduces = || {
            is_fence(
                text[at.end..]
                    .trim_start()
                    .lines()
                    .next()
                    .unwrap_or_default(),
            ) && line.starts_with('T')
        };
        (at.start >= from && !is_example && pattern.is_match(line) && !introduces()).then_some(at)
    })
}

/// `None` if the text has no list yet.
fn locate(text: &str) -> Result<Option<Range<usize>>, Fault> {
    let opening = re!(r#"(?i)^ *"?tasks"? *:[ \t]*(?:(?:[\[#~]|null).*)?\n"#);
    let task_after = |from| {
        find(
            text,
            from,
            re!(r#"(?i)^[ \t]*- +(?:\{ *)?"?(?:title|id)"? *:|^ +title *:"#),
        )
    };
    let fault = |at: usize, what: String| {
        Err(Fault {
            line: line_of(text, at),
            what,
        })
    };
    let Some(head) = find(text, 0, opening) else {
        let stray = task_after(0).or_else(|| find(text, 0, re!(r"^ *- \[ \]")));
        return stray.map_or(Ok(None), |task| {
            fault(
                task.start,
                "there is no YAML `tasks:` list above this task".into(),
            )
        });
    };
    let depth = text[head.clone()].len() - text[head.clone()].trim_start().len();
    let last_task = std::iter::successors(Some(head.clone()), |task| {
        re!(r"(?im)^[ \t]*- +[{\w].*:")
            .find_at(text, task.end)
            .map(|found| found.range())
    })
    .last()
    .map_or(0, |task| task.start);
    let mut end = head.end;
    for line in text[head.end..].split_inclusive('\n') {
        let content = line.trim_start();
        let is_margin = !content.is_empty() && line.len() - content.len() <= depth;
        let is_heading = content.starts_with("## ") && end > last_task;
        if is_margin
            && (is_heading || content.starts_with("--") || !content.starts_with(['#', ']', '-']))
        {
            break;
        }
        end += line.len();
    }
    if let Some(second) = find(text, end, opening) {
        return fault(
            second.start,
            format!(
                "a second `tasks:` list, after that of line {}; keep one",
                line_of(text, head.start)
            ),
        );
    }
    match task_after(end) {
        Some(task) => fault(
            end,
            format!(
                "the list ends here, so the task on line {} is not in it; move it in, or indent this line",
                line_of(text, task.start)
            ),
        ),
        None => Ok(Some(head.start..end)),
    }
}

fn task(fields: &Mapping, source: &str) -> Result<Task, Fault> {
    let text = |key| fields.get(source, key, value::text);
    let says = |key, word: &str| {
        fields
            .raw(source, key)
            .is_some_and(|raw| raw.to_string().trim().eq_ignore_ascii_case(word))
    };
    let seconds = |raw: &Raw| {
        value::text(raw)?
            .parse::<u32>()
            .ok()
            .filter(|n| *n > 0)
            .map_or_else(
                || value::duration(raw).map(|time| time.as_secs_f64()),
                |n| Ok(n.into()),
            )
    };
    let check = |raw: &Raw| {
        value::commands(raw).map(|all| {
            if all.len() > 1 {
                format!("({})", all.join(") && ("))
            } else {
                all.concat()
            }
        })
    };
    Ok(Task {
        id: text("id")?.unwrap_or_default(),
        title: text("title")?.ok_or_else(|| Fault {
            line: fields.line("title"),
            what: "this task has no `title`".into(),
        })?,
        description: fields
            .raw(source, "description")
            .map(|raw| raw.to_string())
            .unwrap_or_default(),
        status: fields
            .get(source, "status", |raw| value::text(raw)?.parse())?
            .unwrap_or_default(),
        priority: fields
            .get(source, "priority", |raw| {
                tasks::priority(&value::text(raw)?)
            })?
            .unwrap_or(USUAL_PRIORITY),
        complex: says("agent", "orchestrator")
            || says("complexity", "complex")
            || fields.get(source, "orchestrator", value::switch)? == Some(true),
        verify_cmd: fields
            .get(source, "verify_cmd", check)?
            .or(fields.get(source, "verify", check)?)
            .filter(|check| !check.is_empty()),
        verify_timeout: fields.get(source, "verify_timeout", seconds)?,
        retry_count: fields
            .get(source, "retry_count", value::retries)?
            .unwrap_or(0),
        max_retries: fields.get(source, "max_retries", value::retries)?,
        depends_on: fields
            .get(source, "depends_on", value::list)?
            .unwrap_or_default(),
        parent: text("parent")?,
        file: text("file")?,
        worker: fields.get(source, "worker", value::worker)?,
        model: text("model")?,
        effort: fields
            .get(source, "effort", value::effort)?
            .map(|effort| effort.name().into()),
        max_cost: fields.get(source, "max_cost", value::dollars)?,
        error: fields.raw(source, "error").map(|raw| raw.to_string()),
    })
}

impl Document {
    pub fn parse(mut text: String) -> Result<Self, Fault> {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        let list = locate(&text)?.unwrap_or_else(|| {
            let start = text.len();
            text.push_str("tasks:\n");
            start..text.len()
        });
        let (source, above) = (&text[list.clone()], line_of(&text, list.start) - 1);
        let placed = |fault: Fault| Fault {
            line: fault.line + above,
            ..fault
        };
        let top: Entries<Option<Vec<Mapping>>> = yaml::parse(source).map_err(placed)?;
        let mappings = top
            .0
            .into_iter()
            .find_map(|(_, list)| list.value)
            .unwrap_or_default();
        let mut tasks = mappings
            .iter()
            .map(|fields| task(fields, source))
            .collect::<Result<Vec<_>, _>>()
            .map_err(placed)?;
        let mut twins = HashMap::<String, u32>::new();
        for task in tasks.iter_mut().filter(|task| task.id.is_empty()) {
            let twin = twins
                .entry(task.title.clone())
                .and_modify(|seen| *seen += 1)
                .or_insert(1);
            task.id = format!(
                "task-{:08x}{}",
                digest(&task.title) as u32,
                if *twin > 1 {
                    format!("-{twin}")
                } else {
                    String::new()
                }
            );
        }
        Ok(Self {
            text,
            list,
            mappings,
            tasks,
        })
    }

    /// The text once its tasks are `wanted`: the same tasks in new states, and then any new ones.
    pub fn with(&self, wanted: &[Task]) -> String {
        let source = &self.text[self.list.clone()];
        let mut edits = Vec::new();
        for ((old, new), fields) in self
            .tasks
            .iter()
            .zip(wanted)
            .zip(&self.mappings)
            .filter(|((old, new), _)| old != new)
        {
            let changes = [
                ("id", json!(new.id), fields.raw(source, "id").is_none()),
                ("status", json!(new.status), old.status != new.status),
                (
                    "retry_count",
                    json!(new.retry_count),
                    old.retry_count != new.retry_count,
                ),
                ("error", json!(new.error), old.error != new.error),
            ];
            edits.extend(
                changes
                    .iter()
                    .filter(|(.., differs)| *differs)
                    .map(|(key, value, _)| fields.set(source, key, value)),
            );
        }
        edits.extend(
            wanted
                .get(self.tasks.len()..)
                .filter(|new| !new.is_empty())
                .map(|new| self.appending(source, new)),
        );
        [
            &self.text[..self.list.start],
            &yaml::edited(source, edits),
            &self.text[self.list.end..],
        ]
        .concat()
    }

    fn appending(&self, source: &str, new: &[Task]) -> Edit {
        let block = |indent: usize| -> String {
            let lines = new
                .iter()
                .flat_map(|task| written(task).into_iter().enumerate());
            lines
                .map(|(place, (key, value))| {
                    format!(
                        "{:indent$}{} {key}: {}\n",
                        "",
                        if place == 0 { '-' } else { ' ' },
                        yaml::inline(&value)
                    )
                })
                .collect()
        };
        let (head, colon) = (
            source.lines().next().unwrap_or_default(),
            source.find(':').unwrap_or(0) + 1,
        );
        let Some(last) = self.mappings.last() else {
            let comment = head[colon..]
                .split_once('#')
                .map(|(_, comment)| format!(" #{comment}"))
                .unwrap_or_default();
            return (
                colon..head.len() + 1,
                format!(
                    "{comment}\n{}",
                    block(head.len() - head.trim_start().len() + 2)
                ),
            );
        };
        if let Some(close) = source
            .rfind(']')
            .filter(|_| source[colon..].trim_start().starts_with('['))
        {
            let at = source[..close].trim_end().trim_end_matches(',').len();
            return (
                at..at,
                new.iter()
                    .map(|task| format!(", {}", yaml::inline(&Value::from_iter(written(task)))))
                    .collect(),
            );
        }
        let (lead, end) = last.block(source);
        (
            end..end,
            block(lead.find('-').unwrap_or(lead.len().saturating_sub(2))),
        )
    }
}

/// A new task's fields, in the order in which they are written.
fn written(task: &Task) -> Vec<(&'static str, Value)> {
    let Value::Object(mut fields) = json!(task) else {
        return Vec::new();
    };
    fields.insert(
        "agent".into(),
        if task.complex {
            "orchestrator"
        } else {
            "worker"
        }
        .into(),
    );
    let order = "id title description status priority agent verify_cmd verify_timeout retry_count max_retries depends_on parent file worker model effort max_cost";
    order
        .split(' ')
        .filter_map(|key| Some((key, fields.remove(key)?)))
        .filter(|(_, value)| !value.is_null() && *value != "" && *value != json!([]))
        .collect()
}
