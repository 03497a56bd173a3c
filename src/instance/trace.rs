//! Where the values in an expression come from, back to their sources.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::evaluation::{Evaluation, Instance};
use super::reads::{BlockInstance, Setting, StateRead};
use super::variables::Source;
use crate::diagnostic::{is_secret_setting, redacted};
use crate::module::{Argument, ENABLED};
use crate::state::is_address_setting;
use crate::syntax::{Expr, ExprKind, File, Step};
use crate::value::{Known, Text, Value};

/// Past these, a trace tells a person nothing more.
const MAX_STEPS: usize = 200;
const MAX_DEPTH: usize = 40;
const MAX_SHOWN_CHARACTERS: usize = 160;
const MAX_NAME_BYTES: usize = 80;

/// All of its text is fit to be shown.
#[derive(Clone, Debug)]
pub struct Trace {
    /// A setting, or a reference such as `var.env`.
    pub subject: String,
    /// As it is written, where that says more than the value.
    pub expression: Option<String>,
    pub value: String,
    /// Such as `default at app/variables.tf:3:3`.
    pub origin: Option<String>,
    pub inputs: Vec<Trace>,
}

/// An expression in its scope.
struct Written<'w> {
    instance: &'w Rc<Instance>,
    file: &'w File,
    expr: &'w Expr,
    bindings: &'w [(Text, Value)],
}

/// The tracing of one setting.
struct Tracer<'t> {
    evaluation: &'t Evaluation<'t>,
    /// The text that the read's address is made of. Of a larger value, only what is in here shows.
    address: &'t str,
    seen: FxHashSet<String>,
}

impl Evaluation<'_> {
    /// Each read, with a trace for each of its settings.
    pub fn traces(&self) -> Vec<(BlockInstance, Vec<Trace>)> {
        let mut found = Vec::new();
        self.for_each_read(&mut |read| {
            let (instance, bindings) = (read.instance, &read.repeat.bindings);
            let address = &address_text(&read.evaluate());
            let traces = RefCell::new(Vec::new());
            let observer = |Setting { name, file, expr, value }: Setting| {
                let mut tracer = Tracer { evaluation: self, address, seen: FxHashSet::default() };
                let mut trace = tracer.leaf(name, value);
                tracer.expand(&mut trace, &Written { instance, file, expr, bindings }, value, 0);
                traces.borrow_mut().push(trace);
            };
            let read = read.observed_by(&observer);
            for name in ["for_each", "count", ENABLED] {
                read.argument(name);
            }
            found.push((read.evaluate().instance, traces.take()));
        });
        found
    }
}

fn address_text(read: &StateRead) -> String {
    let mut text = format!("{} {} {}", read.instance.address, read.backend, read.workspace);
    for config in read.config.options().iter().filter_map(Value::as_entries) {
        for (_, value) in config.iter().filter(|(name, _)| is_address_setting(name)) {
            text += &value.as_str().map_or_else(|| value.to_string(), String::from);
        }
    }
    text
}

/// A word or a path, unlike a document, says which choice was made and little else.
fn is_name(text: &str) -> bool {
    text.len() <= MAX_NAME_BYTES && text.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
}

