//! What a path holds at one time: a file, a link, or nothing.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::disk::{self, Access};
use crate::files::any_path;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Version {
    /// No file and no link is there. A folder may be.
    Absent,
    File {
        /// The file that has the bytes. For a saved version, this is a name in the swap's folder.
        bytes: PathBuf,
        access: Access,
    },
    Link {
        #[serde(with = "any_path")]
        target: PathBuf,
    },
}

impl Version {
    /// Returns what is at `path` under `root`. What lies beyond a link is absent.
    pub fn at(root: &Path, path: &Path) -> Result<Self> {
        let Some(place) = disk::reach(root, path)? else {
            return Ok(Self::Absent);
        };
        let Some(metadata) = disk::metadata(&place)? else {
            return Ok(Self::Absent);
        };
        if metadata.is_symlink() {
            let target = fs::read_link(&place)?;
            return Ok(Self::Link { target });
        }
        if !metadata.is_file() || is_spelled_otherwise(&place) {
            return Ok(Self::Absent);
        }
        Ok(Self::File {
            bytes: place,
            access: Access::of(&metadata),
        })
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    /// Returns this version with its bytes in a synced copy, called `name`, in the swap's `folder`.
    pub fn saved_as(self, folder: &Path, name: &str) -> Result<Self> {
        let Self::File { bytes, access } = self else {
            return Ok(self);
        };
        let copy = folder.join(name);
        disk::copy(&folder.join(bytes), &copy)?;
        disk::sync(&copy)?;
        let bytes = name.into();
        Ok(Self::File { bytes, access })
    }

    /// Returns whether two versions have the same content and mode.
    pub fn equals(&self, other: &Self, folder: &Path) -> Result<bool> {
        Ok(self.mode() == other.mode() && self.has_content_of(other, folder)?)
    }

    /// Returns whether two versions differ in their modes at most.
    pub fn has_content_of(&self, other: &Self, folder: &Path) -> Result<bool> {
        match (self, other) {
            (Self::Absent, Self::Absent) => Ok(true),
            (Self::Link { target: one }, Self::Link { target: two }) => {
                Ok(one.as_os_str() == two.as_os_str())
            }
            (Self::File { bytes: one, .. }, Self::File { bytes: two, .. }) => {
                have_same_bytes(&folder.join(one), &folder.join(two))
                    .with_context(|| format!("cannot read {}", one.display()))
            }
            _ => Ok(false),
        }
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Self::File { access, .. } => Some(access.mode),
            Self::Absent | Self::Link { .. } => None,
        }
    }

    /// Writes this version, with a fresh time, under a name that is free.
    pub fn write(&self, folder: &Path, place: &Path) -> Result<()> {
        match self {
            Self::Absent => Ok(()),
            Self::Link { target } => {
                disk::step(place, || std::os::unix::fs::symlink(target, place))
            }
            Self::File { bytes, access } => {
                let file = disk::copy(&folder.join(bytes), place)?;
                access.grant(&file);
                disk::freshen(&file);
                disk::step(place, || file.sync_all())
            }
        }
    }
}

/// Where names ignore case, `Cart.py` finds `cart.py` too. If the change renamed the one to the
/// other, the file must count for its true name alone.
fn is_spelled_otherwise(place: &Path) -> bool {
    let real = place.canonicalize().unwrap_or_default();
    let (Some(asked), Some(real)) = (place.file_name(), real.file_name()) else {
        return false;
    };
    asked != real && asked.as_bytes().eq_ignore_ascii_case(real.as_bytes())
}

/// Compares two files piece by piece, since they may be of any size.
fn have_same_bytes(one: &Path, two: &Path) -> io::Result<bool> {
    let mut one = BufReader::new(File::open(one)?);
    let mut two = BufReader::new(File::open(two)?);
    loop {
        let left = one.fill_buf()?;
        let right = two.fill_buf()?;
        let length = left.len().min(right.len());
        if length == 0 {
            return Ok(left.len() == right.len());
        }
        if left[..length] != right[..length] {
            return Ok(false);
        }
        one.consume(length);
        two.consume(length);
    }
}
