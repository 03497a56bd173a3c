//! The address of a state, as far as it is known.

use std::borrow::Cow;
use std::fmt;

use smallvec::{SmallVec, smallvec};

use super::backends::{Family, Settings, joined};
use crate::eval::access;
use crate::value::{Cause, Known, MAX_OPTIONS, Pattern, Value};

/// Where relative paths start.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// The analysed folder, absolute.
    pub base: &'a str,
    pub root: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StateWorkspace {
    Default,
    /// It may have holes.
    Named(Pattern),
    /// Only for a root: whichever it is run in.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub family: &'static str,
    pub container: Vec<Pattern>,
    /// The key or its equivalent, if one is set.
    pub written_name: Option<Pattern>,
    /// The object of the default workspace.
    pub default: Pattern,
    /// What stands before and after any other workspace's name.
    pub others: Option<Box<(Pattern, Pattern)>>,
    pub workspace: StateWorkspace,
    /// It comes from a sensitive value, and must not be shown.
    pub sensitive: bool,
}

/// What tells one state from another, however its address was written or may be shown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StateIdentity<'a> {
    family: &'static str,
    container: &'a [Pattern],
    object: Cow<'a, Pattern>,
}

impl StateWorkspace {
    pub fn named(name: Pattern) -> StateWorkspace {
        if matches!(name.as_text(), Some("default" | "")) {
            StateWorkspace::Default
        } else {
            StateWorkspace::Named(name)
        }
    }
}

impl Address {
    /// Each address that the settings can come to: several where they hang on an unknown
    /// condition, whose cause comes along. `None` for a backend that we have no row for.
    pub fn all(
        backend: &str,
        config: &Value,
        workspace: &StateWorkspace,
        origin: Origin,
    ) -> Option<(Vec<Address>, Option<Cause>)> {
        let family = Family::named(backend)?;
        let (mut addresses, mut choice) = (Vec::with_capacity(1), choice_in(config));
        for option in config.unmarked().options() {
            let mut combinations: SmallVec<[Vec<(&'static str, Pattern)>; 1]> =
                smallvec![Vec::new()];
            let mut sensitive = config.is_sensitive();
            for &name in family.container.iter().chain(family.naming) {
                let Some(value) = setting(option, name) else { continue };
                // A connection string is a secret, but its host and database are all that is kept.
                sensitive |= value.is_sensitive() && name != "conn_str";
                let mut patterns: SmallVec<[Pattern; 1]> =
                    value.unmarked().options().iter().filter_map(Value::to_pattern).collect();
                if (addresses.len() + 1) * combinations.len() * patterns.len() > MAX_OPTIONS * 4 {
                    patterns = value.to_pattern().into_iter().collect();
                }
                choice = choice.or(choice_in(&value));
                combinations = match patterns.len() {
                    0 => combinations,
                    1 if combinations.len() == 1 => {
                        combinations[0].push((name, patterns.swap_remove(0)));
                        combinations
                    }
                    1 => {
                        combinations
                            .iter_mut()
                            .for_each(|so_far| so_far.push((name, patterns[0].clone())));
                        combinations
                    }
                    _ => combinations
                        .iter()
                        .flat_map(|so_far| {
                            patterns
                                .iter()
                                .map(|one| [&so_far[..], &[(name, one.clone())]].concat())
                        })
                        .collect(),
                };
            }
            addresses.extend(combinations.iter().map(|values| {
                Address::new(family, &Settings { values, origin }, workspace, sensitive)
            }));
        }
        Some((addresses, choice))
    }

    fn new(
        family: &'static Family,
        settings: &Settings,
        workspace: &StateWorkspace,
        sensitive: bool,
    ) -> Address {
        let layout = (family.layout)(settings);
        let mut written_name = family.written_name(settings);
        let mut default = layout.default;
        let mut workspace = workspace.clone();
        if layout.others.is_none() {
            // A `cloud` block that selects by tags works on the workspace of that very name.
            if let (StateWorkspace::Named(name), "remote", None) =
                (&workspace, family.name, &written_name)
            {
                (default, written_name) = (name.clone(), Some(name.clone()));
            }
            workspace = StateWorkspace::Default;
        }
        let container =
            family.container.iter().map(|name| settings.container(family, name)).collect();
        let address = Address {
            family: family.name,
            container,
            written_name,
            default,
            others: layout.others.map(Box::new),
            workspace,
            sensitive,
        };
        if address.ignores_case() { address.in_lower_case() } else { address }
    }

    /// HCP Terraform finds an organization or a workspace however its name is capitalised.
    pub fn ignores_case(&self) -> bool {
        self.family == "remote"
    }

    /// `written_name` stays as it is, since it is compared with folders' names.
    fn in_lower_case(self) -> Address {
        let lower = |pattern: &Pattern| pattern.map_texts(|_, text| text.to_ascii_lowercase());
        Address {
            container: self.container.iter().map(lower).collect(),
            default: lower(&self.default),
            others: self
                .others
                .as_deref()
                .map(|(before, after)| (lower(before), lower(after)).into()),
            workspace: match &self.workspace {
                StateWorkspace::Named(name) => StateWorkspace::Named(lower(name)),
                other => other.clone(),
            },
            ..self
        }
    }

    /// The final object path. For `StateWorkspace::Any`, the default workspace's.
    pub fn object(&self) -> Cow<'_, Pattern> {
        match (&self.workspace, self.others.as_deref()) {
            (StateWorkspace::Named(name), Some((before, after))) => {
                Cow::Owned(joined(&[before, name, after]))
            }
            _ => Cow::Borrowed(&self.default),
        }
    }

    pub fn identity(&self) -> StateIdentity<'_> {
        StateIdentity { family: self.family, container: &self.container, object: self.object() }
    }

