//! `ralph enable`, under the name that the bash tool gave it.

#[path = "../alias.rs"]
mod alias;

fn main() -> std::process::ExitCode {
    alias::run("enable")
}
