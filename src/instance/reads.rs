//! Finds each instance of `terraform_remote_state` and `tfe_outputs` under a root.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::calls::{CallPath, Walk};
use super::evaluation::{Evaluation, Instance};
use super::repetition::{Repeat, gathered};
use crate::diagnostic::Place;
use crate::eval::Result;
use crate::module::{
    Argument, Declared, OUTPUT_HOLDERS, SettingsBlock, body_of, leads_to_reads, nested_in,
};
use crate::state::is_address_setting;
use crate::syntax::{Expr, ExprKind, File, Strings};
use crate::value::{Cause, Known, Text, Type, Value};

/// One instance of a `data` block under a root.
#[derive(Clone, Debug, PartialEq)]
pub struct BlockInstance {
    pub label: Text,
    /// The same for every instance of one block under one chain of calls.
    pub block: Text,
    /// In full: `module.app.data.terraform_remote_state.net["eu"]`.
    pub address: Text,
    /// It has a key that is not known, so it stands for any instance of its block.
    pub has_unknown_key: bool,
    /// The folder of the module that declares it.
    pub module: Text,
    /// The id of the Terragrunt unit whose files are laid over that module, if there is one.
    pub laid_over_by: Option<Text>,
    /// Its index among that module's blocks of its kind.
    pub index: usize,
}

/// A read with its settings evaluated.
pub struct StateRead {
    pub instance: BlockInstance,
    pub place: Place,
    /// The backend's type. `tfe_outputs` is given as the `remote` read that it amounts to.
    pub backend: Value,
    pub config: Value,
    /// Null for the default one.
    pub workspace: Value,
    /// Why a run may not have this instance.
    pub doubt: Option<Cause>,
    pub is_waived: bool,
}

/// A setting of a read, as it was written and as it came out.
pub(super) struct Setting<'s> {
    pub name: &'s str,
    pub file: &'s File,
    pub expr: &'s Expr,
    pub value: &'s Value,
}

/// One instance of a read block, ready to be evaluated.
pub(super) struct ReadInstance<'r> {
    evaluation: &'r Evaluation<'r>,
    pub instance: &'r Rc<Instance>,
    pub repeat: &'r Repeat,
    /// An index into the module's reads.
    index: usize,
    call_path: &'r CallPath,
    /// Hears of each setting that is evaluated.
    observer: &'r dyn Fn(Setting),
}

impl Evaluation<'_> {
    pub fn reads(&self) -> Vec<StateRead> {
        let mut found = Vec::new();
        self.for_each_read(&mut |read| found.push(read.evaluate()));
        found
    }

    pub(super) fn for_each_read(&self, visit: &mut dyn FnMut(ReadInstance)) {
        let worth = &|module: &_| leads_to_reads(self.setup.modules, module);
        self.walk(Walk { worth, enters_switched_off: false }, &mut |instance, calls| {
            for (index, block) in instance.module.reads.iter().enumerate() {
                let checked = block
                    .arguments()
                    .and_then(|all| all.all().iter().try_for_each(Argument::check));
                match checked.and_then(|()| self.repeats(instance, block)) {
                    Ok((_, repeats)) => {
                        for repeat in &repeats {
                            visit(self.read_instance(instance, index, repeat, calls));
                        }
                    }
                    Err(error) => self.report(error.at(block.place()).finding()),
                }
            }
        });
    }

    fn read_instance<'r>(
        &'r self,
        instance: &'r Rc<Instance>,
        index: usize,
        repeat: &'r Repeat,
        call_path: &'r CallPath,
    ) -> ReadInstance<'r> {
        ReadInstance { evaluation: self, instance, repeat, index, call_path, observer: &|_| {} }
    }

    /// The value of `data.TYPE.NAME`. Only its outputs can be known, and only from another root.
    pub(super) fn read_value(&self, instance: &Rc<Instance>, index: usize) -> Result<Value> {
        let block = &instance.module.reads[index];
        let (shape, repeats) = self.repeats(instance, block)?;
        let values = repeats.iter().map(|repeat| {
            let read = self.read_instance(instance, index, repeat, &CallPath::default()).evaluate();
            let cause =
                Cause::new(read.instance.address.clone(), "is read from a state at run time");
            let outputs = (self.setup.outputs_of)(read);
            let Some(outputs) = outputs.as_ref().and_then(Value::as_entries) else {
                return (repeat, Value::unknown(cause));
            };
            // A state may hold more than the source declares today.
            let at_least = |sure: BTreeMap<Text, Value>| {
                let other = Value::unknown(cause.clone());
                Value::partly_known(
                    cause.clone(),
                    Type::Any,
                    Known::Entries { sure, possible: vec![(other.clone(), other)] },
                )
            };
            (
                repeat,
                at_least(
                    OUTPUT_HOLDERS
                        .into_iter()
                        .map(|name| (name.into(), at_least(outputs.clone())))
                        .collect(),
                ),
            )
        });
        Ok(gathered(shape, values))
    }
}