impl Tracer<'_> {
    fn leaf(&self, subject: &str, value: &Value) -> Trace {
        let outline = match value {
            Value::Null(_) | Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
            Value::String(text) if is_name(text) => Some(value.to_string()),
            _ => self.parts_in_address(value),
        };
        Trace {
            subject: subject.into(),
            expression: None,
            value: shown(subject, outline.as_deref().unwrap_or("…")),
            origin: None,
            inputs: Vec::new(),
        }
    }

    /// A value may be a whole data file, with credentials beside the part that was taken from it.
    fn parts_in_address(&self, value: &Value) -> Option<String> {
        let listed = |mut parts: Vec<String>, all: usize| {
            if parts.len() < all {
                parts.push("…".into());
            }
            parts.join(", ")
        };
        match value {
            Value::Dict(dict) => {
                let entries = dict.entries().iter().filter_map(|(name, value)| {
                    match self.parts_in_address(value) {
                        Some(part) if !is_secret_setting(name) => Some(format!("{name} = {part}")),
                        _ if self.address.contains(&**name) => Some(format!("{name} = …")),
                        _ => None,
                    }
                });
                let entries = Vec::from_iter(entries);
                (!entries.is_empty())
                    .then(|| format!("{{ {} }}", listed(entries, dict.entries().len())))
            }
            Value::Seq(seq) => {
                let items = Vec::from_iter(
                    seq.items().iter().filter_map(|item| self.parts_in_address(item)),
                );
                (!items.is_empty()).then(|| format!("[{}]", listed(items, seq.items().len())))
            }
            Value::Sensitive(_) => Some(value.to_string()),
            Value::Unknown(unknown) => Some(match (&unknown.known, value.to_pattern()) {
                (Known::OneOf(options), _) if options.iter().all(|one| self.shows_whole(one)) => {
                    value.to_string()
                }
                // The inputs below it say why.
                (Known::Text(_), Some(pattern))
                    if pattern.texts().next().is_some()
                        && pattern
                            .texts()
                            .all(|text| is_name(text) || self.address.contains(text)) =>
                {
                    format!("{:?}", pattern.to_string())
                }
                _ => Value::unknown(unknown.cause.clone()).to_string(),
            }),
            _ => {
                let text = value.as_str().map_or_else(|| value.to_string(), String::from);
                (!text.is_empty() && self.address.contains(&text)).then(|| value.to_string())
            }
        }
    }

    fn shows_whole(&self, option: &Value) -> bool {
        match option {
            Value::String(text) => text.is_empty() || self.address.contains(&**text),
            other => matches!(other, Value::Null(_) | Value::Bool(_) | Value::Number(_)),
        }
    }

    fn expand(&mut self, trace: &mut Trace, written: &Written, value: &Value, depth: usize) {
        let Written { instance, file, expr, bindings } = *written;
        let holds_data = expr.descendants().any(|one| match &one.kind {
            ExprKind::Object(_) => true,
            ExprKind::Tuple(items) => items
                .iter()
                .any(|item| item.as_str().is_some_and(|text| !self.address.contains(text))),
            _ => false,
        });
        if !matches!(expr.kind, ExprKind::Literal(_)) && !holds_data && !value.holds_sensitive() {
            trace.expression = Some(shown(&trace.subject, file.slice(expr.span)));
        }
        // What goes into a sensitive value or a credential is as secret as that is.
        let text = value.to_string();
        let is_secret = value.holds_sensitive() || (value.depth() == 0 && redacted(&text) != text);
        for reference in without_credentials(expr) {
            let ExprKind::Reference(root, steps) = &reference.kind else { continue };
            let names: Vec<&str> = steps.iter().map_while(Step::name).collect();
            let subject = format!("{}{root}.{}", instance.address, names.join("."));
            if self.seen.len() >= MAX_STEPS
                || depth >= MAX_DEPTH
                || names.is_empty()
                || !self.seen.insert(subject.clone())
            {
                continue;
            }
            // A name that a `for` binds has no value out here, and needs no explaining.
            let is_bound = expr.descendants().any(|one| matches!(&one.kind, ExprKind::For(each) if each.iteration.value_name == *root));
            let plain = Expr {
                span: reference.span,
                kind: ExprKind::Reference(
                    root.clone(),
                    names.iter().map(|name| Step::Attribute((*name).into())).collect(),
                ),
            };
            let result = self.evaluation.try_expr(instance, file, &plain, bindings);
            let (Ok(found), false) = (result, is_bound) else { continue };
            let found = found.sensitive_if(is_secret);
            let mut input = self.leaf(&subject, &found);
            self.add_origin(&mut input, instance, root, &names, &found, depth + 1);
            trace.inputs.push(input);
        }
    }

    fn add_origin(
        &mut self,
        trace: &mut Trace,
        instance: &Rc<Instance>,
        root: &str,
        names: &[&str],
        value: &Value,
        depth: usize,
    ) {
        let evaluation = self.evaluation;
        let mut set_by = |what: &str,
                          argument: &Argument,
                          instance: &Rc<Instance>,
                          bindings: &[(Text, Value)],
                          within: &[&str]| {
            trace.origin = Some(format!("{what} {}", argument.place()));
            if let Ok(whole) = argument.expr() {
                let expr = within
                    .iter()
                    .try_fold(whole, |expr, name| member(expr, name).ok_or(expr))
                    .unwrap_or_else(|furthest| furthest);
                self.expand(
                    trace,
                    &Written { instance, file: &argument.file, expr, bindings },
                    value,
                    depth,
                );
            }
        };
        let (name, within) = (names[0], &names[1..]);
        match (root, evaluation.source(instance, name)) {
            ("local", _) => instance
                .module
                .locals()
                .values
                .get(name)
                .into_iter()
                .for_each(|local| set_by("at", local, instance, &[], within)),
            ("var", Ok(Source::File(argument))) => {
                set_by("set at", argument, instance, &[], within)
            }
            ("var", Ok(Source::Default(argument))) => {
                set_by("default at", argument, instance, &[], within)
            }
            ("var", Ok(Source::Call(argument, caller))) => {
                set_by("argument at", argument, &caller.parent, &caller.bindings, within)
            }
            ("var", Ok(Source::Partial(_))) => {
                trace.origin = Some("from the job's environment".into())
            }
            ("var", Ok(Source::Input(input))) => {
                trace.origin = Some(format!("input at {}", input.place))
            }
            ("var", Ok(Source::Text { origin, .. })) => {
                trace.origin = Some(format!("from {origin}"))
            }
            ("var", _) => {
                trace.origin = instance
                    .module
                    .variables()
                    .get(name)
                    .map(|declared| format!("declared at {}", declared.place()))
            }
            ("module", _) => {
                let children = instance
                    .module
                    .position(root, name)
                    .and_then(|call| evaluation.children(instance, call).ok()?);
                if let Some([(_, child)]) = children.as_ref().map(|children| &children.members[..])
                    && let Some(output) =
                        within.first().and_then(|name| child.module.outputs().get(*name))
                    && let Ok(Some(argument)) = output.argument("value")
                {
                    set_by("output at", argument, child, &[], &within[1..]);
                }
            }
            _ => {}
        }
    }
}

/// An expression's descendants, less the attributes that are named like credentials.
fn without_credentials(expr: &Expr) -> Vec<&Expr> {
    let inner = match &expr.kind {
        ExprKind::Object(entries) => {
            let is_credential = |key: &Expr| key.as_str().is_some_and(is_secret_setting);
            entries
                .iter()
                .filter(|(key, _)| !is_credential(key))
                .flat_map(|(key, value)| [key, value])
                .collect()
        }
        _ => expr.children(),
    };
    std::iter::once(expr).chain(inner.into_iter().flat_map(without_credentials)).collect()
}

/// The expression of one attribute of an object literal.
fn member<'e>(object: &'e Expr, name: &str) -> Option<&'e Expr> {
    let ExprKind::Object(entries) = &object.kind else { return None };
    entries.iter().rev().find(|(key, _)| key.as_str() == Some(name)).map(|(_, value)| value)
}

fn shown(subject: &str, text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let labelled = redacted(&format!("{subject} = {line}"));
    let text = labelled.get(subject.len() + 3..).unwrap_or_default();
    match text.char_indices().nth(MAX_SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_string(),
    }
}
