//! Answers the CLI's request for a permission that no rule of its own gives.

use std::path::{Component, Path, PathBuf};

use super::Hook;
use crate::policy::event::Event;
use crate::policy::shell::approval::{self, Disk, Obstacle, Permissions, Places, Refusal};
use crate::policy::tools::{Denial, Tool};
use crate::wording::{Phrase, ToWorker};
use crate::worker::claude_hooks::Answer;

impl Hook<'_> {
    /// Without an answer, the CLI denies the tool in its own words.
    pub(super) fn decide_for_a_person(&mut self, tool: &Tool) -> Option<Answer> {
        let Err(refusal) = self.judge(tool)? else {
            return Some(Answer::Grant);
        };
        let (rule, why) = match &refusal {
            Refusal::NeedsRules(rules) => (rules.join(","), None),
            Refusal::NoRuleHelps(obstacle) => (
                String::new(),
                Some(self.wording.phrase(Phrase::Obstacle(obstacle))),
            ),
        };
        let what = tool.describe();
        self.record(Event::ToolDenied(Denial { what, rule, why }));
        let reason = self.wording.to_worker(ToWorker::NotApproved(&refusal));
        Some(Answer::Withhold(reason))
    }

    fn judge(&self, tool: &Tool) -> Option<Result<(), Refusal>> {
        let setup = &self.setup;
        let temporary = std::env::var_os("TMPDIR").map(|folder| RealDisk.real(folder.as_ref()));
        let may = Permissions {
            rules: &setup.rules,
            forbidding_rules: &setup.forbidding_rules,
            guarded: &setup.guarded,
            places: Places {
                root: &RealDisk.real(&setup.root),
                top: &RealDisk.real(&setup.top),
                home: &RealDisk.real(&std::env::home_dir().unwrap_or_default()),
                temporary: temporary.as_deref(),
                ralphs_files: &setup.files,
                disk: &RealDisk,
            },
        };
        let folder = self.heard.folder().unwrap_or(&setup.root);
        if tool.name == "Bash" {
            return Some(approval::approve(self.heard.command()?, folder, &may));
        }
        // The CLI takes no rule for these files, so none must be advised.
        let obstacle = may
            .places
            .obstacle_to_writing(self.heard.file_to_write()?, folder)?;
        let is_protected = matches!(obstacle, Obstacle::Protected(_));
        is_protected.then_some(Err(Refusal::NoRuleHelps(obstacle)))
    }
}

struct RealDisk;

impl Disk for RealDisk {
    fn real(&self, path: &Path) -> PathBuf {
        let mut real = PathBuf::new();
        for component in path.components() {
            if component == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(component);
            // A link to a file that does not exist yet is followed by a write all the same.
            let dangling = || Some(real.with_file_name("").join(real.read_link().ok()?));
            if let Ok(resolved) = real.canonicalize() {
                real = resolved;
            } else if let Some(target) = dangling() {
                real = crate::files::resolve(Path::new(""), &target.to_string_lossy());
            }
        }
        real
    }

    fn has(&self, path: &Path) -> bool {
        path.exists()
    }
}