fn object<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::object(entries.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

impl<'r> ReadInstance<'r> {
    pub fn observed_by(self, observer: &'r dyn Fn(Setting)) -> ReadInstance<'r> {
        ReadInstance { observer, ..self }
    }

    fn block(&self) -> &Declared {
        &self.instance.module.reads[self.index]
    }

    pub fn evaluate(&self) -> StateRead {
        let ReadInstance { instance, repeat, call_path, .. } = self;
        let block = self.block();
        let (backend, config, workspace) = if block.type_name() == "tfe_outputs" {
            let workspaces = object([("name", self.argument("workspace"))]);
            let organization = self.argument("organization");
            let config = object([("organization", organization), ("workspaces", workspaces)]);
            (Value::string("remote"), config, Value::NULL)
        } else {
            let backend = self.argument("backend");
            let config = self.evaluation.settle(self.config(block), || "`config`".into());
            // Terraform 0.11 called the workspace an environment.
            let is_current = matches!(block.argument("workspace"), Ok(Some(_)));
            (backend, config, self.argument(if is_current { "workspace" } else { "environment" }))
        };
        let own = block.address();
        let address = Text::from([&instance.address, own.as_str(), &repeat.subscript()].concat());
        let is_single = instance.address.is_empty() && repeat.key.is_none();
        StateRead {
            instance: BlockInstance {
                label: block.name.clone(),
                block: match is_single {
                    true => address.clone(),
                    false => [&call_path.calls, own.as_str()].concat().into(),
                },
                address,
                has_unknown_key: call_path.has_unknown_key || repeat.has_unknown_key(),
                module: instance.module.path.clone(),
                laid_over_by: instance.module.laid_over_by.clone(),
                index: self.index,
            },
            place: block.place(),
            backend,
            config,
            workspace,
            doubt: call_path.doubt.clone().or(repeat.doubt.clone()),
            is_waived: call_path.is_waived || instance.module.is_waived(block),
        }
    }

    /// Null if the block does not set it.
    pub fn argument(&self, name: &str) -> Value {
        self.block().argument(name).ok().flatten().map_or(Value::NULL, |one| self.value(one))
    }

    fn value(&self, argument: &Argument) -> Value {
        match argument.expr() {
            Ok(expr) => self.part(argument, &argument.name, expr),
            Err(error) => self.evaluation.settle(Err(error), || format!("`{}`", argument.name)),
        }
    }

    /// `expr` is the setting `name`, somewhere within `argument`.
    fn part(&self, argument: &Argument, name: &str, expr: &Expr) -> Value {
        let file = &argument.file;
        let result = self.evaluation.try_expr(self.instance, file, expr, &self.repeat.bindings);
        let value = self.evaluation.settle(result, || format!("`{name}`"));
        (self.observer)(Setting { name, file, expr, value: &value });
        value
    }

    /// Where the settings can be told apart, a role or profile is never even evaluated.
    fn config(&self, block: &Declared) -> Result<Value> {
        let Some(argument) = block.argument("config")? else {
            // Terraform 0.11 wrote `config` as a block.
            for (file, part) in block.parts().rev() {
                if let Some(nested) = nested_in(file, &body_of(file, part)?, "config", 0)?.last() {
                    let settings = SettingsBlock::of(file, nested, Strings::Templates)?;
                    return Ok(Value::object(
                        settings
                            .evaluate(is_address_setting, |one| self.value(one))
                            .into_iter()
                            .collect(),
                    ));
                }
            }
            return Ok(object([]));
        };
        match &argument.expr()?.kind {
            ExprKind::Object(entries) if entries.iter().all(|(key, _)| key.as_str().is_some()) => {
                let mut settings = BTreeMap::new();
                for (key, expr) in entries {
                    if let Some(name) = key.as_str().filter(|name| is_address_setting(name)) {
                        settings.insert(name.into(), self.part(argument, name, expr));
                    }
                }
                Ok(Value::object(settings))
            }
            _ => Ok(self.value(argument)),
        }
    }
}