    /// The objects of all other workspaces, for a root that may be run in any.
    pub(super) fn any_other_object(&self) -> Option<Pattern> {
        let (Some((before, after)), StateWorkspace::Any) =
            (self.others.as_deref(), &self.workspace)
        else {
            return None;
        };
        Some(joined(&[before, &Pattern::hole(Cause::new("workspace", "may be any")), after]))
    }

    /// Why the address is not wholly known, the name's causes first.
    pub fn causes(&self) -> Vec<Cause> {
        let mut causes: Vec<Cause> = Vec::new();
        for cause in self.object().causes().chain(self.container.iter().flat_map(Pattern::causes)) {
            if !causes.contains(cause) {
                causes.push(cause.clone());
            }
        }
        causes
    }

    /// A name that is merely a backend's default is likely to be given on the command line. A local
    /// state's default is the root's own folder, which is as good as a name.
    pub fn is_named(&self) -> bool {
        self.written_name.is_some() || self.family == "local"
    }

    pub fn has_known_name(&self) -> bool {
        self.object().as_text().is_some()
    }

    pub fn has_known_container(&self) -> bool {
        self.container.iter().all(|part| part.as_text().is_some())
    }

    /// Whether nothing that is known says that the two lie in different places.
    pub(super) fn may_share_container(&self, other: &Address) -> bool {
        self.family == other.family
            && self.container.iter().zip(&other.container).all(|(a, b)| may_be_equal(a, b))
    }

    /// With its text even if that is sensitive: for comparing, never for showing.
    pub fn spelled_out(&self) -> String {
        let container: String = self.container.iter().map(|part| format!("{part}/")).collect();
        match self.family {
            "http" => self.object().to_string(),
            family => format!("{family}://{container}{}", self.object()),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.sensitive {
            write!(f, "{}://(sensitive)", self.family)
        } else {
            f.write_str(&self.spelled_out())
        }
    }
}

pub(super) fn may_be_equal(a: &Pattern, b: &Pattern) -> bool {
    match (a.as_text(), b.as_text()) {
        (Some(text), _) => b.fits(text),
        (_, Some(text)) => a.fits(text),
        _ => {
            (a.prefix().starts_with(b.prefix()) || b.prefix().starts_with(a.prefix()))
                && (a.suffix().ends_with(b.suffix()) || b.suffix().ends_with(a.suffix()))
        }
    }
}

fn choice_in(value: &Value) -> Option<Cause> {
    let unknown = value.unmarked().as_unknown()?;
    matches!(unknown.known, Known::OneOf(_)).then(|| unknown.cause.clone())
}

/// `name` may be dotted. JSON and older versions write `workspaces` as a list of one object.
pub(super) fn setting(config: &Value, name: &str) -> Option<Value> {
    if let Some(entries) = config.as_entries()
        && !name.contains(['.'])
    {
        return entries.get(name).filter(|value| !value.is_null()).cloned();
    }
    let found =
        name.split(['.']).try_fold(config.clone(), |holder, name| match holder.as_entries() {
            Some(entries) => entries.get(name).cloned(),
            None => {
                let only = holder.as_items().and_then(<[Value]>::first).unwrap_or(&holder);
                access::index(only, &Value::string(name)).ok()
            }
        });
    // Of an unknown `workspaces`, take it that the name is set and the prefix is not.
    let is_guess = |value: &Value| {
        name.ends_with(".prefix")
            && value.to_pattern().is_none_or(|prefix| prefix.texts().next().is_none())
    };
    found.filter(|value| !value.is_null() && !is_guess(value))
}
