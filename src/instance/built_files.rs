//! The files that data sources write while a plan is made, such as the archive of a function.

use std::collections::BTreeSet;

use super::calls::Walk;
use super::evaluation::Evaluation;
use crate::module::{Declared, ModuleCache, ResolvedModule, leads_to};

/// `archive_file` and the data sources that are modelled on it name their file so.
const OUTPUT: &str = "output_path";

/// Whether a module, or one below it, may have such a data source.
pub fn may_build_files(modules: &ModuleCache, module: &ResolvedModule) -> bool {
    leads_to(modules, module, &module.leads_to_built_files, |one| one.mentions("data", OUTPUT))
}

impl Evaluation<'_> {
    /// The paths that are wholly known: absolute, or relative to the root's folder.
    pub fn built_files(&self) -> BTreeSet<String> {
        let mut paths = BTreeSet::new();
        let worth = &|module: &ResolvedModule| may_build_files(self.setup.modules, module);
        self.walk(Walk { worth, enters_switched_off: false }, &mut |instance, _| {
            for (file, block) in instance.module.blocks_of("data") {
                if !file.slice(block.body).contains(OUTPUT) {
                    continue;
                }
                let declared = Declared::new(file, block);
                let Ok(Some(output)) = declared.argument(OUTPUT) else { continue };
                // A block whose `count` is not known may still have one path.
                let repeats = self.repeats(instance, &declared).map(|(_, repeats)| repeats);
                for repeat in repeats.unwrap_or_default() {
                    let value = self.value_of(instance, output, &repeat.bindings);
                    paths.extend(
                        value.options().iter().filter_map(|one| Some(one.as_str()?.into())),
                    );
                }
            }
        });
        paths
    }
}
