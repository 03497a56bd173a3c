//! Blocks and their arguments, taken apart only when first asked for.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::diagnostic::Place;
use crate::eval::{Budget, Constants, EvalError, Evaluator, Result};
use crate::syntax::{Attribute, Block, Body, Expr, File, Span, Strings};
use crate::value::{Text, Type, Value, convert};

/// What a block's arguments call the `enabled` of its `lifecycle` block, which OpenTofu has.
pub const ENABLED: &str = "lifecycle.enabled";

#[derive(Debug)]
pub struct Argument {
    pub name: Text,
    pub file: Arc<File>,
    pub attribute: Attribute,
    strings: Strings,
    parsed: OnceLock<Result<Expr>>,
}

/// Of two with one name the later counts, which is how override files work.
#[derive(Debug, Default)]
pub struct Arguments {
    list: Vec<Argument>,
    /// The [`mark`] of each name. Most names that are asked for are absent, and this shows it at once.
    marks: u64,
    index: OnceLock<FxHashMap<Text, usize>>,
}

/// A block, and the blocks of override files that change it.
#[derive(Debug)]
pub struct Declared {
    /// The last label.
    pub name: Text,
    pub file: Arc<File>,
    pub block: Block,
    overrides: Vec<(Arc<File>, Block)>,
    arguments: OnceLock<Result<Arguments>>,
}

impl Argument {
    pub fn new(file: &Arc<File>, attribute: Attribute, strings: Strings) -> Argument {
        let name = Text::from(file.name(attribute.name));
        Argument { name, file: file.clone(), attribute, strings, parsed: OnceLock::new() }
    }

    pub fn expr(&self) -> Result<&Expr> {
        let parsed = self.parsed.get_or_init(|| {
            let expr = self.file.expression(self.attribute.value, self.strings);
            expr.map_err(|error| EvalError::from_syntax(&self.file, &error))
        });
        parsed.as_ref().map_err(EvalError::clone)
    }

    /// Whether it parses. What is parsed is kept, but a plain string needs no parsing.
    pub fn check(&self) -> Result<()> {
        if self.file.is_plain(self.attribute.value) { Ok(()) } else { self.expr().map(drop) }
    }

    /// Its value where neither names nor functions are allowed.
    pub fn constant(&self, budget: &Budget) -> Result<Value> {
        Evaluator::new(&Constants { budget, disk: None }, &self.file).evaluate(self.expr()?)
    }

    pub fn source(&self) -> &str {
        self.file.slice(self.attribute.value)
    }

    pub fn place(&self) -> Place {
        self.file.place(self.attribute.name)
    }
}

impl Arguments {
    /// Up to this many, looking through the list beats building an index.
    const FEW: usize = 16;

    pub fn add(&mut self, file: &Arc<File>, body: &Body, strings: impl Fn(&str) -> Strings) {
        // Most lists are filled once and many are kept, so no room is left for more.
        if self.list.is_empty() {
            self.list.reserve_exact(body.attributes.len());
        }
        for &attribute in &body.attributes {
            self.push(Argument::new(file, attribute, strings(&file.name(attribute.name))));
        }
    }

    fn push(&mut self, argument: Argument) {
        self.marks |= mark(&argument.name);
        self.list.push(argument);
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&Argument> {
        if self.marks & mark(name) == 0 { None } else { self.find(name) }
    }

    fn find(&self, name: &str) -> Option<&Argument> {
        if self.list.len() <= Self::FEW {
            return self.list.iter().rev().find(|argument| *argument.name == *name);
        }
        let index = self
            .index
            .get_or_init(|| self.list.iter().map(|one| one.name.clone()).zip(0..).collect());
        index.get(name).map(|&at| &self.list[at])
    }

    /// In source order, replaced ones too.
    pub fn all(&self) -> &[Argument] {
        &self.list
    }
}

/// One of 64 bits, by the name's length and first letter.
fn mark(name: &str) -> u64 {
    1 << ((name.len() + 7 * usize::from(name.bytes().next().unwrap_or(0))) % 64)
}

pub fn body_of(file: &File, block: &Block) -> Result<Body> {
    file.body(block).map_err(|error| EvalError::from_syntax(file, &error))
}

pub fn nested_in(file: &File, body: &Body, kind: &str, labels: usize) -> Result<Vec<Block>> {
    file.nested(body, kind, labels).map_err(|error| EvalError::from_syntax(file, &error))
}

impl Declared {
    pub fn new(file: &Arc<File>, block: Block) -> Declared {
        let name = Text::from(file.name(block.labels().last().copied().unwrap_or(block.kind)));
        Declared {
            name,
            file: file.clone(),
            block,
            overrides: Vec::new(),
            arguments: OnceLock::new(),
        }
    }

