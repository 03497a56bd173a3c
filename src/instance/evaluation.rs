//! One evaluation of a root: its module instances, and the values worked out so far.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::calls::{Children, InstanceMemo};
use super::disk::RootDisk;
use super::reads::StateRead;
use super::scope::ModuleScope;
use super::variables::Layer;
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::{Budget, EvalError, Evaluator, Marks, Result, faults};
use crate::files::Repository;
use crate::module::{
    Argument, Backend, CalledModules, Declared, ModuleCache, ResolvedModule, local_cycles,
};
use crate::syntax::{Expr, File};
use crate::value::{Text, Value};

pub type Bindings = Vec<(Text, Value)>;

/// An instance's id, and an index into its module's calls.
type CallId = (usize, usize);

/// The outputs in the state that a read names, if they are known.
pub type OutputsOf<'a> = &'a dyn Fn(StateRead) -> Option<Value>;

/// What a run of Terraform would be given.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub modules: &'a ModuleCache,
    /// What functions such as `file` read.
    pub repository: &'a Repository,
    /// Weakest first.
    pub layers: &'a [Layer],
    pub workspace: Option<&'a str>,
    /// Values for the root's locals that are declared nowhere.
    pub assumed_locals: &'a [(Text, Text)],
    pub outputs_of: OutputsOf<'a>,
}

pub struct Evaluation<'a> {
    pub(super) setup: Setup<'a>,
    pub(super) root: Rc<Instance>,
    pub(super) budget: Budget,
    pub(super) children: RefCell<FxHashMap<CallId, Option<Rc<Children>>>>,
    pub(super) instance_count: Cell<usize>,
    pub(super) marks: Cell<Marks>,
    pub(super) output_memo: RefCell<InstanceMemo<Text, Value>>,
    /// Modules reached through sources that had to be evaluated.
    pub(super) called: RefCell<CalledModules>,
    /// Whether a reference to an argument of a resource or data block gives its value.
    pub(super) follows_blocks: Cell<bool>,
    /// The named values being worked out, outermost first.
    pub(super) pending: RefCell<Vec<Name>>,
    problems: RefCell<Vec<Diagnostic>>,
}

/// A module with one set of arguments.
pub(super) struct Instance {
    pub id: usize,
    pub module: Arc<ResolvedModule>,
    /// `path.module`.
    pub dir: String,
    /// Such as `module.a["x"].`, and empty for the root.
    pub address: String,
    pub caller: Option<Caller>,
    pub depth: usize,
    pub values: RefCell<FxHashMap<Name, Slot>>,
}

