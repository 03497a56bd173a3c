//! A local's value, however long the chain of locals below it.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::evaluation::{Evaluation, Instance, Name};
use crate::eval::Result;
use crate::module::{Argument, local_cycles};
use crate::value::{Cause, Value};

/// How many values may wait on each other before evaluation turns to working from the bottom up.
const DEEP: usize = 200;

impl Evaluation<'_> {
    /// Evaluates the locals below one, lowest first, so that a chain of any length stays shallow.
    fn work_upwards(&self, instance: &Rc<Instance>, start: &Argument) {
        let locals = &instance.module.locals().values;
        let mut seen = FxHashSet::default();
        let mut path = vec![(start, local_cycles::referred_by(start))];
        while let Some((local, below)) = path.last_mut()
            && self.budget.spend(1).is_ok()
        {
            let Some(name) = below.pop() else {
                let name = Name::Local(local.name.clone());
                path.pop();
                if !path.is_empty() {
                    self.named(instance, name);
                }
                continue;
            };
            let is_new = seen.insert(name)
                && !instance.values.borrow().contains_key(&Name::Local(name.into()));
            if is_new && let Some(next) = locals.get(name) {
                path.push((next, local_cycles::referred_by(next)));
            }
        }
    }

    pub(super) fn local(&self, instance: &Rc<Instance>, name: &str) -> Result<Value> {
        let locals = instance.module.locals();
        if let Some(argument) = locals.values.get(name) {
            if self.pending.borrow().len() == DEEP {
                self.work_upwards(instance, argument);
            }
            return self.try_argument(instance, argument, &[]);
        }
        let assumed = self
            .setup
            .assumed_locals
            .iter()
            .find(|(assumed, _)| assumed == name && instance.caller.is_none());
        match (locals.errors.first(), assumed) {
            (Some(error), _) => Err(error.clone()),
            (None, Some((_, value))) => Ok(Value::string(value)),
            (None, None) => Ok(Value::unknown(Cause::new(
                format!("{}local.{name}", instance.address),
                "is declared nowhere",
            ))),
        }
    }
}
