//! What can be asked about a unit beyond its summary. Each answer is worked out when it is asked
//! for, from that unit's files alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::Workspace;
use super::settle::with_outputs;
use super::threads::on_worker_threads;
use crate::graph::UnitId;
use crate::instance::{BlockInstance, Trace};
use crate::module::{OutputUse, ResolvedModule, output_use};
use crate::unit::{
    EnvironmentFiles, InputFiles, Inspection, Need, Producers, Root, StateKey, Summary, Unit,
    UnitKind, input_files, root_of, terraform, terragrunt,
};
use crate::value::Text;

impl Workspace {
    /// What a unit's folder declares, such as its variables and outputs.
    pub fn module_of(&self, unit: &Unit) -> Arc<ResolvedModule> {
        let laid_over =
            (unit.kind == UnitKind::Terragrunt).then(|| self.module_of_terragrunt(&unit.id));
        laid_over.flatten().unwrap_or_else(|| self.project.modules.get(&unit.path))
    }

    /// The module that declares a block, as the block's unit runs it.
    pub fn module_with(&self, block: &BlockInstance) -> Arc<ResolvedModule> {
        let laid_over = block.laid_over_by.as_ref().and_then(|id| self.module_of_terragrunt(id));
        laid_over.unwrap_or_else(|| self.project.modules.get(&block.module))
    }

    fn module_of_terragrunt(&self, id: &str) -> Option<Arc<ResolvedModule>> {
        let modules = || self.laid_over.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let known = modules().get(id).cloned();
        known.or_else(|| {
            let units = &self.summaries[..self.unit_count];
            let unit = units.binary_search_by(|summary| summary.unit.id.as_str().cmp(id)).ok()?;
            let module = on_worker_threads(|| Some(self.root(unit)?.module))?;
            Some(modules().entry(id.into()).or_insert(module).clone())
        })
    }

    /// Which outputs are taken from a read.
    pub fn output_use(&self, read: &StateKey) -> OutputUse {
        let (modules, block) = (&self.project.modules, &read.instance);
        match self.inspection(&block.module) {
            Some(inspection) if block.laid_over_by.is_none() => {
                inspection.output_uses[block.index].clone()
            }
            _ => on_worker_threads(|| output_use(modules, &self.module_with(block), block.index)),
        }
    }

    /// Whether a unit declares an output, or has a file that is broken and might.
    pub fn may_have_output(&self, unit: &Unit, name: &Text) -> bool {
        self.inspection_of(unit).is_some_and(|inspection| inspection.has_output(name)) || {
            let module = self.module_of(unit);
            module.is_broken() || module.outputs().contains_key(name)
        }
    }

    /// Only a folder in whose files `validate` would find nothing has one.
    pub fn inspection(&self, folder: &str) -> Option<&Inspection> {
        self.folder(folder)?.inspection.as_deref()
    }

    pub fn inspection_of(&self, unit: &Unit) -> Option<&Inspection> {
        if unit.kind == UnitKind::Terraform { self.inspection(&unit.path) } else { None }
    }

    /// For each of the units, the files that its plan can depend on beyond its own folder.
    pub fn input_files(&self, units: &[UnitId]) -> Vec<InputFiles> {
        let of_unit = |&unit: &UnitId| {
            let summary = &self.summaries[unit];
            let is_self_contained =
                self.folder(&summary.unit.path).is_some_and(|it| it.is_self_contained);
            let mut inputs = input_files(&self.project, summary, is_self_contained);
            terragrunt::add_input_files(&self.project, summary, &mut inputs);
            inputs
        };
        on_worker_threads(|| units.par_iter().map(of_unit).collect())
    }

    /// The files around a unit that `roots:` rules could name to settle its uncertain edges.
    pub fn environment_files(&self, unit: UnitId) -> Vec<EnvironmentFiles> {
        self.root(unit).map(|root| root.environment_files()).unwrap_or_default()
    }

    /// The required variables of a unit that nothing known sets.
    pub fn unset_variables(&self, unit: UnitId) -> Vec<Text> {
        if self.inspection_of(&self.summaries[unit].unit).is_some() {
            return Vec::new();
        }
        self.root(unit).map(|root| root.unset_variables()).unwrap_or_default()
    }

    /// For each of the units and each of its needs, where the values of the settings come from.
    pub fn traces(&self, units: &[UnitId]) -> BTreeMap<UnitId, Vec<Vec<Trace>>> {
        self.evaluate_each(units, |root, summary, producers| {
            terraform::traces(root, &summary.needs, producers)
        })
    }

    /// For each of the units, the reads that only the default of a variable turns off.
    pub fn reads_off_by_default(&self, units: &[UnitId]) -> BTreeMap<UnitId, Vec<Need>> {
        self.evaluate_each(units, |root, summary, producers| {
            terraform::off_by_default(root, &summary.needs, producers)
        })
    }

    /// Does `work` on each of the units, with the outputs of whichever producers it asks for.
    pub fn evaluate_each<T: Send>(
        &self,
        units: &[UnitId],
        work: impl Fn(&Root, &Summary, Producers) -> T + Send + Sync,
    ) -> BTreeMap<UnitId, T> {
        on_worker_threads(|| with_outputs(&self.project, &self.summaries, units, work).results)
    }

    fn root(&self, unit: UnitId) -> Option<Root<'_>> {
        root_of(&self.project, &self.summaries[unit])
    }
}