pub(super) struct Caller {
    pub parent: Rc<Instance>,
    /// An index into the parent's calls.
    pub call: usize,
    pub bindings: Bindings,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name {
    Variable(Text),
    Local(Text),
    Output(Text),
    /// An index into the module's reads.
    Read(usize),
    /// An index into the module's object blocks, and the one attribute that is needed.
    Block(usize, Option<Text>),
}

pub(super) enum Slot {
    /// Being worked out, at this place in `Evaluation::pending`.
    Pending(usize),
    Done(Value),
}

impl<'a> Setup<'a> {
    /// Nothing given, and nothing known about other roots.
    pub fn plain(modules: &'a ModuleCache) -> Setup<'a> {
        Setup {
            modules,
            repository: &modules.repository,
            layers: &[],
            workspace: None,
            assumed_locals: &[],
            outputs_of: &|_| None,
        }
    }
}

impl Caller {
    pub fn call(&self) -> &Declared {
        &self.parent.module.calls[self.call]
    }
}

impl<'a> Evaluation<'a> {
    pub fn new(module: Arc<ResolvedModule>, setup: Setup<'a>) -> Evaluation<'a> {
        let root = Instance {
            id: 0,
            module,
            dir: ".".into(),
            address: String::new(),
            caller: None,
            depth: 0,
            values: RefCell::default(),
        };
        Evaluation {
            setup,
            root: Rc::new(root),
            budget: Budget::default(),
            children: RefCell::default(),
            instance_count: Cell::new(1),
            marks: Cell::default(),
            output_memo: RefCell::default(),
            called: RefCell::default(),
            follows_blocks: Cell::new(false),
            pending: RefCell::default(),
            problems: RefCell::default(),
        }
    }

    /// An expression in the root's scope, failing as Terraform would.
    pub fn evaluate(&self, file: &File, expr: &Expr) -> Result<Value> {
        Evaluator::new(&ModuleScope::new(self, &self.root), file).evaluate(expr)
    }

    /// The root's outputs as an object.
    pub fn outputs(&self) -> Value {
        self.all_outputs(&self.root)
    }

    /// The root's variables that anything has needed so far.
    pub fn variables_used(&self) -> Vec<Text> {
        self.root.variables_used().into_iter().map(|(name, _)| name).collect()
    }

    /// Whether anything has needed a local of this name that the root does not declare.
    pub fn lacks_local(&self, name: &str) -> bool {
        self.root.values.borrow().contains_key(&Name::Local(name.into()))
            && self.root.module.locals().values.get(name).is_none()
    }

    /// The backend's settings that `wanted` accepts, in the root's scope as OpenTofu allows.
    pub fn backend_settings(
        &self,
        backend: &Backend,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<(Text, Value)> {
        backend.settings.evaluate(wanted, |argument| self.value_of(&self.root, argument, &[]))
    }

    /// The modules that the root calls, and all findings so far.
    pub fn finish(self) -> CalledModules {
        let mut called = self.called.take();
        called.add_calls_of(self.setup.modules, &self.root.module);
        called.problems.splice(..0, self.problems.take());
        called
    }

    /// The first limit that anything so far has run into.
    pub fn limit_met(&self) -> Option<Diagnostic> {
        self.problems.borrow().iter().find(|problem| problem.code == Code::Limit).cloned()
    }

    pub(super) fn disk(&self) -> RootDisk<'_> {
        RootDisk {
            repository: self.setup.repository,
            root: &self.root.module.path,
            budget: &self.budget,
        }
    }

    pub(super) fn report(&self, finding: Diagnostic) {
        faults::report(&mut self.problems.borrow_mut(), finding);
    }

    pub(super) fn settle(&self, result: Result<Value>, subject: impl FnOnce() -> String) -> Value {
        faults::settle(result, subject, &self.budget, |finding| self.report(finding))
    }

    pub(super) fn try_expr(
        &self,
        instance: &Rc<Instance>,
        file: &File,
        expr: &Expr,
        bindings: &[(Text, Value)],
    ) -> Result<Value> {
        Evaluator::new(&ModuleScope::new(self, instance), file)
            .tolerant()
            .with(bindings)
            .evaluate(expr)
    }

    pub(super) fn try_argument(
        &self,
        instance: &Rc<Instance>,
        argument: &Argument,
        bindings: &[(Text, Value)],
    ) -> Result<Value> {
        self.try_expr(instance, &argument.file, argument.expr()?, bindings)
    }

    pub(super) fn value_of(
        &self,
        instance: &Rc<Instance>,
        argument: &Argument,
        bindings: &[(Text, Value)],
    ) -> Value {
        self.settle(self.try_argument(instance, argument, bindings), || {
            format!("`{}`", argument.name)
        })
    }

    /// Works a value out when it is first needed, and remembers it.
    pub(super) fn named(&self, instance: &Rc<Instance>, name: Name) -> Value {
        let subject = || instance.describe(&name);
        match instance.values.borrow().get(&name) {
            Some(Slot::Done(value)) => return value.clone(),
            Some(Slot::Pending(since)) => return self.circle(instance, *since, &subject()),
            None => {}
        }
        instance
            .values
            .borrow_mut()
            .insert(name.clone(), Slot::Pending(self.pending.borrow().len()));
        self.pending.borrow_mut().push(name.clone());
        let result = self.budget.descend(|| match &name {
            Name::Variable(name) => self.variable(instance, name),
            Name::Local(name) => self.local(instance, name),
            Name::Output(name) => self.output(instance, name),
            Name::Read(index) => self.read_value(instance, *index),
            Name::Block(index, only) => self.block_value(instance, *index, only.as_deref()),
        });
        self.pending.borrow_mut().pop();
        let value = self.settle(result, subject);
        instance.values.borrow_mut().insert(name, Slot::Done(value.clone()));
        value
    }

    /// A circle through anything but locals may be one that only our coarser view has.
    fn circle(&self, instance: &Instance, since: usize, subject: &str) -> Value {
        let pending = self.pending.borrow();
        let locals = pending[since..]
            .iter()
            .map(|name| if let Name::Local(name) = name { Some(&**name) } else { None });
        if self.budget.spend((pending.len() - since) as u64 * 8).is_ok()
            && let Some(locals) = locals.collect::<Option<Vec<&str>>>()
        {
            self.report(local_cycles::finding(&instance.module, locals));
        }
        EvalError::invalid("it refers to itself").as_unknown(subject)
    }
}

impl Instance {
    fn describe(&self, name: &Name) -> String {
        let address = &self.address;
        match name {
            Name::Variable(name) => format!("{address}var.{name}"),
            Name::Local(name) => format!("{address}local.{name}"),
            Name::Output(name) if address.is_empty() => format!("output.{name}"),
            Name::Output(name) => format!("{address}{name}"),
            Name::Read(index) => {
                format!("{address}{}", self.module.reads[*index].address())
            }
            Name::Block(index, _) => {
                format!("{address}{}", self.module.object_blocks()[*index].1.address())
            }
        }
    }

    /// Sorted by name.
    pub fn variables_used(&self) -> Vec<(Text, Value)> {
        let values = self.values.borrow();
        let used = values.iter().filter_map(|entry| match entry {
            (Name::Variable(name), Slot::Done(value)) => Some((name.clone(), value.clone())),
            _ => None,
        });
        let mut used: Vec<_> = used.collect();
        used.sort_by(|a, b| a.0.cmp(&b.0));
        used
    }
}
