//! `terraci graph`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::context::say_findings;
use super::{Context, Failure, Outcome, output};
use crate::analysis::{Analysis, Depth, Keep, Library, Options};
use crate::changes::{Comparison, Request, Scope, users_of_folders};
use crate::files::path;
use crate::graph::UnitId;
use crate::report::graph::{self, Focus, PageOptions, Stats, View};
use crate::report::json;

/// Show which root depends on which, as text, data, a picture or a page to explore
#[derive(clap::Args)]
#[command(after_help = "Examples:
  terraci graph -F levels
  terraci graph -F list -m prod/vpc --dependents    # what a change to prod/vpc can reach
  terraci graph --hide-implied -o graph.svg
  terraci graph --base-ref main -o graph.html")]
pub struct Args {
    /// How to write the graph [default: by the ending of --output, else dot]
    #[arg(short = 'F', long, value_enum)]
    format: Option<Format>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show only this root and all that it depends on
    #[arg(short, long, value_name = "ID")]
    module: Vec<String>,
    /// With --module: show all that depends on it instead. It may then be a local module's folder
    #[arg(long, requires = "module")]
    dependents: bool,
    /// Leave out each edge that a longer chain implies
    #[arg(long)]
    hide_implied: bool,
    /// Show every local module, not only those under library_modules.paths
    #[arg(long)]
    libraries: bool,
    /// Print the graph's size and shape instead, as text or with -F json
    #[arg(long)]
    stats: bool,
    /// With html: mark the roots that the changes since this commit or branch affect
    #[arg(long, value_name = "REF", conflicts_with = "stats")]
    base_ref: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// For Graphviz
    Dot,
    /// The roots that can run together, first to last
    Levels,
    /// Every root in execution order
    List,
    /// For PlantUML
    Plantuml,
    /// For Markdown on GitLab and GitHub
    Mermaid,
    /// For scripts
    Json,
    /// A picture; needs Graphviz
    Svg,
    /// A picture; needs Graphviz
    Png,
    /// One page to search and explore, offline
    Html,
}

impl Format {
    fn of_file(file: &Path) -> Option<Format> {
        match file.extension()?.to_str()? {
            "puml" => Some(Format::Plantuml),
            "mmd" => Some(Format::Mermaid),
            ending => clap::ValueEnum::from_str(ending, true).ok(),
        }
    }
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let format = format(&args)?;
    let request = Request {
        scope: if args.base_ref.is_some() { Scope::AllCompared } else { Scope::All },
        comparison: Comparison { base_ref: args.base_ref.as_deref(), ..Comparison::default() },
        ..Request::default()
    };
    let mut options = context.options()?;
    // The page asks which files each unit uses.
    options.keep = if format == Format::Html { Keep::Files } else { request.keep(&options.config) };
    let shows_notes = matches!(format, Format::Json | Format::Html);
    let depth = if shows_notes { Depth::Graph } else { Depth::Warnings };
    let analysis = context.analyse_to_select(&options, depth)?;
    let changes = context.select(&analysis, &request)?.changes;
    let mut view = View::new(&analysis, focus(&analysis, &args)?);
    // The page hides implied edges itself, and still lists and counts them.
    if args.hide_implied && (args.stats || format != Format::Html) {
        view.hide_implied_edges();
    }
    if args.libraries {
        view.show_all_libraries();
    }
    let filters = filters(&options, &args);
    let page = PageOptions {
        filters: &filters,
        hide_implied: args.hide_implied,
        changes: args.base_ref.as_ref().map(|_| &changes),
    };
    let bytes = match (args.stats, format) {
        (true, Format::Json) => json::pretty(&Stats::of(&view)).into(),
        (true, _) => Stats::of(&view).text().into(),
        (false, _) => render(&view, format, &page)?,
    };
    output::emit(args.output.as_deref(), &bytes)?;
    report_gaps(context, &analysis)
}

fn format(args: &Args) -> Outcome<Format> {
    let by_name = || Format::of_file(args.output.as_deref()?);
    let format = args.format.or_else(by_name).unwrap_or(Format::Dot);
    if args.base_ref.is_some() && format != Format::Html {
        let remedy = "add `--format html`, or list them with `terraci affected`";
        return Err(Failure::Usage(format!("only html marks affected roots: {remedy}")));
    }
    if format == Format::Png && args.output.is_none() && std::io::stdout().is_terminal() {
        return Err(Failure::Usage("a PNG is not for the terminal: add `-o graph.png`".into()));
    }
    Ok(format)
}

fn render<'a>(view: &View<'a>, format: Format, page: &PageOptions<'a>) -> Outcome<Vec<u8>> {
    let failed = |error: graph::PictureError| Failure::Failed(error.to_string());
    Ok(match format {
        Format::Dot => graph::dot(view).into(),
        Format::Levels => graph::levels(view).into(),
        Format::List => graph::list(view).into(),
        Format::Plantuml => graph::plantuml(view).into(),
        Format::Mermaid => graph::mermaid(view).into(),
        Format::Json => graph::json(view).into(),
        Format::Svg => graph::svg(view).map_err(failed)?,
        Format::Png => graph::png(view).map_err(failed)?,
        Format::Html => graph::html(view, page).into(),
    })
}

fn focus(analysis: &Analysis, args: &Args) -> Outcome<Focus> {
    let mut starts = Vec::new();
    for name in &args.module {
        let folder = path::clean(name);
        match analysis.libraries.iter().find(|library| library.path == folder) {
            Some(library) if args.dependents => starts.extend(users(analysis, library)),
            Some(_) => {
                let remedy = "add --dependents to see the roots that use it";
                return Err(Failure::Usage(format!("{folder} is a module, not a root: {remedy}")));
            }
            None => starts.extend(analysis.units_named(name)?),
        }
    }
    Ok(match (args.module.is_empty(), args.dependents) {
        (true, _) => Focus::All,
        (false, false) => Focus::Upstream(starts),
        (false, true) => Focus::Downstream(starts),
    })
}

/// Its callers, and the units that link to or read its files. Lying in a root's folder is no use.
fn users(analysis: &Analysis, library: &Library) -> Vec<UnitId> {
    let mut users = users_of_folders(analysis).remove(library.path.as_str()).unwrap_or_default();
    users.retain(|&unit| !path::is_within(&library.path, &analysis.units[unit].path));
    users.extend(&library.callers);
    users
}

/// What leaves roots out, whether it comes from a flag or from the configuration.
fn filters(options: &Options, args: &Args) -> Vec<String> {
    let side = if args.dependents { "what depends on it" } else { "what it depends on" };
    let modules = args.module.iter().map(|name| format!("{name} and {side}"));
    let included = options.config.include.iter().map(|glob| format!("include {}", glob.as_str()));
    let excluded = options.config.exclude.iter().map(|glob| format!("exclude {}", glob.as_str()));
    let segments = options.filters.iter().map(|(name, value)| format!("{name}={value}"));
    modules.chain(included).chain(excluded).chain(segments).collect()
}

/// Prints the errors and counts the doubts. Fails only if something could not be read.
fn report_gaps(context: &Context, analysis: &Analysis) -> Outcome {
    let errors: Vec<_> = analysis.errors().collect();
    say_findings(analysis, &errors);
    context.warn_of_doubts(analysis);
    if errors.iter().any(|found| found.code.leaves_graph_incomplete()) {
        return Err(Failure::Failed("the graph may be incomplete: see the errors above".into()));
    }
    Ok(())
}
