//! The contract of the `Forge` trait, which both forges must keep.

mod checks;
mod faults;
mod issues;
mod pulls;
mod scripted_github;

use std::rc::Rc;

use ralph::forge::{Forge, Hints, Token, connect, locate};
use ralph::policy::forge::{Kind, Pull, PullText};

use crate::kit::forge::{Hub, Who};

/// Makes a repository with one commit on `main`, and a client that is signed in as the bot.
fn start(kind: Kind) -> Option<(Hub, Rc<dyn Forge>)> {
    let hub = Hub::start(kind)?;
    hub.commit(Who::Maintainer, "main", "README.md", "A shop\n");
    let forge = sign_in(&hub, &hub.token(Who::Bot));
    Some((hub, forge))
}

fn sign_in(hub: &Hub, secret: &str) -> Rc<dyn Forge> {
    let hints = Hints {
        kind: Some(hub.kind),
        ..Hints::default()
    };
    let token = Token::new(secret, hub.token_variable()).unwrap();
    connect(locate(&hub.origin(), &hints).unwrap(), token)
}

/// Runs a request to its end.
fn wait<T>(request: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(request)
}

/// Runs a request that must succeed.
#[track_caller]
fn ok<T>(request: impl Future<Output = ralph::forge::Result<T>>) -> T {
    wait(request).unwrap()
}

fn text(is_draft: bool) -> PullText {
    PullText {
        title: "Add a cart".into(),
        body: "It has totals.".into(),
        is_draft,
    }
}

/// Opens a pull request from `ralph/cart`, which adds a file `cart` of two lines.
fn open_pull(hub: &Hub, forge: &dyn Forge, text: &PullText) -> Pull {
    hub.commit(Who::Bot, "ralph/cart", "cart", "apples\npears\n");
    ok(forge.open_pull("ralph/cart", "main", text))
}
