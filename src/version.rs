//! Version numbers, Terraform's constraints on them, and the releases that jobs can run.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    numbers: [u64; 3],
    /// Orders a release after its pre-releases.
    released: bool,
    label: String,
}

impl Version {
    pub const fn new(major: u64, minor: u64, patch: u64) -> Version {
        Version { numbers: [major, minor, patch], released: true, label: String::new() }
    }

    pub fn parse(text: &str) -> Option<Version> {
        Some(Version::with_length(text)?.0)
    }

    /// Also returns how many of the three numbers were written.
    fn with_length(text: &str) -> Option<(Version, usize)> {
        let text = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
        let (core, label) = text.split_once('-').unwrap_or((text, ""));
        let mut numbers = [0; 3];
        for (at, part) in core.split('.').enumerate() {
            *numbers.get_mut(at)? = part.parse().ok()?;
        }
        let version = Version { numbers, released: label.is_empty(), label: label.into() };
        Some((version, core.split('.').count()))
    }

    /// The constraint that admits this version and the later ones that should be compatible.
    #[cfg(feature = "import")]
    pub fn compatible(&self) -> String {
        match self.numbers {
            _ if !self.released => self.to_string(),
            [0, ..] => format!("~> {self}"),
            [major, minor, _] => format!("~> {major}.{minor}"),
        }
    }

    /// Whether it has the features of this minor release, as that release's betas do.
    pub fn is_at_least(&self, major: u64, minor: u64) -> bool {
        self.numbers >= [major, minor, 0]
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        let dash = if self.released { "" } else { "-" };
        write!(f, "{major}.{minor}.{patch}{dash}{}", self.label)
    }
}

/// Such as `>= 1.5, < 2`. The default allows every release.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub text: String,
    terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Term {
    operator: &'static str,
    bound: Version,
    /// How many of the bound's numbers were written.
    length: usize,
}

impl FromStr for Constraint {
    type Err = String;

    fn from_str(text: &str) -> Result<Constraint, String> {
        let term = |term: &str| {
            let operators = ["~>", ">=", "<=", "!=", ">", "<", "=", ""].into_iter();
            let (operator, rest) =
                operators.filter_map(|op| Some((op, term.trim().strip_prefix(op)?))).next()?;
            let (bound, length) = Version::with_length(rest.trim())?;
            Some(Term { operator, bound, length })
        };
        let terms = text.split(',').map(term).collect::<Option<_>>();
        let terms = terms.ok_or("write it like 6.46.0, \"~> 6.0\" or \">= 5.2, < 7\"")?;
        Ok(Constraint { text: text.trim().into(), terms })
    }
}

impl Constraint {
    /// What meets each of them. `None` if there are none.
    pub fn all_of<'a>(constraints: impl Iterator<Item = &'a Constraint>) -> Option<Constraint> {
        let (mut texts, mut terms) = (Vec::new(), Vec::new());
        for constraint in constraints {
            if !texts.contains(&constraint.text.as_str()) {
                texts.push(&constraint.text);
                terms.extend_from_slice(&constraint.terms);
            }
        }
        terms.shrink_to_fit();
        (!texts.is_empty()).then(|| Constraint { text: texts.join(", "), terms })
    }

    /// A pre-release only fits a constraint that names it.
    pub fn allows(&self, version: &Version) -> bool {
        let holds = |Term { operator, bound, length }: &Term| match *operator {
            "~>" => {
                let fixed = (length - 1).max(1);
                version >= bound && version.numbers[..fixed] == bound.numbers[..fixed]
            }
            ">=" => version >= bound,
            "<=" => version <= bound,
            "!=" => version != bound,
            ">" => version > bound,
            "<" => version < bound,
            _ => version == bound,
        };
        let named = self.terms.iter().any(|term| matches!(term.operator, "" | "="));
        (version.released || named) && self.terms.iter().all(holds)
    }
}

