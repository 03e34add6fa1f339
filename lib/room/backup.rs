//! Saves an agent's data without its secrets, and brings it back.

use std::fs::{self, File};
use std::io::{Cursor, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::Local;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::error::problem;
use crate::policy::secrets;
use crate::room::{Agent, Room};
use crate::{files, text, yaml};

const SAVED: [&str; 5] = ["SOUL.md", "config.yaml", "memories", "skills", "cron"];
/// The archive's list of what was left out, a line each.
const MANIFEST: &str = "SECRETS-TO-RESTORE.txt";
const REMOVED: &str = "<removed from the backup>";
const MAX_UNPACKED: u64 = 1 << 30;

pub struct Moved {
    pub archive: PathBuf,
    pub files: usize,
    /// What a person must put back, by name.
    pub secrets: Vec<String>,
}

fn data_folder(agent: &Agent) -> Result<&Path> {
    agent.data_dir.as_deref().ok_or_else(|| {
        problem(
            format!("{} has no `data_dir`", agent.name),
            "give it one in the registry",
        )
    })
}

/// The names and values in the folder's `.env`, and the values in its `auth.json`.
fn known_secrets(folder: &Path) -> Result<(Vec<String>, Vec<String>)> {
    let [env, auth] = [".env", "auth.json"].map(|name| files::read(&folder.join(name)));
    let (env, auth) = (env?.unwrap_or_default(), auth?);
    let pairs: Vec<[&str; 2]> =
        text::re!(r#"(?m)^ *(?:export +)?(\w+) *= *(?:"([^"\n]+)"|'([^'\n]+)'|(\S+))"#)
            .captures_iter(&env)
            .map(|found| found.extract().1)
            .collect();
    let names = pairs
        .iter()
        .map(|[name, _]| format!(".env: {name}"))
        .chain(auth.as_ref().map(|_| "auth.json: sign in again".into()))
        .collect();
    let is_secret = |[name, value]: &&[&str; 2]| {
        value.len() >= 6
            && (secrets::is_secret_name(name) || text::re!(r"^[\w+=-]{24,}$").is_match(value))
    };
    let auth = auth.unwrap_or_default();
    let in_auth = secrets::find(&auth, true)
        .into_iter()
        .map(|secret| auth[secret.at].to_owned())
        .filter(|value| value.len() >= 6);
    Ok((
        names,
        pairs
            .iter()
            .filter(is_secret)
            .map(|[_, value]| (*value).to_owned())
            .chain(in_auth)
            .collect(),
    ))
}

pub fn save(room: &Room, agent: &Agent, to: Option<PathBuf>) -> Result<Moved> {
    let folder = data_folder(agent)?;
    let ((mut left_out, values), mut zip, mut count) = (
        known_secrets(folder)?,
        ZipWriter::new(Cursor::new(Vec::new())),
        0,
    );
    for path in SAVED
        .iter()
        .flat_map(|name| {
            [folder.join(name)]
                .into_iter()
                .chain(files::walk(&folder.join(name)))
        })
        .filter(|path| {
            files::inside(folder, &path.to_string_lossy()).is_some()
                && path.is_file()
                && !path.is_symlink()
        })
    {
        let (name, mut bytes) = (
            path.strip_prefix(folder)?.to_string_lossy(),
            fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?,
        );
        let mut text = text::decode(&bytes);
        let has_secret = |text: &str| {
            values.iter().any(|value| text.contains(value))
                || !secrets::find(text, name == "config.yaml").is_empty()
        };
        if secrets::is_private_file(&name)
            || (has_secret(&text)
                && (text.contains('\0') || text.trim_start().starts_with("-----BEGIN")))
        {
            left_out.push(format!("{name}: the whole file"));
            continue;
        }
        if has_secret(&text) {
            let found = secrets::find(&text, name == "config.yaml");
            left_out.push(format!(
                "{name}: {}",
                if found.is_empty() {
                    "a value of .env".into()
                } else {
                    found
                        .iter()
                        .map(|secret| &*secret.name)
                        .collect::<Vec<_>>()
                        .join(", ")
                }
            ));
            text = yaml::edited(
                &text,
                found
                    .into_iter()
                    .map(|secret| (secret.at, REMOVED.into()))
                    .collect(),
            );
            bytes = values
                .iter()
                .fold(text, |text, value| text.replace(value, REMOVED))
                .into();
        }
        zip.start_file(
            name,
            SimpleFileOptions::default().unix_permissions(path.metadata()?.permissions().mode()),
        )?;
        zip.write_all(&bytes)?;
        count += 1;
    }
    if count == 0 {
        return Err(problem(
            format!("{} holds nothing to back up", folder.display()),
            format!(
                "a backup takes {}; check `data_dir` in the registry",
                SAVED.join(", ")
            ),
        ));
    }
    zip.start_file(MANIFEST, SimpleFileOptions::default())?;
    zip.write_all(left_out.join("\n").as_bytes())?;
    let archive = to.unwrap_or_else(|| {
        room.root.join(format!(
            "backups/{0}/{0}-{1}.zip",
            agent.name,
            Local::now().format("%Y%m%d-%H%M%S%.3f")
        ))
    });
    match files::create(&archive, zip.finish()?.into_inner())? {
        true => Ok(Moved {
            archive,
            files: count,
            secrets: left_out,
        }),
        false => Err(problem(
            format!("{} exists already", archive.display()),
            "give another name",
        )),
    }
}

/// With `force`, a file that differs is replaced, and kept as `NAME.before-restore`.
pub fn restore(room: &Room, agent: &Agent, from: Option<PathBuf>, force: bool) -> Result<Moved> {
    let (folder, latest) = (data_folder(agent)?, || {
        files::walk(&room.root.join("backups").join(&agent.name)).pop()
    });
    let archive = from.or_else(latest).ok_or_else(|| {
        problem(
            format!("{} has no backup in backups/", agent.name),
            "give one with `--from FILE`",
        )
    })?;
    let (mut entries, mut secrets) = (Vec::new(), Vec::new());
    let mut unpack = || -> Result<()> {
        let (mut zip, mut room_left) = (ZipArchive::new(File::open(&archive)?)?, MAX_UNPACKED);
        for index in 0..zip.len() {
            let (mut entry, mut bytes) = (zip.by_index(index)?, Vec::new());
            let name = entry
                .enclosed_name()
                .context("it names a path outside the data folder")?;
            room_left = room_left
                .checked_sub((&mut entry).take(room_left + 1).read_to_end(&mut bytes)? as u64)
                .context("it unpacks to more than 1 GB")?;
            match name == Path::new(MANIFEST) {
                true => secrets = text::decode(&bytes).lines().map(Into::into).collect(),
                false => entries.extend(
                    entry
                        .is_file()
                        .then(|| (name, entry.unix_mode().unwrap_or(0o644) & 0o777, bytes)),
                ),
            }
        }
        Ok(())
    };
    unpack().map_err(|error| {
        problem(
            format!("cannot read the backup {}: {error}", archive.display()),
            "give an archive that `ralph room backup` made",
        )
    })?;
    let differs = |name: &Path, bytes: &[u8]| {
        folder.join(name).symlink_metadata().is_ok()
            && fs::read(folder.join(name)).is_ok_and(|present| present != bytes)
    };
    let conflicts: Vec<String> = entries
        .iter()
        .filter(|(name, _, bytes)| differs(name, bytes))
        .map(|(name, ..)| name.display().to_string())
        .collect();
    if !force && !conflicts.is_empty() {
        return Err(problem(
            format!(
                "the restore would overwrite {}; nothing was written",
                text::some_of(conflicts, 5).join(", ")
            ),
            "`--force` replaces them, and keeps each as NAME.before-restore",
        ));
    }
    for (name, mode, bytes) in &entries {
        let path = folder.join(name);
        if differs(name, bytes) {
            files::rename(
                &path,
                &files::unused(path.with_added_extension("before-restore")),
            )?;
        }
        if files::create(&path, bytes)? {
            fs::set_permissions(path, fs::Permissions::from_mode(*mode))?;
        }
    }
    Ok(Moved {
        archive,
        files: entries.len(),
        secrets,
    })
}
