//! Findings about reads that did not come to one certain edge.

use rayon::prelude::*;

use super::ids::some_ids;
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::UnitId;
use crate::link::{Miss, Model, Read};
use crate::state::{Address, Match};
use crate::value::{Cause, CauseKind};
use crate::workspace::Workspace;

/// How many causes, and how many bases, a message names.
const CAUSES_SHOWN: usize = 4;
const BASES_SHOWN: usize = 3;

pub fn unsettled(_: &Workspace, model: &Model) -> Vec<Diagnostic> {
    let findings = (0..model.units.len()).into_par_iter().flat_map_iter(|unit| {
        model.reads(unit).flat_map(move |read| {
            let misses = read.outcome.misses.iter().map(move |miss| missed(model, read, miss));
            let all =
                misses.chain(guessed(model, unit, read)).chain(changed_by_files(model, unit, read));
            all.map(move |finding| {
                let id = model.id(unit);
                let message = format!("{id}: {} {}", read.key.instance.address, finding.message);
                let subject = Some(format!("{id}: {} {}", read.key.instance.address, read.key));
                let finding = Diagnostic { message, subject, ..finding };
                finding.at(read.need.place.clone()).in_module(id)
            })
        })
    });
    findings.collect()
}

fn missed(model: &Model, read: Read, miss: &Miss) -> Diagnostic {
    match miss {
        Miss::Unresolved(causes) => {
            let text = format!(
                "reads {}, which cannot be matched to a root: {}",
                read.key,
                listed(causes)
            );
            Diagnostic::new(Code::UnresolvedState, text, remedy(causes))
        }
        Miss::External { address, nearest } => {
            let mut text = format!("reads {address}, which no root writes");
            if let Some((unit, written)) = nearest {
                text += &format!("; the nearest is {written}, written by {}", model.id(*unit));
            }
            let help = "correct the address; if another repository writes it, list it under `dependencies.external`";
            Diagnostic::new(Code::ExternalState, text, help)
        }
    }
}

fn guessed(model: &Model, unit: UnitId, Read { need, key, outcome }: Read) -> Option<Diagnostic> {
    let uncertain = outcome.targets.iter().filter(|target| !target.certain);
    let evidence = match uncertain.map(|target| target.how).max()? {
        Match::Name => format!("only the block's name points there, and it reads {key}"),
        _ if outcome.bases.is_empty() => format!("{key} fits"),
        _ => {
            let bases = outcome.bases.iter().take(BASES_SHOWN).map(ToString::to_string);
            format!("that rests on {}", bases.collect::<Vec<_>>().join(", or on "))
        }
    };
    let mut causes: Vec<Cause> = need.doubt.iter().chain(&key.unaddressed).cloned().collect();
    for cause in key.addresses.iter().flat_map(Address::causes) {
        if !causes.contains(&cause) {
            causes.push(cause);
        }
    }
    let targets = || outcome.targets.iter().map(|target| target.unit);
    let ids = some_ids(model, targets(), outcome.targets.len());
    let mut text = format!("is taken to read {ids}: {evidence}");
    if !causes.is_empty() {
        text += &format!("; {}", listed(&causes));
    }
    if !outcome.further.is_empty() {
        let further = some_ids(model, outcome.further.iter().copied(), outcome.further_count);
        text += &format!(". Less closely, {further} would fit too");
    }
    let edges = || targets().filter_map(|to| model.edge(unit, to));
    let unordered: Vec<UnitId> = edges().filter(|edge| !edge.orders).map(|edge| edge.to).collect();
    if unordered.is_empty() {
        text += ". It orders jobs";
    } else {
        let why = match edges().any(|edge| edge.is_unordered_by_rule) {
            true => "`dependencies.unordered` says so",
            false => "that would close a cycle",
        };
        let ids = some_ids(model, unordered.iter().copied(), unordered.len());
        text += &format!(". It does not order jobs after {ids}, since {why}");
    }
    let remedy = match causes.is_empty() {
        true => "give each root its whole backend address, in its block or under `roots:`".into(),
        false => remedy(&causes),
    };
    Some(Diagnostic::new(Code::GuessedDependency, text, format!("to make it certain, {remedy}")))
}

fn changed_by_files(model: &Model, unit: UnitId, read: Read) -> Option<Diagnostic> {
    let mut others = read.outcome.with_other_files.iter();
    let (to, assumption) = others.find(|(to, _)| model.edge(unit, *to).is_none())?;
    let text = format!(
        "would read {} with {assumption}, which Terraform does not load by itself; the graph has no such edge",
        model.id(*to)
    );
    let help = "if runs are given that file, name it under `roots:` in terraci.yaml";
    Some(Diagnostic::new(Code::UnloadedVariables, text, help))
}

fn listed(causes: &[Cause]) -> String {
    causes.iter().take(CAUSES_SHOWN).map(Cause::to_string).collect::<Vec<_>>().join(", and ")
}

/// What would make these values known.
fn remedy(causes: &[Cause]) -> String {
    let otherwise = "declare the dependency with `# terraci:depends-on PATH` and put `# terraci:ignore` above this block";
    let variable = causes.iter().find(|cause| cause.kind == CauseKind::Variable);
    let Some(cause) = variable.or(causes.first()) else { return otherwise.into() };
    let subject = &cause.subject;
    match cause.kind {
        CauseKind::Variable => format!(
            "give {subject} a value under `roots:` in terraci.yaml, or with --var or --var-file"
        ),
        CauseKind::Workspace => {
            "name the root's workspaces as `deployments` under `roots:` in terraci.yaml".into()
        }
        CauseKind::Failure => {
            format!("correct {subject}, or give the variables that a run has under `roots:`")
        }
        CauseKind::UnsetSetting => format!("set {subject} in the read's `config`, or {otherwise}"),
        CauseKind::SameInEveryJob | CauseKind::RunTime | CauseKind::Id => otherwise.into(),
    }
}
