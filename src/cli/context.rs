//! The flags that commands share, as one checked value.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, value_parser};

use super::{Failure, Outcome, output};
use crate::analysis::{self, Analysis, Depth, Options, SuppliedVariable};
use crate::changes::{self, Request, Selection};
use crate::config::{self, Config, Glob};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::report;

pub struct Context {
    pub dir: PathBuf,
    pub verbose: bool,
    /// `--log-level error`: warnings on stderr are left out.
    pub quiet: bool,
    /// The least serious findings that `--log-level` lets a report show.
    pub least_shown: Severity,
    config_file: Option<PathBuf>,
    exclude: Vec<Glob>,
    include: Vec<Glob>,
    filters: Vec<(String, String)>,
    variables: Vec<SuppliedVariable>,
    allowed_dirs: Vec<PathBuf>,
}

/// Ids start with `shared-`, so that they cannot clash with a command's own flags.
fn shared_flags() -> Vec<Arg> {
    let flag = |name: &'static str, value: &'static str, help: &'static str| {
        Arg::new(format!("shared-{name}"))
            .long(name)
            .value_name(value)
            .help(help)
            .help_heading("Shared options")
    };
    let path = |name, value, help| flag(name, value, help).value_parser(value_parser!(PathBuf));
    let glob =
        |name, help| flag(name, "GLOB", help).value_parser(Glob::new).action(ArgAction::Append);
    let pair = |name, help| {
        flag(name, "NAME=VALUE", help).value_parser(split_pair).action(ArgAction::Append)
    };
    vec![
        path("dir", "DIR", "The folder to analyse [default: .]").short('d'),
        path("config", "FILE", "The configuration file [default: terraci.yaml in DIR]").short('c'),
        flag("verbose", "", "Say more").short('v').value_name(None).action(ArgAction::SetTrue),
        flag(
            "log-level",
            "LEVEL",
            "debug is --verbose; warn hides notes; error hides warnings too",
        )
        .short('l')
        .value_parser(["debug", "info", "warn", "error"]),
        glob("exclude", "Leave out the roots that match").short('x'),
        glob("include", "Select only the roots that match").short('i'),
        pair("filter", "Select only the roots whose segment has this value").short('f'),
        pair("var", "Set a variable in every root that declares it"),
        path("var-file", "FILE", "Set variables from a file").action(ArgAction::Append),
        path(
            "allow-dir",
            "DIR",
            "Let links, modules and file() reach this folder outside the repository",
        )
        .action(ArgAction::Append),
    ]
}

fn split_pair(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.into(), value.into()))
        .ok_or_else(|| "write it as NAME=VALUE".into())
}

/// Lets the shared flags stand before or after the command's name. Clap's own global flags would
/// not do: a repeated one would lose the values before the name, and `init -f` means `--force`.
pub fn with_shared_flags(command: clap::Command) -> clap::Command {
    // Only the command that is run needs them, and making them for all would slow every start.
    command.args(shared_flags()).mut_subcommands(|subcommand| subcommand.defer(with_those_it_lacks))
}

fn with_those_it_lacks(subcommand: clap::Command) -> clap::Command {
    let analyses = !["schema", "completion", "man", "version"].contains(&subcommand.get_name());
    shared_flags().into_iter().fold(subcommand, |subcommand, flag| {
        if subcommand.get_arguments().any(|own| own.get_long() == flag.get_long()) {
            return subcommand;
        }
        let short_taken = subcommand.get_arguments().any(|own| own.get_short() == flag.get_short());
        subcommand.arg(if short_taken { flag.short(None) } else { flag }.hide(!analyses))
    })
}

/// A flag's values before and after the command's name, each with its position.
fn positioned<T: Clone + Send + Sync + 'static>(
    top: &ArgMatches,
    name: &str,
) -> Vec<((usize, usize), T)> {
    let id = format!("shared-{name}");
    let mut found = Vec::new();
    for (side, matches) in
        [Some(top), top.subcommand().map(|(_, own)| own)].into_iter().flatten().enumerate()
    {
        if let Ok(Some(values)) = matches.try_get_many::<T>(&id) {
            let positions =
                matches.indices_of(&id).into_iter().flatten().map(|index| (side, index));
            found.extend(positions.zip(values.cloned()));
        }
    }
    found
}

fn values<T: Clone + Send + Sync + 'static>(top: &ArgMatches, name: &str) -> Vec<T> {
    positioned(top, name).into_iter().map(|(_, value)| value).collect()
}

impl Context {
    pub fn from_matches(matches: &ArgMatches) -> Outcome<Context> {
        let singles = positioned(matches, "var").into_iter();
        let files = positioned(matches, "var-file").into_iter();
        let mut variables: Vec<_> = singles
            .map(|(at, (name, text))| (at, SuppliedVariable::Value { name, text }))
            .chain(files.map(|(at, file)| (at, SuppliedVariable::File(file))))
            .collect();
        variables.sort_by_key(|(at, _)| *at);
        let level: Option<String> = values(matches, "log-level").pop();
        Ok(Context {
            dir: values(matches, "dir").pop().unwrap_or_else(|| ".".into()),
            verbose: values(matches, "verbose").contains(&true)
                || level.as_deref() == Some("debug"),
            quiet: level.as_deref() == Some("error"),
            least_shown: match level.as_deref() {
                Some("error") => Severity::Error,
                Some("warn") => Severity::Warning,
                _ => Severity::Note,
            },
            config_file: values(matches, "config").pop(),
            exclude: values(matches, "exclude"),
            include: values(matches, "include"),
            filters: values(matches, "filter"),
            variables: variables.into_iter().map(|(_, variable)| variable).collect(),
            allowed_dirs: values(matches, "allow-dir"),
        })
    }

