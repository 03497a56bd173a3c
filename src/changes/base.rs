//! Which commit to compare with: the one asked for, else the CI's, else the default branch's.

use crate::config::environment::variable;
use crate::files::git;

/// A commit as someone named it.
struct Named {
    name: String,
    /// Who named it, for messages.
    source: &'static str,
    /// It is the tip before a push, which a forced push may have left on another line of history.
    is_previous_tip: bool,
}

fn is_all_zeros(name: &str) -> bool {
    name.len() >= 40 && name.bytes().all(|byte| byte == b'0')
}

pub fn is_in_ci() -> bool {
    variable("GITLAB_CI").or(variable("GITHUB_ACTIONS")).is_some()
}

/// Whether GitLab's variables name a base.
pub fn is_named_by_ci() -> bool {
    variable("CI_MERGE_REQUEST_DIFF_BASE_SHA").or(variable("CI_COMMIT_BEFORE_SHA")).is_some()
}

/// The commit's id. The error says what is missing and how to get it.
pub fn find(top: &str, asked_for: Option<&str>, plans_only: bool) -> Result<String, String> {
    let asked_for = asked_for.map(|name| Named {
        name: name.into(),
        source: "--base-ref",
        is_previous_tip: false,
    });
    let named = match asked_for
        .or_else(|| from_gitlab(top, plans_only))
        .or_else(|| from_github(top, plans_only))
    {
        Some(named) => named,
        None => default_branch(top)?,
    };
    let Named { name, source, .. } = &named;
    if is_all_zeros(name) {
        return Err(format!(
            "{source} is all zeros, as it is for a new branch, a schedule or a manual run; name a commit with --base-ref"
        ));
    }
    let commit = resolve(top, name).ok_or_else(|| {
        let is_shallow = git::run(top, &["rev-parse", "--is-shallow-repository"]).map(|answer| answer.starts_with(b"true"));
        match is_shallow {
            Ok(true) => format!("the base {name:?} ({source}) is not in this shallow clone; run `git fetch --unshallow`, or set GIT_DEPTH: 0 on GitLab or fetch-depth: 0 on GitHub"),
            Ok(false) => format!("the base {name:?} ({source}) is not in this clone; correct the name, or `git fetch` it"),
            Err(error) => format!("git cannot read this repository: {error}"),
        }
    })?;
    // A shallow clone may have the commit but not the way to it. Comparing with the commit itself
    // then selects more, never less.
    let fork_point = || git::run(top, &["merge-base", &commit, "HEAD"]).ok().map(first_line);
    Ok((!named.is_previous_tip).then(fork_point).flatten().unwrap_or(commit))
}

pub fn is_head(top: &str, commit: &str) -> bool {
    resolve(top, "HEAD").as_deref() == Some(commit)
}

fn first_line(output: Vec<u8>) -> String {
    String::from_utf8_lossy(&output).lines().next().unwrap_or_default().to_string()
}

/// Only ids come out of here, so git never takes a name for an option.
fn resolve(top: &str, name: &str) -> Option<String> {
    if name.starts_with('-') || name.is_empty() {
        return None;
    }
    let spellings = [name.to_string(), format!("origin/{name}")].into_iter();
    let mut commits = spellings.filter_map(|name| {
        git::run(
            top,
            &[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ],
        )
        .ok()
    });
    commits
        .next()
        .map(first_line)
        .filter(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// With a `branch` that is not the default one, all that it changes counts. That is only right for
/// plans: a branch that is applied may be level with the default one and still have moved.
fn of_push(
    top: &str,
    previous_tip: Named,
    branch: Option<String>,
    default_branch: Option<String>,
) -> Named {
    let forked_from =
        default_branch.filter(|default| branch.is_some_and(|branch| branch != *default));
    let name = forked_from.and_then(|default| {
        [format!("origin/{default}"), default].into_iter().find(|name| resolve(top, name).is_some())
    });
    name.map_or(previous_tip, |name| Named {
        name,
        source: "the default branch",
        is_previous_tip: false,
    })
}

fn from_gitlab(top: &str, plans_only: bool) -> Option<Named> {
    let named =
        |source, is_previous_tip| Some(Named { name: variable(source)?, source, is_previous_tip });
    // A merged-results pipeline has the target's changes in it, so it is compared with the target.
    named("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", false)
        .or_else(|| named("CI_MERGE_REQUEST_DIFF_BASE_SHA", false))
        .or_else(|| {
            Some(of_push(
                top,
                named("CI_COMMIT_BEFORE_SHA", true)?,
                variable("CI_COMMIT_BRANCH").filter(|_| plans_only),
                variable("CI_DEFAULT_BRANCH"),
            ))
        })
}

fn from_github(top: &str, plans_only: bool) -> Option<Named> {
    let event = variable("GITHUB_EVENT_PATH").and_then(|file| std::fs::read(file).ok());
    let event: serde_json::Value =
        event.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let field = |pointer: &str| event.pointer(pointer)?.as_str().map(String::from);
    let target = variable("GITHUB_BASE_REF");
    // The event's base commit can be older than the one that the pull request was merged with.
    let fetched_target = target
        .as_ref()
        .map(|branch| format!("origin/{branch}"))
        .filter(|name| resolve(top, name).is_some());
    let of_request = fetched_target
        .or(field("/pull_request/base/sha"))
        .or(field("/merge_group/base_sha"))
        .or(target);
    of_request
        .map(|name| Named { name, source: "the pull request's base", is_previous_tip: false })
        .or_else(|| {
            let previous_tip = Named {
                name: field("/before")?,
                source: "the push event's `before`",
                is_previous_tip: true,
            };
            Some(of_push(
                top,
                previous_tip,
                variable("GITHUB_REF_NAME").filter(|_| plans_only),
                field("/repository/default_branch"),
            ))
        })
}

fn default_branch(top: &str) -> Result<Named, String> {
    let usual = ["origin/HEAD", "origin/main", "origin/master", "main", "master"].map(String::from);
    let configured = variable("CI_DEFAULT_BRANCH")
        .into_iter()
        .flat_map(|branch| [format!("origin/{branch}"), branch]);
    let found = configured.chain(usual).find_map(|name| Some((resolve(top, &name)?, name)));
    match found {
        // Locally that leaves the uncommitted work. In CI it would pass as "no changes".
        Some((commit, name)) if is_in_ci() && is_head(top, &commit) => {
            Err(format!("this run names no earlier commit, and {name} is the commit being run; name one with --base-ref"))
        }
        Some((_, name)) => Ok(Named { name, source: "the default branch", is_previous_tip: false }),
        None => Err("no default branch was found to compare with; `git fetch` it, or name a commit with --base-ref".into()),
    }
}