/// The releases of one program: the newest known patch of each minor release, oldest first.
pub struct Releases(&'static [[u64; 3]]);

#[rustfmt::skip]
pub const TERRAFORM: Releases = Releases(&[
    [0, 11, 15], [0, 12, 31], [0, 13, 7], [0, 14, 11], [0, 15, 5], [1, 0, 11], [1, 1, 9],
    [1, 2, 9], [1, 3, 10], [1, 4, 7], [1, 5, 7], [1, 6, 6], [1, 7, 5], [1, 8, 5], [1, 9, 8],
    [1, 10, 5], [1, 11, 4], [1, 12, 2], [1, 13, 5], [1, 14, 9], [1, 15, 5],
]);

pub const OPENTOFU: Releases =
    Releases(&[[1, 6, 3], [1, 7, 10], [1, 8, 11], [1, 9, 4], [1, 10, 7], [1, 11, 5]]);

impl Releases {
    fn newest_first(&self) -> impl Iterator<Item = Version> {
        self.0.iter().rev().flat_map(|&[major, minor, last]| {
            (0..=last).rev().map(move |patch| Version::new(major, minor, patch))
        })
    }

    fn oldest(&self) -> Version {
        let [major, minor, _] = self.0[0];
        Version::new(major, minor, 0)
    }

    /// What jobs run unless something asks for another version.
    pub fn default(&self) -> Version {
        let [major, minor, patch] = self.0[self.0.len() - 1];
        Version::new(major, minor, patch)
    }

    /// The release that a configured version means: `1.9` is the newest patch of 1.9.
    pub fn named(&self, text: &str) -> Option<Version> {
        let (version, length) = Version::with_length(text.trim())?;
        let is_meant = |known: &Version| known.numbers[..length] == version.numbers[..length];
        if length == 3 {
            Some(version)
        } else {
            self.newest_first().find(is_meant).or(Some(version))
        }
    }

    /// The version of an image such as `hashicorp/terraform:1.9`. Other images number themselves.
    pub fn of_image(&self, image: &str) -> Option<Version> {
        let (name, tag) = image.split('@').next()?.rsplit('/').next()?.split_once(':')?;
        let number = tag.split('-').next()?;
        let version = self.named(number).filter(|version| version.numbers[0] <= 1)?;
        let is_the_program = ["terraform", "opentofu", "tofu"].contains(&name);
        (is_the_program && number.contains('.') && version >= self.oldest()).then_some(version)
    }

    /// The newest known release that fits. Failing that, a later one that the constraint names.
    pub fn fitting(&self, constraint: &Constraint) -> Option<Version> {
        let oldest = &self.oldest();
        let named = constraint.terms.iter().map(|term| term.bound.clone());
        let named = named.filter(|version| version >= oldest);
        self.newest_first().chain(named).find(|version| constraint.allows(version))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_follow_terraform() {
        for (constraint, version, fits) in [
            ("~> 6.4", "6.46.0", true),
            ("~> 6.4", "7.0.0", false),
            ("~> 6.4.1", "6.5.0", false),
            ("~>6", "6.1.0", true),
            (">= 5.2, < 7, != 6.1.0", "6.1.0", false),
            (">= 5.2, < 7", "6.10.0", true),
            (">= 5", "6.0.0-beta1", false),
            ("6.0.0-beta1", "6.0.0-beta1", true),
        ] {
            let allowed = Constraint::from_str(constraint).unwrap();
            assert_eq!(allowed.allows(&Version::parse(version).unwrap()), fits, "{constraint}");
        }
        assert!(Constraint::from_str("latest").is_err());
    }

    #[test]
    fn the_newest_release_that_fits_is_chosen() {
        for (releases, constraint, chosen) in [
            (TERRAFORM, ">= 1.0", Some("1.15.5")),
            (TERRAFORM, "~> 1.5.0", Some("1.5.7")),
            (TERRAFORM, "1.14.0", Some("1.14.0")),
            (TERRAFORM, "< 1.6, != 1.5.7", Some("1.5.6")),
            (TERRAFORM, "~> 1.17.2", Some("1.17.2")),
            (TERRAFORM, "> 1.9, < 1.2", None),
            (OPENTOFU, "~> 1.5.0", None),
        ] {
            let found = releases.fitting(&constraint.parse().unwrap());
            assert_eq!(found.map(|version| version.to_string()).as_deref(), chosen, "{constraint}");
        }
    }

    #[test]
    fn a_minor_release_means_its_newest_patch() {
        assert_eq!(TERRAFORM.named("1.9"), Some(Version::new(1, 9, 8)));
        assert_eq!(TERRAFORM.named("v1.9.2"), Some(Version::new(1, 9, 2)));
        assert_eq!(TERRAFORM.named("latest"), None);
    }
}
