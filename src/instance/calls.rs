//! The instances of called modules, and their outputs.

use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::evaluation::{Bindings, Caller, Evaluation, Instance, Name};
use super::repetition::{MAX_INSTANCES, Repeat, Shape, gathered};
use crate::eval::{EvalError, KeyOf, Result};
use crate::files::path;
use crate::module::{self, MAX_MODULE_DEPTH, ResolvedModule, Target};
use crate::syntax::Step;
use crate::value::{Cause, Text, Value};

/// Below this many instances each is worked out, so that every read is listed by its own name.
const MANY_INSTANCES: usize = 256;
/// How many earlier instances of a module a new one is compared with.
const INSTANCES_REMEMBERED: usize = 8;

pub struct Children {
    pub shape: Shape,
    pub members: Vec<(Repeat, Rc<Instance>)>,
}

/// Results of earlier instances, each with the variables that it took. Another instance with the
/// same values must give the same result, which keeps a diamond of calls from doubling the work at
/// every level.
pub struct InstanceMemo<K, T>(FxHashMap<(Text, K), Vec<(Bindings, T)>>);

impl<K, T> Default for InstanceMemo<K, T> {
    fn default() -> Self {
        InstanceMemo(FxHashMap::default())
    }
}

/// The module calls that lead from the root to an instance.
#[derive(Clone, Default)]
pub struct CallPath {
    /// Such as `module.a.module.b.`: the same for all instances of a call.
    pub calls: String,
    /// Why a run may not have the instance.
    pub doubt: Option<Cause>,
    /// One of the calls is under `terraci:ignore`.
    pub is_waived: bool,
    /// One of the calls has a key that is not known.
    pub has_unknown_key: bool,
}

/// Which instances a walk visits.
#[derive(Clone, Copy)]
pub struct Walk<'w> {
    /// Whether there may be anything to find in or below a module.
    pub worth: &'w dyn Fn(&ResolvedModule) -> bool,
    /// Whether a call that has no instance gets one that stands for any.
    pub enters_switched_off: bool,
}

