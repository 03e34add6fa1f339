//! A night that needs no tending: the quota, questions, the phone, `ralph allow` and `ralph ps`.

mod allow;
mod phone;
mod ps;
mod questions;
mod quota;
