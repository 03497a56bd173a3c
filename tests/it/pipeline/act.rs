//! Runs the GitHub workflow under act, against a bare repository and with no network.
//!
//! act has no environments and no permissions. In their place, a job that names the environment
//! `production` first waits for the test's answer, and only one with `contents: write` can push.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::{Value, json};

use super::reader::yaml;
use crate::harness::{abandon, note_missing};
use crate::support::{Repo, finish, needs};

const CHECKOUT: &str = r#"git init -q . && git remote add origin "file://$ORIGIN"
[ "$CONTENTS" = write ] || git remote set-url --push origin /no-permission
if [ "$DEPTH" = 0 ]; then git fetch -q origin; else git fetch -q --depth=1 origin "$GITHUB_SHA"; fi
git checkout -q "$GITHUB_SHA""#;

const UPLOAD: &str = r#"[ ! -d "$FOLDER" ] || cp -R "$FOLDER" "$RUN/artifacts/$NAME""#;

const DOWNLOAD: &str = r#"mkdir -p "$FOLDER"
[ -z "$NAME" ] || test -d "$RUN/artifacts/$NAME"
for found in "$RUN"/artifacts/${NAME:-$PATTERN}; do [ ! -d "$found" ] || cp -R "$found/." "$FOLDER"; done"#;

const REVIEW: &str = r#"[ "$ENVIRONMENT" = production ] || exit 0
echo "$TF_MODULE_ID" >> "$RUN/asked"
until [ -s "$RUN/answer" ] || [ ! -d "$RUN" ]; do sleep 0.1; done
grep -qx approve "$RUN/answer""#;

pub struct Github {
    pub repo: Repo,
    pub origin: PathBuf,
    runs: Cell<usize>,
}

pub struct Run {
    act: Child,
    folder: PathBuf,
}

/// How a run ended.
pub struct Ended {
    /// `success` or `failure` for each job that was not skipped.
    pub results: BTreeMap<String, String>,
    /// The roots for which a person was asked.
    pub asked: Vec<String>,
    pub log: String,
}

impl Github {
    pub fn new(repo: Repo) -> Github {
        needs(&["act", "tofu", "unshare", "mount"]);
        if finish(&mut isolated(&repo, "true")).code != 0 {
            note_missing("the right to create network and mount namespaces");
            abandon();
        }
        let origin = repo.outside("origin.git");
        for args in ["init --bare -b main", "config uploadpack.allowAnySHA1InWant true"] {
            finish(repo.command("git").args(args.split(' ')).current_dir(&origin)).ok();
        }
        Github { repo, origin, runs: Cell::new(0) }
    }

    /// Commits the work tree to `main`.
    pub fn push(&self) -> Run {
        let before = finish(self.repo.command("git").args(["rev-parse", "HEAD"])).stdout;
        self.start("push", "refs/heads/main", json!({ "before": before.trim() }), |_| {})
    }

    /// Commits the work tree to `reference` and starts the event's run, with `edit` applied to the
    /// main workflow.
    pub fn start(&self, event: &str, reference: &str, payload: Value, edit: fn(&mut Value)) -> Run {
        let Github { repo, origin, runs } = self;
        repo.commit();
        repo.git(&["push", "--force", origin.to_str().unwrap(), &format!("HEAD:{reference}")]);
        let folder = repo.outside(&format!("run-{}", runs.replace(runs.get() + 1)));
        write(&folder.join("event.json"), &payload);
        fs::create_dir(folder.join("artifacts")).unwrap();
        for file in fs::read_dir(repo.dir.join(".github/workflows")).unwrap().map(Result::unwrap) {
            let mut workflow = yaml(&fs::read_to_string(file.path()).unwrap());
            add_reviews_and_permissions(&mut workflow);
            if file.file_name() == "terraform.yml" {
                edit(&mut workflow);
            }
            write(&folder.join("work/.github/workflows").join(file.file_name()), &workflow);
        }

        let mut act = isolated(repo, "act");
        act.args([event, "--json", "--eventpath=../event.json"]);
        act.args(["-W", ".github/workflows/terraform.yml", "-P", "ubuntu-latest=-self-hosted"]);
        act.args(["--action-offline-mode", "--no-skip-checkout", "--no-cache-server"]);
        act.args(["--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1"]);
        act.args(["--container-daemon-socket=-", "--secret=GITHUB_TOKEN=stand-in-token"]);
        act.args(["--concurrent-jobs=4", "--env=GITHUB_REPOSITORY=acme/infra"]);
        act.arg("--env=GITHUB_API_URL=http://127.0.0.1:9");
        act.arg(format!("--env=GITHUB_REF={reference}"));
        act.arg(format!("--env=SHA_REF={}", repo.git(&["rev-parse", "HEAD"]).trim()));
        for (action, script) in [
            ("actions/checkout@v6", CHECKOUT),
            ("actions/upload-artifact@v6", UPLOAD),
            ("actions/download-artifact@v7", DOWNLOAD),
            ("opentofu/setup-opentofu@v2", "true"),
        ] {
            write(&folder.join(action).join("action.yml"), &stand_in(script));
            act.arg(format!("--local-repository={action}={}", folder.join(action).display()));
        }
        for name in ["HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "RUN"] {
            act.env(name, &folder);
        }
        act.env("ORIGIN", origin).env("PATH", super::path(repo));
        act.env("ACT_DISABLE_VERSION_CHECK", "1").current_dir(folder.join("work"));
        let log = File::create(folder.join("log")).unwrap();
        Run { act: act.stderr(log.try_clone().unwrap()).stdout(log).spawn().unwrap(), folder }
    }
}

