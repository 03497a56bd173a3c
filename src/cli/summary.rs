//! `terraci summary`.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;

use super::{Context, Failure, Outcome, output};
use crate::analysis::{Analysis, Depth, Options, analyse_to_select};
use crate::changes::{self, Changes};
use crate::config::{Provider, Summary};
use crate::report::summary::{self, Comment, Impact, Plan, Review, Shape, Verdict};

/// Report on all saved plans in Markdown, and post that on the merge or pull request
#[derive(clap::Args)]
#[command(after_help = "Examples:
  terraci summary                      # in CI, with GITLAB_TOKEN or GITHUB_TOKEN set
  terraci run plan && terraci summary -o plans.md")]
pub struct Args {
    /// Write the report to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Post no comment and set no label
    #[arg(long)]
    no_comment: bool,
    /// The commit or branch to compare with [default: from the CI's variables, else the default branch]
    #[arg(long, value_name = "REF")]
    base_ref: Option<String>,
    /// Cut the report to this size [default: 1000000 on GitLab, else 65536]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1000..))]
    max_bytes: Option<usize>,
    /// Keep a comment of its own for this wave of a split pipeline
    #[arg(long, value_name = "N", env = "TERRACI_SUMMARY_PART", value_parser = clap::value_parser!(u32).range(1..))]
    part: Option<u32>,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let options = context.options()?;
    let settings = options.config.extensions.summary.clone().unwrap_or_default();
    let platform = summary::current_platform();
    let request = platform.and_then(Review::from_environment);
    let in_request = request.is_some();
    let unable = |why: String| context.warn(&format!("no comment is posted: {why}"));
    let review =
        if args.no_comment { None } else { request.and_then(|found| found.map_err(unable).ok()) };

    if !options.dir.is_dir() {
        return Err(Failure::Usage(format!("{} is not a folder", options.dir.display())));
    }
    // A summary job may have the plans without the code, so failing to analyse is no error.
    let analysis = analyse_to_select(&options, Depth::Warnings);
    let analysis = analysis.map_err(|error| context.warn(&error.to_string())).ok();
    let plans = plans(context, &options, analysis.as_ref())?;
    let impact = impact(context, &args, analysis.as_ref(), &plans, in_request);
    let labels = match &review {
        Some(review) => labels(context, &settings, &plans, analysis.as_ref(), review.platform),
        None => Vec::new(),
    };
    let most_bytes = args.max_bytes.unwrap_or(summary::most_comment_bytes(platform));
    let comment =
        Comment::new(&plans, &impact, &settings, labels, Shape { most_bytes, part: args.part });
    output::emit(args.output.as_deref(), comment.body.as_bytes())?;
    if let Some(review) = review {
        let done = summary::publish(&review, &comment).map_err(Failure::Failed)?;
        if !context.quiet {
            output::say(done);
        }
    }
    require_readable(&plans)
}

fn plans(context: &Context, options: &Options, analysis: Option<&Analysis>) -> Outcome<Vec<Plan>> {
    let saved = summary::saved_plans(&options.dir).map_err(Failure::Failed)?;
    let plans = saved.or_else(|| analysis.map(summary::plans_beside_roots)).unwrap_or_default();
    if plans.is_empty() {
        context.warn("there is no plan under .terraci/plans; plan jobs and `run plan` save them");
    }
    Ok(plans)
}

/// Outside a merge request there may well be no base, and that is not worth a word.
fn impact(
    context: &Context,
    args: &Args,
    analysis: Option<&Analysis>,
    plans: &[Plan],
    in_request: bool,
) -> Impact {
    let expects_base = in_request || args.base_ref.is_some();
    let Some(analysis) = analysis else {
        return Impact { is_incomplete: expects_base, ..Impact::default() };
    };
    let compared = match args.part {
        None | Some(1) => changes::under_review(analysis, args.base_ref.as_deref()),
        Some(_) => Ok(Changes::default()),
    };
    let is_incomplete = expects_base && compared.is_err();
    if let (true, Err(why)) = (expects_base, &compared) {
        context.warn(&format!("the report is incomplete: {why}"));
    }
    Impact { is_incomplete, ..Impact::new(analysis, plans, &compared.unwrap_or_default()) }
}

fn labels(
    context: &Context,
    settings: &Summary,
    plans: &[Plan],
    analysis: Option<&Analysis>,
    platform: Provider,
) -> Vec<String> {
    let (labels, warnings) = summary::labels(&settings.labels, plans, analysis, platform);
    warnings.iter().for_each(|warning| context.warn(warning));
    labels
}

/// A plan that failed has failed its own job. One that cannot be read would go unnoticed.
fn require_readable(plans: &[Plan]) -> Outcome {
    let problem = |plan: &Plan| match &plan.verdict {
        Verdict::Unreadable(why) => Some(format!("the plan.json of {} {why}\n  ", plan.id)),
        _ => None,
    };
    match plans.iter().filter_map(problem).collect::<String>() {
        none if none.is_empty() => Ok(()),
        found => Err(Failure::Failed(found + "write it with `terraform show -json PLAN_FILE`")),
    }
}
