//! Function calls: the lazy ones, and what the others are given.

use std::collections::BTreeMap;

use super::access::across;
use super::{
    Constants, Constraint, Disk, EvalError, Evaluator, FileContent, Host, Marks, Result, functions,
};
use crate::syntax::{Expr, ExprKind, File};
use crate::value::{Cause, Known, Text, Type, Value};

/// As in OpenTofu, a template may render another; one that includes itself ends here.
const MAX_TEMPLATE_DEPTH: usize = 32;

impl Evaluator<'_> {
    pub(super) fn call(
        &mut self,
        name: &str,
        arguments: &[Expr],
        expand_last: bool,
    ) -> Result<Value> {
        self.disk()?;
        match (name, arguments) {
            ("try", _) if !expand_last => return self.first_that_works(arguments),
            ("can", [only]) if !expand_last => return self.can(only),
            ("convert", [value, ty]) => {
                return Constraint::from_expr(ty, self)?.apply(&self.evaluate(value)?);
            }
            ("ephemeralasnull", [only]) if !expand_last => {
                let value = self.evaluate(only)?;
                self.spend(value.weight() / 16)?;
                return Ok(without_ephemeral(&value, self.scope.marks()));
            }
            _ => {}
        }
        let mut values: Vec<Value> =
            arguments.iter().map(|one| self.evaluate(one)).collect::<Result<_>>()?;
        let Some(last) = values.pop_if(|_| expand_last) else {
            return self.call_with(name, &values);
        };
        across(&[&last], &mut |last| match last[0] {
            Value::Seq(items) => self.call_with(name, &[&values, items.items()].concat()),
            Value::Unknown(unknown) => Ok(unknown.derived(Type::Any)),
            other => {
                Err(EvalError::invalid(format!("`...` cannot expand a {}", other.kind_name())))
            }
        })
    }

    fn call_with(&self, name: &str, arguments: &[Value]) -> Result<Value> {
        match (name, arguments) {
            ("try", [first, ..]) => return Ok(first.clone()),
            ("can", [_]) => return Ok(true.into()),
            ("try" | "can" | "convert", _) => {
                return Err(EvalError::invalid(format!(
                    "{name} has the wrong number of arguments"
                )));
            }
            _ => {}
        }
        // These look at one element, and are often called for each element of the same collection.
        let picks = matches!(name, "lookup" | "element" | "length")
            && arguments.iter().skip(1).all(Value::is_wholly_known);
        let budget = self.scope.budget();
        budget.spend(
            4 + if picks { 0 } else { arguments.iter().map(Value::weight).sum::<u64>() / 64 },
        )?;
        let added = self.scope.call(name, arguments);
        let result = added.unwrap_or_else(|| functions::call(name, arguments, self))?;
        budget.spend(if picks { 0 } else { result.weight() / 12 })?;
        Ok(result)
    }

    /// An unknown result may yet fail in a run, so the later arguments stay possible.
    fn first_that_works(&mut self, arguments: &[Expr]) -> Result<Value> {
        let (mut possible, mut last_error) = (Vec::new(), None);
        for argument in arguments {
            match self.attempt(argument)? {
                Ok(value) => {
                    let settled = !may_fail(argument, &value);
                    possible.push(value);
                    if settled {
                        break;
                    }
                }
                Err(error) => last_error = Some(error.message),
            }
        }
        match (possible.first().and_then(Value::first_cause).cloned(), possible.len()) {
            (Some(cause), 2..) => Ok(Value::one_of(cause, possible)),
            _ => possible.pop().ok_or_else(|| {
                let why = last_error.unwrap_or("it has none".into());
                EvalError::invalid(format!("no argument of try succeeds: {why}"))
            }),
        }
    }

    fn can(&mut self, argument: &Expr) -> Result<Value> {
        Ok(match self.attempt(argument)? {
            Ok(value) => match value.first_cause() {
                Some(cause) if may_fail(argument, &value) => {
                    Value::partly_known(cause.clone(), Type::Bool, Known::Nothing)
                }
                _ => true.into(),
            },
            Err(_) => false.into(),
        })
    }

    fn disk(&self) -> Result<&dyn Disk> {
        self.scope.disk().ok_or_else(|| EvalError::invalid("functions cannot be called here"))
    }
}

fn without_ephemeral(value: &Value, marks: Marks) -> Value {
    let inner = |part: &Value| without_ephemeral(part, marks);
    match value {
        _ if !marks.ephemeral || !value.holds_sensitive() => value.clone(),
        Value::Seq(seq) => Value::seq(seq.kind().clone(), seq.items().iter().map(inner).collect()),
        Value::Dict(dict) => {
            let entries = dict.entries().iter().map(|(key, part)| (key.clone(), inner(part)));
            Value::dict(dict.kind().clone(), entries.collect())
        }
        Value::Unknown(unknown) => unknown.derived(unknown.ty.clone()),
        _ if marks.sensitive => {
            let cause =
                Cause::new("the argument of ephemeralasnull", "may be ephemeral or sensitive");
            Value::one_of(cause, [Value::Null(value.ty()), value.clone()])
        }
        _ => Value::Null(value.ty()),
    }
}

/// Whether a run could fail to evaluate `expr`, for which we got `value`.
fn may_fail(expr: &Expr, value: &Value) -> bool {
    match &expr.kind {
        _ if value.is_wholly_known() => false,
        ExprKind::Reference(name, steps)
            if steps.len() == 1 && matches!(&**name, "var" | "local") =>
        {
            false
        }
        // Every step was taken from something known.
        ExprKind::Reference(..) => value.unmarked().as_unknown().is_some(),
        _ => true,
    }
}

impl Host for Evaluator<'_> {
    fn read_file(&self, path: &str) -> Result<FileContent<Vec<u8>>> {
        self.disk()?.read_file(path)
    }

    fn file_exists(&self, path: &str) -> Result<FileContent<()>> {
        self.disk()?.file_exists(path)
    }

    fn list_files(&self, folder: &str, depth: usize) -> Result<FileContent<Vec<String>>> {
        self.disk()?.list_files(folder, depth)
    }

    fn absolute_path(&self, path: &str) -> String {
        self.disk().map_or_else(|_| path.to_string(), |disk| disk.absolute_path(path))
    }

    fn render_template(
        &self,
        name: &str,
        source: &str,
        variables: &BTreeMap<Text, Value>,
    ) -> Result<Value> {
        if self.template_depth >= MAX_TEMPLATE_DEPTH {
            return Err(EvalError::limit(format!(
                "templates include each other more than {MAX_TEMPLATE_DEPTH} deep"
            )));
        }
        self.spend(100 + source.len() as u64)?;
        let file = File::of_text(name, source);
        let scope = Constants { budget: self.scope.budget(), disk: self.scope.disk() };
        let bindings =
            variables.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        let mut inner = Evaluator {
            bindings,
            template_depth: self.template_depth + 1,
            ..Evaluator::new(&scope, &file)
        };
        let template = file.whole_template().map_err(|error| EvalError::from_syntax(&file, &error));
        // The place to show is the call. A template's bad syntax fails only that call.
        template.and_then(|template| inner.evaluate(&template)).map_err(|error| {
            match (error.kind, error.place) {
                (super::ErrorKind::Limit, _) => EvalError::limit(error.message),
                (_, Some(place)) => EvalError::invalid(format!("{place}: {}", error.message)),
                (_, None) => EvalError::invalid(error.message),
            }
        })
    }

    fn spend(&self, steps: u64) -> Result<()> {
        self.scope.budget().spend(steps)
    }
}