/// A command with a network of its own and no terminals.
///
/// act looks for its outbound address at every start. On a terminal it loses the last output of a
/// failed step, and now and then cannot start a step (creack/pty#196). Without one it uses pipes.
fn isolated(repo: &Repo, program: &str) -> Command {
    let script = r#"mount --bind /dev/null /dev/ptmx && exec "$0" "$@""#;
    let mut command = repo.command("unshare");
    command.args(["-rnm", "sh", "-c", script, program]);
    command
}

fn write(file: &Path, document: &Value) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, format!("{document:#}")).unwrap();
}

fn stand_in(script: &str) -> Value {
    let names =
        [("NAME", "name"), ("FOLDER", "path"), ("PATTERN", "pattern"), ("DEPTH", "fetch-depth")];
    let inputs = Value::from_iter(names.map(|(_, input)| (input, json!({ "default": "" }))));
    let env = names.map(|(name, input)| (name, format!("${{{{ inputs.{input} }}}}")));
    let step = json!({ "shell": "bash", "env": Value::from_iter(env), "run": script });
    json!({ "name": "Stand-in", "inputs": inputs, "runs": { "using": "composite", "steps": [step] } })
}

fn add_reviews_and_permissions(workflow: &mut Value) {
    let shared = workflow["permissions"].clone();
    let jobs = workflow["jobs"].as_object_mut().unwrap().values_mut();
    for job in jobs.filter(|job| job.get("steps").is_some()) {
        let contents = job.get("permissions").unwrap_or(&shared)["contents"].as_str();
        job["env"]["CONTENTS"] = contents.unwrap_or("none").to_string().into();
        if let Some(name) = job.get("environment") {
            let review = json!({ "env": { "ENVIRONMENT": name }, "run": REVIEW });
            job["steps"].as_array_mut().unwrap().insert(0, review);
        }
    }
}

impl Run {
    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap_or_default()
    }

    /// Returns once a job waits for approval.
    pub fn waiting(mut self) -> Run {
        while self.read("asked").is_empty() {
            assert!(
                self.act.try_wait().unwrap().is_none(),
                "nobody was asked:\n{}",
                self.read("log")
            );
            std::thread::sleep(Duration::from_millis(50));
        }
        self
    }

    pub fn approve(self) -> Ended {
        self.answer("approve")
    }

    pub fn reject(self) -> Ended {
        self.answer("reject")
    }

    /// Gives this answer to every question, and waits for the end.
    fn answer(mut self, answer: &str) -> Ended {
        fs::write(self.folder.join("answer"), answer).unwrap();
        self.act.wait().unwrap();
        let (mut results, mut log) = (BTreeMap::new(), String::new());
        for line in self.read("log").lines() {
            let entry = serde_json::from_str(line).unwrap_or_else(|_| json!({ "msg": line }));
            let text = |key: &str| entry[key].as_str().unwrap_or_default().trim_end().to_string();
            if ["success", "failure"].contains(&text("jobResult").as_str()) {
                results.insert(text("jobID"), text("jobResult"));
            }
            if entry["raw_output"] == true || entry["level"] != "info" {
                log += &format!("[{}] {}\n", text("jobID"), text("msg"));
            }
        }
        Ended { results, asked: self.read("asked").lines().map(String::from).collect(), log }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.act.kill();
        let _ = self.act.wait();
    }
}

impl Ended {
    /// The slugs of the jobs of this kind that ran.
    pub fn ran(&self, kind: &str) -> Vec<&str> {
        self.results.keys().filter_map(|job| job.strip_prefix(kind)?.strip_prefix('-')).collect()
    }

    #[track_caller]
    pub fn passes(self) -> Ended {
        let has_failed = self.results.values().any(|result| result != "success");
        assert!(self.results.contains_key("terraci-gate") && !has_failed, "{}", self.log);
        self
    }

    /// Asserts that this job and the gate failed, and that the log holds `text`.
    #[track_caller]
    pub fn fails(self, job: &str, text: &str) -> Ended {
        let failed = |job| self.results.get(job).is_some_and(|result| result == "failure");
        assert!(failed(job) && failed("terraci-gate") && self.log.contains(text), "{}", self.log);
        self
    }
}
