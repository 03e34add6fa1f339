//! The bare repository behind the scripted GitHub, and git's own way of serving it over HTTP.

use std::collections::HashMap;
use std::fs;
use std::io::{Seek, Write};
use std::os::unix::fs::PermissionsExt;

use indoc::indoc;
use tempfile::TempDir;

use super::REPOSITORY;
use crate::kit::forge::{bare_command, git};
use crate::kit::http::{Request, response};

const UPDATE_HOOK: &str = indoc! {r#"
    #!/bin/sh
    if git config --get-all hub.protected | grep -qxF "${1#refs/heads/}"; then
        echo "error: GH006: Protected branch update failed for $1." >&2
        exit 1
    fi
"#};

pub(super) struct Bare(TempDir);

impl Bare {
    pub fn new() -> Self {
        let bare = Self(TempDir::with_prefix("ralph-github-").unwrap());
        bare.git(&["init", "-q", "--bare", "-b", "main"]).unwrap();
        bare.git(&["config", "http.receivepack", "true"]).unwrap();
        let hooks = bare.0.path().join("hooks");
        fs::create_dir_all(&hooks).unwrap();
        fs::write(hooks.join("update"), UPDATE_HOOK).unwrap();
        fs::set_permissions(hooks.join("update"), fs::Permissions::from_mode(0o755)).unwrap();
        bare
    }

    /// Answers one of git's requests, through `git http-backend`.
    pub fn serve(&self, request: &Request) -> Vec<u8> {
        let (path, query) = request.target();
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(&request.body).unwrap();
        input.rewind().unwrap();
        let output = bare_command("git", self.0.path())
            .arg("http-backend")
            .env("GIT_PROJECT_ROOT", self.0.path())
            .env("GIT_HTTP_EXPORT_ALL", "1")
            .env(
                "PATH_INFO",
                path.trim_start_matches(&format!("{REPOSITORY}.git")),
            )
            .env("QUERY_STRING", query)
            .env("REQUEST_METHOD", &request.method)
            .env("CONTENT_TYPE", request.header("content-type"))
            .env("HTTP_CONTENT_ENCODING", request.header("content-encoding"))
            .env("HTTP_GIT_PROTOCOL", request.header("git-protocol"))
            .stdin(input)
            .output()
            .unwrap();

        let mut headers = [httparse::EMPTY_HEADER; 16];
        let parsed = httparse::parse_headers(&output.stdout, &mut headers);
        let (head_length, headers) = parsed.unwrap().unwrap();
        let header = |name| {
            let header = headers.iter().find(|header| header.name == name)?;
            str::from_utf8(header.value).ok()
        };
        let status = header("Status").map_or(200, |line| line[..3].parse().unwrap());
        let content_type = header("Content-Type").unwrap_or("text/plain");
        response(status, content_type, &[], &output.stdout[head_length..])
    }

    pub fn protect(&self, branch: &str) {
        self.git(&["config", "--add", "hub.protected", branch])
            .unwrap();
    }

    pub fn is_protected(&self, branch: &str) -> bool {
        let branches = self.git(&["config", "--get-all", "hub.protected"]);
        branches.is_ok_and(|all| all.lines().any(|own| own == branch))
    }

    /// Returns the commit of each branch, by the branch's name.
    pub fn tips(&self) -> HashMap<String, String> {
        let format = "--format=%(refname:strip=2) %(objectname)";
        let lines = self.git(&["for-each-ref", format, "refs/heads"]).unwrap();
        let pairs = lines.lines().filter_map(|line| line.split_once(' '));
        pairs.map(|(name, id)| (name.into(), id.into())).collect()
    }

    pub fn tip(&self, branch: &str) -> Option<String> {
        self.tips().remove(branch)
    }

    pub fn contains(&self, branch: &str, commit: &str) -> bool {
        self.git(&["merge-base", "--is-ancestor", commit, branch])
            .is_ok()
    }

    /// Returns the hunks of one file's diff.
    pub fn diff(&self, base: &str, commit: &str, path: &str) -> String {
        let range = format!("{base}...{commit}");
        let diff = self.git(&["diff", &range, "--", path]).unwrap();
        diff[diff.find("@@").unwrap_or_default()..].to_owned()
    }

    /// Returns the tree of a merge, or `None` if there is a conflict.
    pub fn merged_tree(&self, base: &str, commit: &str) -> Option<String> {
        self.git(&["merge-tree", "--write-tree", base, commit]).ok()
    }

    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> String {
        let mut arguments = vec!["commit-tree", tree, "-m", message];
        for parent in parents {
            arguments.extend(["-p", parent]);
        }
        self.git(&arguments).unwrap()
    }

    pub fn set(&self, reference: &str, commit: &str) {
        self.git(&["update-ref", reference, commit]).unwrap();
    }

    fn git(&self, arguments: &[&str]) -> Result<String, String> {
        git(self.0.path(), "github", arguments)
    }
}
