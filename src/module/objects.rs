//! A module's `resource` and `data` blocks, for finding the dependencies that go through lookups.

use rustc_hash::FxHashMap;

use super::cache::{ResolvedModule, Target};
use super::declarations::Declared;
use super::kind::{Kind, Usage};
use super::load::merged;
use crate::value::Text;

/// A call of a module that cannot be looked into.
pub struct RemoteCall<'m> {
    pub call: &'m Declared,
    pub source: &'m str,
    /// Such as `key_vault` for `acme/key-vault/azurerm`.
    pub name: String,
}

/// The kinds in all these modules, sorted.
pub fn kinds_of<'m>(modules: impl Iterator<Item = &'m ResolvedModule>) -> Box<[Kind]> {
    let mut kinds: Vec<Kind> = modules.flat_map(ResolvedModule::kinds).copied().collect();
    kinds.sort_unstable();
    kinds.dedup();
    kinds.into()
}

impl ResolvedModule {
    /// The kinds of its own blocks and remote calls.
    pub fn kinds(&self) -> &[Kind] {
        self.objects.kinds.get_or_init(|| {
            let mut kinds: Vec<Kind> =
                self.remote_calls().map(|remote| Kind::of_module(&remote.name)).collect();
            for (file, block) in self.all_blocks() {
                let Some(kind) = Kind::of_block(file, &block) else { continue };
                if kinds.last() != Some(&kind) {
                    kinds.push(kind);
                }
                if kind.usage == Usage::LookedUp && file.slice(block.body).contains("tag") {
                    kinds.push(kind.with(Usage::LookedUpByTags));
                }
            }
            kinds
        })
    }

    /// Its resources, and its data blocks that read no state.
    pub fn object_blocks(&self) -> &[(Kind, Declared)] {
        self.objects.blocks.get_or_init(|| {
            let declared = |(file, block)| Declared::new(file, block);
            let of_word = |word| merged(self.blocks_of(word).map(declared).collect());
            let all = ["resource", "data", "ephemeral"].map(of_word);
            let mut blocks = Vec::with_capacity(all.iter().map(Vec::len).sum());
            let with_kind = |one: Declared| Some((Kind::of_block(&one.file, &one.block)?, one));
            blocks.extend(all.into_iter().flatten().filter_map(with_kind));
            blocks
        })
    }

    /// An index into `object_blocks`. `word` is `resource`, `data` or `ephemeral`.
    pub fn object_position(&self, word: &str, type_name: &str, label: &str) -> Option<usize> {
        let blocks = self.object_blocks();
        let by_label = self.objects.by_label.get_or_init(|| {
            let mut by_label: FxHashMap<Text, Vec<usize>> = FxHashMap::default();
            for (position, (_, block)) in blocks.iter().enumerate() {
                by_label.entry(block.name.clone()).or_default().push(position);
            }
            by_label
        });
        by_label.get(label)?.iter().copied().find(|&position| {
            let block = &blocks[position].1;
            block.type_name() == type_name && block.file.name(block.block.kind) == word
        })
    }

    /// Its `provider` blocks, those of override files last.
    pub fn providers(&self) -> &[Declared] {
        self.objects.providers.get_or_init(|| {
            self.blocks_of("provider").map(|(file, block)| Declared::new(file, block)).collect()
        })
    }

    pub fn remote_calls(&self) -> impl Iterator<Item = RemoteCall<'_>> {
        let calls = self.calls.iter().zip(&self.targets);
        let remote =
            calls.filter(|(_, to)| matches!(to, Target::Remote | Target::Unreadable { .. }));
        remote.filter_map(|(call, _)| {
            let source = call.argument("source").ok()??.expr().ok()?.as_str()?;
            Some(RemoteCall { call, source, name: module_name(source) })
        })
    }
}

/// The last folder of a source, or else its repository's or registry name, with `_` for `-`.
fn module_name(source: &str) -> String {
    let path = source.split('?').next().unwrap_or(source).trim_end_matches('/');
    let is_registry = matches!(path.split('/').count(), 3 | 4)
        && !path.starts_with(['.', '/'])
        && !["//", ":", "github.com", "bitbucket.org"].iter().any(|mark| path.contains(mark));
    let last = path.rsplit('/').nth(usize::from(is_registry)).unwrap_or(path);
    let name = last.trim_end_matches(".git");
    let after_provider = name.strip_prefix("terraform-").and_then(|rest| rest.split_once('-'));
    after_provider.map_or(name, |(_, rest)| rest).replace('-', "_")
}
