//! Finds what is wrong with the dependencies among tasks.

use std::collections::HashMap;
use std::slice;

/// A task's id, and the ids of the tasks that it depends on.
type Node<'a> = (&'a str, &'a [String]);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GraphFault {
    #[error("the id `{0}` is used twice")]
    DuplicateId(String),
    #[error("`{task}` depends on `{missing}`, and there is no such task")]
    UnknownDependency { task: String, missing: String },
    /// The ids along the cycle. The first of them comes again at the end.
    #[error("the dependencies form a cycle: {}", .0.join(" → "))]
    Cycle(Vec<String>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    NotYet,
    OnThePath,
    Done,
}

impl GraphFault {
    pub(crate) fn find<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Option<Self> {
        let nodes: Vec<Node> = nodes.into_iter().collect();
        let mut places = HashMap::new();
        for (place, (id, _)) in nodes.iter().enumerate() {
            if places.insert(*id, place).is_some() {
                return Some(Self::DuplicateId((*id).to_owned()));
            }
        }
        let mut visits = vec![Visit::NotYet; nodes.len()];
        (0..nodes.len()).find_map(|start| search(start, &nodes, &places, &mut visits))
    }
}

/// Follows the dependencies from one task, depth first. It does without recursion, since a chain
/// may be as long as the queue.
fn search(
    start: usize,
    nodes: &[Node],
    places: &HashMap<&str, usize>,
    visits: &mut [Visit],
) -> Option<GraphFault> {
    if visits[start] == Visit::Done {
        return None;
    }
    // Each entry is a task's place, and its dependencies that are still to be followed.
    let mut path: Vec<(usize, slice::Iter<String>)> = vec![(start, nodes[start].1.iter())];
    visits[start] = Visit::OnThePath;
    while let Some((place, needs)) = path.last_mut() {
        let Some(need) = needs.next() else {
            visits[*place] = Visit::Done;
            path.pop();
            continue;
        };
        let Some(&needed) = places.get(need.as_str()) else {
            return Some(GraphFault::UnknownDependency {
                task: nodes[*place].0.to_owned(),
                missing: need.clone(),
            });
        };
        match visits[needed] {
            Visit::Done => {}
            Visit::NotYet => {
                visits[needed] = Visit::OnThePath;
                path.push((needed, nodes[needed].1.iter()));
            }
            Visit::OnThePath => {
                let ids = path.iter().map(|(place, _)| nodes[*place].0.to_owned());
                let mut cycle: Vec<String> = ids.skip_while(|id| id != need).collect();
                cycle.push(need.clone());
                return Some(GraphFault::Cycle(cycle));
            }
        }
    }
    None
}
