//! Walks an expression.

use super::access;
use super::limits::check_value;
use super::{EvalError, Result, Scope};
use crate::syntax::{Expr, ExprKind, File, Step};
use crate::value::{Text, Type, Value, convert, unify};

pub struct Evaluator<'a> {
    pub(super) scope: &'a dyn Scope,
    pub(super) file: &'a File,
    /// The names that `for`, `each` and their kin bind, innermost last.
    pub(super) bindings: Vec<(Text, Value)>,
    pub(super) tolerant: bool,
    pub(super) template_depth: usize,
}

impl<'a> Evaluator<'a> {
    /// `file` is the one that the expressions come from.
    pub fn new(scope: &'a dyn Scope, file: &'a File) -> Evaluator<'a> {
        Evaluator { scope, file, bindings: Vec::new(), tolerant: false, template_depth: 0 }
    }

    /// A failing attribute or interpolation becomes an unknown, and spoils nothing beside it.
    pub fn tolerant(self) -> Evaluator<'a> {
        Evaluator { tolerant: true, ..self }
    }

    pub fn with(mut self, bindings: &[(Text, Value)]) -> Evaluator<'a> {
        self.bindings.extend_from_slice(bindings);
        self
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Result<Value> {
        let budget = self.scope.budget();
        let result = match &expr.kind {
            ExprKind::Literal(value) => budget.spend(1).map(|()| value.clone()),
            kind => budget.descend(|| {
                let value = self.evaluate_kind(kind)?;
                check_value(&value)?;
                Ok(value)
            }),
        };
        result.map_err(|mut error| {
            error.place.get_or_insert_with(|| Box::new(self.file.place(expr.span)));
            error
        })
    }

    fn evaluate_kind(&mut self, kind: &ExprKind) -> Result<Value> {
        match kind {
            ExprKind::Literal(value) => Ok(value.clone()),
            ExprKind::Template(parts) => self.template(parts),
            ExprKind::Tuple(items) => {
                self.scope.budget().spend(6 + items.len() as u64)?;
                Ok(Value::tuple(
                    items.iter().map(|item| self.evaluate(item)).collect::<Result<_>>()?,
                ))
            }
            ExprKind::Object(entries) => self.object(entries),
            ExprKind::Reference(name, steps) => self.reference(name, steps),
            ExprKind::Traversal(from, steps) => {
                let from = self.evaluate(from)?;
                self.traverse(from, steps)
            }
            ExprKind::Call { name, arguments, expand_last } => {
                self.call(name, arguments, *expand_last)
            }
            ExprKind::Unary(operator, operand) => {
                super::operators::unary(*operator, &self.evaluate(operand)?)
            }
            ExprKind::Binary(operator, operands) => self.binary(*operator, operands),
            ExprKind::Conditional(parts) => self.conditional(parts),
            ExprKind::For(each) => self.for_expression(each),
            ExprKind::DottedKey => Err(EvalError::invalid(
                "this key is ambiguous: put it in parentheses for its value, or in quotes for its text",
            )),
            ExprKind::Embedded(inner) => {
                self.evaluate(inner).map_err(|error| EvalError { place: None, ..error })
            }
        }
    }

    /// Evaluates a part whose failure need not spoil the whole.
    pub(super) fn evaluate_part(&mut self, expr: &Expr) -> Result<Value> {
        match self.evaluate(expr) {
            Err(error) if self.tolerant && error.is_invalid() => {
                Ok(error.as_unknown(&self.describe(expr)))
            }
            other => other,
        }
    }

    /// Names an expression without quoting it, since its text may hold a secret.
    fn describe(&self, expr: &Expr) -> String {
        match &expr.unwrapped().kind {
            ExprKind::Call { name, .. } => format!("{name}()"),
            ExprKind::Reference(name, steps) => {
                let names = steps.iter().map_while(Step::name);
                std::iter::once(&**name).chain(names).collect::<Vec<_>>().join(".")
            }
            _ => "an expression".into(),
        }
    }

    /// Evaluates with every failure kept as one, and returns it unless it is ours alone.
    pub(super) fn attempt(&mut self, expr: &Expr) -> Result<Result<Value>> {
        let tolerant = std::mem::replace(&mut self.tolerant, false);
        let result = self.evaluate(expr);
        self.tolerant = tolerant;
        match result {
            Err(error) if !error.is_invalid() => Err(error),
            other => Ok(other),
        }
    }

    fn reference(&mut self, name: &str, steps: &[Step]) -> Result<Value> {
        let (value, used) = match self.bindings.iter().rev().find(|(bound, _)| **bound == *name) {
            Some((_, value)) => (value.clone(), 0),
            None => self.scope.resolve(name, steps, &mut |step| self.key_of(step))?,
        };
        self.traverse(value, &steps[used..])
    }

    fn key_of(&mut self, step: &Step) -> Result<Option<Value>> {
        match step {
            Step::Attribute(name) => Ok(Some(Value::String(name.clone()))),
            Step::Index(index) => self.evaluate(index).map(Some),
            Step::Splat(_) => Ok(None),
        }
    }

    fn traverse(&mut self, from: Value, steps: &[Step]) -> Result<Value> {
        steps.iter().try_fold(from, |value, step| {
            self.scope.budget().spend(value.options().len() as u64)?;
            match step {
                Step::Attribute(name) => access::attribute(&value, name),
                Step::Index(index) => {
                    let key = self.evaluate(index)?;
                    if !key.is_wholly_known() {
                        self.scope.budget().spend(value.weight() / 16)?;
                    }
                    access::index(&value, &key)
                }
                Step::Splat(inner) => access::splat(&value, &mut |item| {
                    self.scope.budget().spend(2)?;
                    self.traverse(item.clone(), inner)
                }),
            }
        })
    }

    fn conditional(&mut self, [condition, yes, no]: &[Expr; 3]) -> Result<Value> {
        let condition = self.evaluate(condition)?;
        let chosen = match super::operators::truth(&condition)? {
            Ok(true) => self.branch(yes, no)?,
            Ok(false) => self.branch(no, yes)?,
            Err(cause) => match (self.attempt(yes)?, self.attempt(no)?) {
                (Ok(a), Ok(b)) => {
                    let common = self.common_type(&a, &b)?;
                    let (a, b) = (convert(&a, &common)?, convert(&b, &common)?);
                    if a == b && a.is_wholly_known() { a } else { Value::one_of(cause, [a, b]) }
                }
                (Ok(only), Err(_)) | (Err(_), Ok(only)) => Value::one_of(cause, [only]),
                (Err(_), Err(_)) => Value::one_of(cause, [self.evaluate(yes)?, self.evaluate(no)?]),
            },
        };
        Ok(chosen.sensitive_if(condition.is_sensitive()))
    }

    /// The other branch has a say in the result's type, even when it fails.
    fn branch(&mut self, chosen: &Expr, other: &Expr) -> Result<Value> {
        let value = self.evaluate(chosen)?;
        if self.tolerant && value.as_str().is_some() {
            return Ok(value);
        }
        let other = match self.attempt(other)? {
            Ok(other) => other,
            Err(_) if matches!(other.kind, ExprKind::Template(_)) => Value::string(""),
            Err(_) => return Ok(value),
        };
        Ok(convert(&value, &self.common_type(&value, &other)?)?)
    }

    fn common_type(&self, a: &Value, b: &Value) -> Result<Type> {
        self.scope.budget().spend((a.weight() + b.weight()) / 16)?;
        match unify([&a.ty(), &b.ty()]) {
            Some(common) => Ok(common),
            // An unknown string among the parts would have reconciled them.
            None if !a.is_wholly_known() || !b.is_wholly_known() => Ok(Type::Any),
            None => Err(EvalError::invalid(format!(
                "the results of the conditional have no common type: {} and {}",
                a.kind_name(),
                b.kind_name()
            ))),
        }
    }
}
