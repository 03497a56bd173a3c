//! Which provider configuration a block uses, and the account, region or project that it works in.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::blocks::BlockScope;
use super::evaluation::Instance;
use super::identity::Tags;
use crate::lookup::spelling::HOLE;
use crate::lookup::table::{Provider, Scope, TABLE, provider_of};
use crate::lookup::{Field, Form};
use crate::module::Declared;
use crate::syntax::{Expr, ExprKind};
use crate::value::{Cause, Text, Value};

/// A `provider` block, as an index into those of its module instance.
#[derive(Clone)]
pub(super) struct Configuration {
    instance: Rc<Instance>,
    position: usize,
}

/// A module instance's id, and a position among its `provider` blocks.
type ConfigurationKey = (usize, usize);

/// What has been worked out about the configurations.
#[derive(Default)]
pub(super) struct Providers {
    /// By a module instance's id, and the name that its blocks use.
    configurations: FxHashMap<(usize, Text), Option<Configuration>>,
    /// Under `None` are the scopes of blocks that have no configuration.
    scopes: FxHashMap<(Option<ConfigurationKey>, &'static str), Field>,
    default_tags: FxHashMap<ConfigurationKey, Tags>,
}

/// The configuration that a name such as `aws.eu` stands for in a module instance.
fn configuration_named<'i>(
    mut instance: &'i Rc<Instance>,
    mut name: &'i str,
) -> Option<Configuration> {
    loop {
        let (provider, alias) = name.split_once('.').unwrap_or((name, ""));
        let position = instance.module.providers().iter().rposition(|block| {
            if *block.name != *provider {
                return false;
            }
            let own = block.argument("alias").ok().flatten().map(|it| reference(it.source()));
            // In a called module, a block with nothing but an alias stands for the caller's.
            let is_proxy = || {
                let arguments = block.arguments().map_or(0, |all| all.all().len());
                let blocks = block.file.body(&block.block).map_or(0, |body| body.blocks.len());
                arguments + blocks == usize::from(own.is_some())
            };
            own.unwrap_or_default() == alias && (instance.caller.is_none() || !is_proxy())
        });
        if let Some(position) = position {
            return Some(Configuration { instance: instance.clone(), position });
        }
        let caller = instance.caller.as_ref()?;
        (name, instance) = (passed_as(caller.call(), name), &caller.parent);
    }
}

/// `aws.eu` from `"aws.eu"` or `aws.eu[each.key]`.
fn reference(source: &str) -> &str {
    source.split(['[']).next().unwrap_or(source).trim_matches('"')
}

/// What a call's `providers` passes under this name. Without an entry it is inherited.
fn passed_as<'c>(call: &'c Declared, name: &'c str) -> &'c str {
    let passed = || {
        let argument = call.argument("providers").ok()??;
        let ExprKind::Object(entries) = &argument.expr().ok()?.kind else { return None };
        let text = |expr: &'c Expr| expr.as_str().unwrap_or_else(|| argument.file.slice(expr.span));
        entries.iter().find(|(key, _)| text(key) == name).map(|(_, value)| reference(text(value)))
    };
    passed().unwrap_or(name)
}

impl Configuration {
    fn key(&self) -> ConfigurationKey {
        (self.instance.id, self.position)
    }

    fn block<'b>(&'b self, user: BlockScope<'b>) -> BlockScope<'b> {
        let block = &self.instance.module.providers()[self.position];
        BlockScope { instance: &self.instance, block, bindings: &[], ..user }
    }
}

impl Providers {
    /// The configuration that a block uses for a resource of this type, if the source has one.
    pub fn configuration_of(&mut self, user: BlockScope, resource: &str) -> Option<Configuration> {
        let name = match user.block.argument("provider").ok()? {
            Some(argument) => reference(argument.source()),
            None => passed_as(user.block, provider_of(resource)),
        };
        let known = self.configurations.entry((user.instance.id, name.into()));
        known.or_insert_with(|| configuration_named(user.instance, name)).clone()
    }

    /// The scopes that hold for a `resource`. Those among `fields` are taken out of them.
    pub fn scope(
        &mut self,
        user: BlockScope,
        resource: &str,
        fields: &mut Vec<Field>,
    ) -> Vec<Field> {
        let Some(provider) = TABLE.provider(resource) else {
            let subject = format!("where the provider {} works", provider_of(resource));
            return vec![Field::unknown("scope", Cause::new(subject, "is not known"))];
        };
        let configuration = self.configuration_of(user, resource);
        let mut found = Vec::new();
        for scope in &provider.scopes {
            let is_own = |field: &mut Field| *field.name == scope.name;
            if !scope.holds_for(resource) {
                if scope.only.is_empty() {
                    fields.retain_mut(|field| !is_own(field));
                }
                continue;
            }
            let own = fields.extract_if(.., is_own).last();
            found.push(own.unwrap_or_else(|| {
                let key = configuration.as_ref().map(Configuration::key);
                let known = self.scopes.entry((key, &scope.name)).or_insert_with(|| {
                    let at = configuration.as_ref();
                    at.map_or_else(
                        || unset(scope),
                        |at| configured(at.block(user), provider, scope),
                    )
                });
                known.clone()
            }));
        }
        found
    }

    pub fn default_tags(&mut self, user: BlockScope, resource: &str) -> Tags {
        let kind = TABLE.provider(resource).and_then(|provider| provider.default_tags.as_ref());
        let Some((kind, at)) = kind.zip(self.configuration_of(user, resource)) else {
            return Tags::default();
        };
        let known = self.default_tags.entry(at.key()).or_insert_with(|| {
            let mut tags = Tags::default();
            for block in at.block(user).nested(kind, ["tags"]) {
                tags.add(&block.values[0]);
            }
            tags
        });
        known.clone()
    }
}

fn unset(scope: &'static Scope) -> Field {
    let cause = Cause::new(format!("the {}", scope.name), "is not set in a provider block");
    Field::unknown(&scope.name, cause)
}

/// The first setting that is known. A profile counts only if there is no setting at all, since a
/// role that is assumed may lead anywhere.
fn configured(block: BlockScope, provider: &Provider, scope: &'static Scope) -> Field {
    let mut first_unknown = None;
    for setting in &scope.settings {
        let (value, surely_exists) = match setting.split_once('.') {
            None => (block.value(setting), true),
            Some((kind, name)) => match block.nested(kind, [name]).pop() {
                Some(last) => (last.values[0].clone(), last.surely_exists),
                None => (Value::NULL, true),
            },
        };
        let Some(whole) = Field::of(&*scope.name, &value) else { continue };
        let mut field = whole.respelt(|text| {
            let parts = provider.forms.iter().filter_map(|form| form.parts(text));
            match parts.flatten().find(|(word, _)| *word == scope.name) {
                Some((_, own)) => own.into(),
                None if text.contains(':') => HOLE.into(),
                None => text.into(),
            }
        });
        if !surely_exists {
            field = unset(scope);
        }
        if matches!(&field.values[..], [only] if !only.contains(HOLE)) {
            // What is unknown lies elsewhere in the setting, as a role's name may.
            return Field { cause: None, ..field };
        }
        field.cause.get_or_insert_with(|| Cause::new(setting.as_str(), "does not settle it"));
        first_unknown.get_or_insert(field);
    }
    let profile = || {
        let field = Field::of(&*scope.name, &block.value(scope.profile.as_ref()?))?;
        Some(Field { form: Form::Profile, ..field })
    };
    first_unknown.or_else(profile).unwrap_or_else(|| unset(scope))
}