impl Evaluation<'_> {
    pub(super) fn memoised<K: Hash + Eq, T: Clone>(
        &self,
        memo: &RefCell<InstanceMemo<K, T>>,
        instance: &Rc<Instance>,
        key: K,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if self.instance_count.get() < MANY_INSTANCES {
            return work();
        }
        let key = (instance.module.path.clone(), key);
        let earlier = memo.borrow().0.get(&key).cloned().unwrap_or_default();
        for (variables, result) in earlier {
            self.budget.spend(variables.iter().map(|(_, value)| 1 + value.weight() / 64).sum())?;
            if variables
                .into_iter()
                .all(|(name, value)| self.named(instance, Name::Variable(name)) == value)
            {
                return Ok(result);
            }
        }
        let result = work()?;
        let mut memo = memo.borrow_mut();
        let kept = memo.0.entry(key).or_default();
        kept.truncate(INSTANCES_REMEMBERED - 1);
        kept.insert(0, (instance.variables_used(), result.clone()));
        Ok(result)
    }

    /// The module that a call names, if it is local and can be read.
    pub(super) fn called(
        &self,
        instance: &Rc<Instance>,
        index: usize,
    ) -> Option<Arc<ResolvedModule>> {
        let (modules, caller) = (self.setup.modules, &instance.module);
        let call = &caller.calls[index];
        let computed;
        let mut target = &caller.targets[index];
        if matches!(target, Target::Computed) {
            let source = self.value_of(instance, call.argument("source").ok()??, &[]);
            let pattern =
                source.to_pattern().filter(|_| !source.is_sensitive()).unwrap_or_default();
            computed = match (pattern.as_text(), source.first_cause()) {
                (Some(text), None) => modules.target(caller, call, text),
                _ if pattern.prefix().len() > 2 && !module::is_local(pattern.prefix()) => {
                    Target::Remote
                }
                (_, cause) => {
                    let why =
                        cause.map_or_else(|| "it is not plain text".to_string(), Cause::to_string);
                    let finding = module::unreadable(
                        call,
                        &format!("has a source that is not known ({why})"),
                        "give the value with --var or under `roots:`",
                    );
                    Target::Unreadable { finding: Box::new(finding), passed: Vec::new() }
                }
            };
            target = &computed;
            self.called.borrow_mut().add_call(modules, call, target);
        }
        let folder = target.folder()?;
        let mut lineage = std::iter::successors(Some(instance), |one| {
            one.caller.as_ref().map(|caller| &caller.parent)
        });
        if instance.depth >= MAX_MODULE_DEPTH || lineage.any(|one| *one.module.path == *folder) {
            self.report(module::too_deep(call));
            return None;
        }
        Some(modules.get(folder))
    }

    /// `None` for a module that cannot be looked into.
    pub(super) fn children(
        &self,
        parent: &Rc<Instance>,
        index: usize,
    ) -> Result<Option<Rc<Children>>> {
        if let Some(known) = self.children.borrow().get(&(parent.id, index)) {
            return Ok(known.clone());
        }
        // Stands in while `count` is evaluated, in case that refers to the call itself.
        self.children.borrow_mut().insert((parent.id, index), None);
        let Some(module) = self.called(parent, index) else { return Ok(None) };
        let call = &parent.module.calls[index];
        let (shape, mut repeats) = self.repeats(parent, call)?;
        let source = call.argument("source")?.and_then(|source| source.expr().ok()?.as_str());
        if let Some(source) = source.filter(|source| module::may_be_bare_folder(source)) {
            let reason = "lacks `./`, which only Terraform 0.11 and earlier allow";
            for repeat in &mut repeats {
                repeat.doubt = Some(Cause::new(format!("the source {source:?}"), reason));
            }
        }
        let members = self.instances(parent, index, &module, repeats)?;
        let children = Some(Rc::new(Children { shape, members }));
        self.children.borrow_mut().insert((parent.id, index), children.clone());
        Ok(children)
    }

    /// An instance of the called `module` for each of `repeats`.
    fn instances(
        &self,
        parent: &Rc<Instance>,
        index: usize,
        module: &Arc<ResolvedModule>,
        repeats: Vec<Repeat>,
    ) -> Result<Vec<(Repeat, Rc<Instance>)>> {
        let (call, repository) = (&parent.module.calls[index], self.setup.repository);
        let first_id = self.instance_count.replace(self.instance_count.get() + repeats.len());
        if self.instance_count.get() > MAX_INSTANCES {
            let message = format!("a root has more than {MAX_INSTANCES} module instances");
            return Err(EvalError::limit(message).at(call.place()));
        }
        let dir = path::relative(
            &repository.absolute(&self.root.module.path),
            &repository.absolute(&module.path),
        );
        let members = repeats.into_iter().zip(first_id..).map(|(repeat, id)| {
            let bindings = repeat.bindings.clone();
            let instance = Instance {
                id,
                module: module.clone(),
                dir: dir.clone(),
                address: format!("{}module.{}{}.", parent.address, call.name, repeat.subscript()),
                caller: Some(Caller { parent: parent.clone(), call: index, bindings }),
                depth: parent.depth + 1,
                values: RefCell::default(),
            };
            (repeat, Rc::new(instance))
        });
        Ok(members.collect())
    }

    /// Visits the root, and the instances below it.
    pub(super) fn walk(&self, walk: Walk, visit: &mut dyn FnMut(&Rc<Instance>, &CallPath)) {
        self.walk_from(&self.root, &CallPath::default(), walk, visit, &RefCell::default());
    }

    fn walk_from(
        &self,
        instance: &Rc<Instance>,
        call_path: &CallPath,
        walk: Walk,
        visit: &mut dyn FnMut(&Rc<Instance>, &CallPath),
        memo: &RefCell<InstanceMemo<(bool, bool), ()>>,
    ) {
        visit(instance, call_path);
        for (index, call) in instance.module.calls.iter().enumerate() {
            let Some(module) = self.called(instance, index).filter(|one| (walk.worth)(one)) else {
                continue;
            };
            let walked = self.children(instance, index).and_then(|children| {
                let members = children.as_ref().map_or(&[][..], |children| &children.members);
                let mut stand_in = Vec::new();
                if members.is_empty() && walk.enters_switched_off {
                    stand_in = self.instances(instance, index, &module, vec![Repeat::any()])?;
                }
                for (repeat, child) in members.iter().chain(&stand_in) {
                    let call_path = CallPath {
                        calls: format!("{}module.{}.", call_path.calls, call.name),
                        doubt: call_path.doubt.clone().or(repeat.doubt.clone()),
                        is_waived: call_path.is_waived || instance.module.is_waived(call),
                        has_unknown_key: call_path.has_unknown_key || repeat.has_unknown_key(),
                    };
                    let descend = || {
                        self.walk_from(child, &call_path, walk, visit, memo);
                        Ok(())
                    };
                    let key = (call_path.doubt.is_some(), call_path.is_waived);
                    self.memoised(memo, child, key, || self.budget.descend(descend))?;
                }
                Ok(())
            });
            if let Err(error) = walked {
                self.report(error.at(call.place()).finding());
            }
        }
    }

    pub(super) fn output(&self, instance: &Rc<Instance>, name: &Text) -> Result<Value> {
        let declared = instance.module.outputs().get(name);
        let declared =
            declared.ok_or_else(|| EvalError::invalid("the module has no such output"))?;
        let argument = declared
            .argument("value")?
            .ok_or_else(|| EvalError::invalid("the output has no value"))?;
        let value = self.memoised(&self.output_memo, instance, name.clone(), || {
            self.try_argument(instance, argument, &[])
        })?;
        Ok(value.sensitive_if(self.is_marked(declared)?))
    }

    pub(super) fn all_outputs(&self, instance: &Rc<Instance>) -> Value {
        self.some_outputs(instance, None)
    }

    fn some_outputs(&self, instance: &Rc<Instance>, only: Option<&str>) -> Value {
        let outputs = instance.module.outputs();
        let names: Vec<&Text> = match only {
            Some(name) => outputs.get_key_value(name).map(|(name, _)| name).into_iter().collect(),
            None => outputs.keys().collect(),
        };
        Value::object(
            names
                .into_iter()
                .map(|name| (name.clone(), self.named(instance, Name::Output(name.clone()))))
                .collect(),
        )
    }

    /// `module.NAME`, with only the output that `steps` go on to name: its other outputs may well
    /// depend on what is being worked out. Also returns how many steps that has used up.
    pub(super) fn call_value(
        &self,
        parent: &Rc<Instance>,
        index: usize,
        steps: &[Step],
        key_of: &mut KeyOf,
    ) -> Result<(Value, usize)> {
        let Some(children) = self.children(parent, index)? else {
            let subject = format!("{}module.{}", parent.address, parent.module.calls[index].name);
            return Ok((Value::unknown(Cause::new(subject, "is not in this repository")), 0));
        };
        let only = match (children.shape, steps) {
            (Shape::Single, [output, ..]) => output.name(),
            (Shape::Count, [Step::Splat(inner), ..]) => inner.first().and_then(Step::name),
            (_, [Step::Attribute(_) | Step::Index(_), output, ..]) => output.name(),
            _ => None,
        };
        let members = &children.members;
        self.budget.spend(members.len() as u64 / 8)?;
        if children.shape != Shape::Single
            && let Some(key) = steps.first().map(key_of).transpose()?.flatten()
            && let Some((repeat, child)) = members
                .iter()
                .find(|(repeat, _)| repeat.key.as_ref() == Some(&key) && key.is_wholly_known())
        {
            let outputs = self.some_outputs(child, only);
            // If a run may lack the instance, a `try` around this may take its next argument.
            return Ok(match &repeat.doubt {
                Some(doubt) => (Value::one_of(doubt.clone(), [outputs]), 1),
                None => (outputs, 1),
            });
        }
        self.budget.spend(members.len() as u64 * 30)?;
        Ok((
            gathered(
                children.shape,
                members.iter().map(|(repeat, child)| (repeat, self.some_outputs(child, only))),
            ),
            0,
        ))
    }
}