    pub fn warn(&self, message: &str) {
        if !self.quiet {
            output::say(&format!("warning: {message}"));
        }
    }

    /// Loads the configuration and prints its warnings.
    pub fn config(&self) -> Outcome<Config> {
        let config = config::load(&self.dir, self.config_file.as_deref())?;
        config.warnings.iter().for_each(|warning| self.warn(warning));
        Ok(config)
    }

    /// What to analyse, with the configuration loaded.
    pub fn options(&self) -> Outcome<Options> {
        Ok(self.options_with(self.config()?))
    }

    pub fn options_with(&self, config: Config) -> Options {
        let environment = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.to_str()?.strip_prefix("TF_VAR_")?.to_string(), value.into_string().ok()?))
        });
        let options = Options {
            dir: self.dir.clone(),
            include: self.include.clone(),
            exclude: self.exclude.clone(),
            filters: self.filters.clone(),
            variables: self.variables.clone(),
            environment: environment.collect(),
            allowed_dirs: self.allowed_dirs.clone(),
            ..Options::default()
        };
        options.with_config(config)
    }

    pub fn analyse(&self, options: &Options) -> Outcome<ManuallyDrop<Analysis>> {
        Ok(self.kept(analysis::analyse(options)?))
    }

    /// The analysis with every check made.
    pub fn validate(&self, options: &Options) -> Outcome<ManuallyDrop<Analysis>> {
        Ok(self.kept(analysis::validate(options)?))
    }

    /// The analysis to select from. It may have no root, since a change may delete the last.
    pub fn analyse_to_select(
        &self,
        options: &Options,
        depth: Depth,
    ) -> Outcome<ManuallyDrop<Analysis>> {
        Ok(self.kept(analysis::analyse_to_select(options, depth)?))
    }

    /// Selects, and prints what the user should know about the selection.
    pub fn select(&self, analysis: &Analysis, request: &Request) -> Outcome<Selection> {
        let selection = changes::select(analysis, request)?;
        for note in &selection.notes {
            output::say(&format!("note: {note}"));
        }
        for warning in &selection.changes.warnings {
            self.warn(warning);
        }
        Ok(selection)
    }

    /// An analysis is never freed: the process is about to end, and that does it faster.
    fn kept(&self, analysis: Analysis) -> ManuallyDrop<Analysis> {
        if !analysis.units.is_empty() && !analysis.units.iter().any(|unit| unit.selected) {
            self.warn("no root is selected: check `include`, `exclude` and the filters");
        }
        ManuallyDrop::new(analysis)
    }

    /// Counts the findings that may mean a missed edge, for a command that prints none of them.
    pub fn warn_of_doubts(&self, analysis: &Analysis) {
        let warnings =
            analysis.diagnostics.iter().filter(|found| found.severity == Severity::Warning);
        let doubts = warnings.filter(|found| found.code.may_hide_an_edge()).count();
        if doubts > 0 {
            let doubts = report::counted(doubts, "finding");
            self.warn(&format!("{doubts} may mean a missed dependency; see `terraci validate`"));
        }
    }

    /// Prints errors and warnings on stderr, and fails if there is an error.
    pub fn require_no_errors(&self, analysis: &Analysis) -> Outcome {
        self.print_findings(analysis);
        stop_on_errors(analysis)
    }

    /// The same, but without `--verbose` the warnings are only counted. A withheld secret is always
    /// shown, since the jobs lack it until someone sets the variable that the finding names.
    pub fn require_no_errors_counting_warnings(&self, analysis: &Analysis) -> Outcome {
        let warnings =
            analysis.diagnostics.iter().filter(|found| found.severity == Severity::Warning);
        let warnings: Vec<_> = warnings.collect();
        if self.verbose || self.quiet || warnings.is_empty() {
            return self.require_no_errors(analysis);
        }
        let count = report::counted(warnings.len(), "warning");
        output::say(&format!("{count}; `terraci validate` or -v shows them"));
        output::say_rendered(&report::findings::counts(&warnings));
        let secrets = warnings.into_iter().filter(|found| found.code == Code::WithheldSecret);
        say_findings(analysis, &secrets.chain(analysis.errors()).collect::<Vec<_>>());
        stop_on_errors(analysis)
    }

    /// Fails, with the findings on stderr, if a file that these roots need could not be read.
    pub fn require_readable(&self, analysis: &Analysis, ids: &[&str]) -> Outcome {
        let involves = |found: &Diagnostic| {
            ids.is_empty() || found.modules.iter().any(|id| ids.contains(&id.as_str()))
        };
        let faults: Vec<_> = analysis
            .errors()
            .filter(|found| found.code.leaves_graph_incomplete() && involves(found))
            .collect();
        if faults.is_empty() {
            return Ok(());
        }
        say_findings(analysis, &faults);
        Err(Failure::Reported)
    }

    /// Prints errors and warnings on stderr.
    pub fn print_findings(&self, analysis: &Analysis) {
        let least = if self.quiet { Severity::Error } else { Severity::Warning };
        let shown: Vec<_> =
            analysis.diagnostics.iter().filter(|found| found.severity <= least).collect();
        say_findings(analysis, &shown);
    }
}

fn stop_on_errors(analysis: &Analysis) -> Outcome {
    match analysis.errors().count() {
        0 => Ok(()),
        count => Err(Failure::Failed(format!("stopped by {count} error finding(s) above"))),
    }
}

pub fn say_findings(analysis: &Analysis, findings: &[&Diagnostic]) {
    let colour = output::wants_colour(&std::io::stderr());
    output::say_rendered(&report::findings::text(analysis, findings, colour));
}