    pub fn add_override(&mut self, other: Declared) {
        self.overrides.push((other.file, other.block));
    }

    /// The first label: a data source's type.
    pub fn type_name(&self) -> std::borrow::Cow<'_, str> {
        self.file.name(self.block.labels().first().copied().unwrap_or(Span::default()))
    }

    /// Such as `data.aws_vpc.main` or `module.net`.
    pub fn address(&self) -> String {
        match &*self.file.name(self.block.kind) {
            "resource" => [&self.type_name(), ".", &self.name].concat(),
            "module" => ["module.", &self.name].concat(),
            word => [word, ".", &self.type_name(), ".", &self.name].concat(),
        }
    }

    /// The block itself, then each override.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = (&Arc<File>, &Block)> {
        std::iter::once((&self.file, &self.block))
            .chain(self.overrides.iter().map(|(file, block)| (file, block)))
    }

    pub fn arguments(&self) -> Result<&Arguments> {
        let is_variable = || self.file.name(self.block.kind) == "variable";
        let strings = |name: &str| match name {
            "type" if is_variable() => Strings::Expressions,
            _ if self.file.is_json() && is_variable() => Strings::Literal,
            _ => Strings::Templates,
        };
        let arguments = self.arguments.get_or_init(|| {
            let mut arguments = Arguments::default();
            for (file, block) in self.parts() {
                let body = body_of(file, block)?;
                arguments.add(file, &body, strings);
                for lifecycle in file.nested(&body, "lifecycle", 0).unwrap_or_default() {
                    for attribute in body_of(file, &lifecycle)?.attributes {
                        let argument = Argument::new(file, attribute, Strings::Templates);
                        if &*argument.name == "enabled" {
                            arguments.push(Argument { name: ENABLED.into(), ..argument });
                        }
                    }
                }
            }
            Ok(arguments)
        });
        arguments.as_ref().map_err(EvalError::clone)
    }

    pub fn argument(&self, name: &str) -> Result<Option<&Argument>> {
        Ok(self.arguments()?.get(name))
    }

    /// A block that cannot be taken apart may set anything.
    pub fn may_set(&self, name: &str) -> bool {
        !matches!(self.argument(name), Ok(None))
    }

    /// Whether it surely has no such argument. This keeps nothing, so every block can be asked.
    pub fn lacks(&self, name: &str) -> bool {
        self.parts().all(|(file, block)| {
            let is_other = |attribute: &Attribute| file.name(attribute.name) != name;
            file.body(block).is_ok_and(|body| body.attributes.iter().all(is_other))
        })
    }

    /// Whether a flag such as `sensitive` is set to this value. One that is no constant counts as
    /// true, which keeps a value hidden.
    pub fn has_flag(&self, name: &str, value: bool) -> Result<bool> {
        let Some(flag) = self.argument(name)? else { return Ok(false) };
        let set =
            flag.constant(&Budget::default()).ok().and_then(|set| convert(&set, &Type::Bool).ok());
        Ok(set.unwrap_or(Value::Bool(true)) == Value::Bool(value))
    }

    pub fn place(&self) -> Place {
        self.file.place(self.block.header(&self.file))
    }
}
