//! Choosing the shortest text that tells a function from its namesakes.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::bodies::Body;
use crate::{shortest_distinct, units};

/// Stands between a file's name and its number, where the folders have been dropped.
const NUMBER_SIGN: &str = " #";

pub(super) struct Texts {
    /// Its file's name, or else its binary's, or else the end of its file's path.
    pub(super) qualifier: Option<String>,
    /// Its file's name, with a number if a namesake's file has that name too: `util.c #2`.
    pub(super) short_file: Option<String>,
}

/// The texts of each function, which is given by its bodies.
pub(super) fn choose(functions: &[Vec<Body>]) -> Vec<Texts> {
    let bodies: Vec<&Body> = functions.iter().filter_map(|bodies| representative(bodies)).collect();
    let paths: Vec<&str> = bodies.iter().map(|body| body.file.as_deref().unwrap_or("")).collect();
    let files = counts(bodies.iter().filter_map(|body| file_name(body)));
    let modules = counts(functions.iter().flat_map(|bodies| module_names(bodies)));
    let is_sampled = |bodies: &Vec<Body>| bodies.iter().any(|body| body.runs != 0);
    let sampled = functions.iter().filter(|bodies| is_sampled(bodies)).count();

    let mut numbers: HashMap<&str, u32> = HashMap::new();
    let mut texts = Vec::new();
    for (at, path_end) in shortest_distinct(&paths).into_iter().enumerate() {
        let (file, module) = (file_name(bodies[at]), bodies[at].module_name());
        let is_alone_in_modules =
            module_names(&functions[at]).iter().all(|name| modules[name] == 1);
        let qualifier = (file.filter(|file| files[file] == 1))
            .or(module.filter(|_| is_alone_in_modules || file.is_none()))
            .or(file.map(|_| path_end));
        // A namesake that has no samples is in no table, and so is no reason for a longer label.
        let is_alone = functions.len() == 1 || (sampled == 1 && is_sampled(&functions[at]));
        let short_file = file.map(|file| {
            let number = numbers.entry(file).or_default();
            *number += 1;
            if files[file] == 1 { file.into() } else { format!("{file}{NUMBER_SIGN}{number}") }
        });
        let qualifier = qualifier.filter(|_| !is_alone);
        texts.push(Texts { qualifier: qualifier.map(String::from), short_file });
    }
    texts
}

/// One that has a file, from the latest run.
fn representative<'a, 'module>(bodies: &'a [Body<'module>]) -> Option<&'a Body<'module>> {
    bodies.iter().max_by_key(|body| (body.file.is_some(), body.module.is_some(), body.runs))
}

fn module_names<'a>(bodies: &'a [Body]) -> BTreeSet<&'a str> {
    bodies.iter().filter_map(Body::module_name).collect()
}

/// Without the number that an earlier copy gave it.
fn file_name<'a>(body: &'a Body) -> Option<&'a str> {
    units::file_name(body.file.as_deref()?).split(NUMBER_SIGN).next()
}

fn counts<'a>(texts: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for text in texts {
        *counts.entry(text).or_default() += 1;
    }
    counts
}
