//! Finds the roots that write a state in some other workspace than the default one.

use std::collections::BTreeSet;

use super::address::{Address, StateWorkspace, may_be_equal};
use super::index::{Entry, Index, StateIndex};

#[derive(Default)]
pub(super) struct WorkspaceIndex<'a> {
    /// By what stands before and after the workspace's name.
    entries: Index<'a, (&'a str, &'a str)>,
    /// The lengths of those two. A read's name need only be cut in these places.
    lengths: BTreeSet<(usize, usize)>,
}

impl<'a> StateIndex<'a> {
    fn workspace_index(&self) -> &WorkspaceIndex<'a> {
        self.by_workspaces.get_or_init(|| {
            let mut index = WorkspaceIndex::default();
            for entry in &self.entries {
                if let Some((before, after)) = around_workspace(entry.address) {
                    index.entries.entry((before, after)).or_default().push(*entry);
                    index.lengths.insert((before.len(), after.len()));
                }
            }
            index
        })
    }

    /// The roots that write `object` when they are run in the right workspace.
    pub(super) fn in_some_workspace<'s>(&'s self, object: &'s str) -> Vec<Entry<'a>> {
        let index = self.workspace_index();
        let cut = |&(before, after): &(usize, usize)| {
            let (before, rest) = object.split_at_checked(before)?;
            let (workspace, after) = rest.split_at_checked(rest.len().checked_sub(after)?)?;
            // A workspace's name lies within one part of the path.
            let is_name = !workspace.is_empty() && !workspace.contains('/');
            if is_name { index.entries.get(&(before, after)).cloned() } else { None }
        };
        let entries = index.lengths.iter().filter_map(cut).flatten();
        entries.filter(|entry| entry.address.workspace == StateWorkspace::Any).collect()
    }

    /// Whatever the workspace, a known key belongs to the roots that declare it.
    pub(super) fn in_unknown_workspace(&self, read: &Address) -> Vec<Entry<'a>> {
        let alike = around_workspace(read).and_then(|key| self.workspace_index().entries.get(&key));
        alike.into_iter().flatten().filter(|entry| may_run_in(entry, read)).copied().collect()
    }

    /// The roots that a read names only if its unknown workspace turns out to be the default one.
    pub(super) fn in_default_workspace(&self, read: &Address) -> Vec<Entry<'a>> {
        let may_be_default =
            matches!(&read.workspace, StateWorkspace::Named(wanted) if wanted.fits("default"));
        let writers = read
            .default
            .as_text()
            .filter(|_| may_be_default)
            .and_then(|object| self.by_object.get(object));
        writers.into_iter().flatten().filter(|entry| may_run_in(entry, read)).copied().collect()
    }
}

/// What stands before and after a workspace's name, if both are known.
fn around_workspace(address: &Address) -> Option<(&str, &str)> {
    let (before, after) = address.others.as_deref()?;
    before.as_text().zip(after.as_text())
}

fn may_run_in(writer: &Entry, read: &Address) -> bool {
    let StateWorkspace::Named(wanted) = &read.workspace else { return false };
    writer.address.may_share_container(read)
        && match &writer.address.workspace {
            StateWorkspace::Any => true,
            StateWorkspace::Default => wanted.fits("default"),
            StateWorkspace::Named(own) => may_be_equal(own, wanted),
        }
}
