//! How a unit's jobs name it. The analysis needs these too, since a job's settings may refer to them.

use super::summary::Unit;

/// Segments that are named like these must not steer Terraform or hide our own variables.
const RESERVED: [&str; 8] = [
    "TF_WORKSPACE",
    "TF_LOG",
    "TF_INPUT",
    "TF_DATA_DIR",
    "TF_CLI_ARGS",
    "TF_PLAN_JSON",
    "TF_MODULE_ID",
    "TF_MODULE_PATH",
];

/// The id with `-` for every sign that a job's name cannot hold.
pub fn plain_slug(id: &str) -> String {
    let plain = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    // A leading `-` would read as a flag.
    match plain.trim_matches('-') {
        "" => "root".into(),
        slug => slug.into(),
    }
}

/// A path in the analysed folder, as seen from the top of the repository.
pub fn checkout_path(dir_in_repository: &str, path: &str) -> String {
    match (dir_in_repository, path) {
        ("", path) | (path, ".") => path.into(),
        (dir, path) => format!("{dir}/{path}"),
    }
}

impl Unit {
    /// `TF_MODULE_ID`, `TF_MODULE_PATH`, `TF_MODULE`, and a variable for each segment.
    pub fn identifying_variables(&self, checkout_path: String) -> Vec<(String, String)> {
        let mut variables = vec![
            ("TF_MODULE_ID".into(), self.id.clone()),
            ("TF_MODULE_PATH".into(), checkout_path),
        ];
        if self.segments.iter().all(|(name, _)| !name.eq_ignore_ascii_case("module")) {
            variables.push(("TF_MODULE".into(), self.module_name().into()));
        }
        for (name, value) in &self.segments {
            let name = segment_variable(name);
            if !RESERVED.contains(&&*name) && variables.iter().all(|(known, _)| *known != name) {
                variables.push((name, value.into()));
            }
        }
        variables
    }

    /// What `{name}` stands for in a platform's job settings.
    pub fn placeholder<'a>(
        &'a self,
        name: &str,
        slug: &'a str,
        checkout_path: &'a str,
    ) -> Option<&'a str> {
        self.segment(name).or(match name {
            "slug" => Some(slug),
            "module_id" => Some(&self.id),
            "module_path" => Some(checkout_path),
            "submodule" | "deployment" => Some(""),
            _ => None,
        })
    }

    /// The path from its last segment on, or without segments its last part.
    fn module_name(&self) -> &str {
        match self.segments.iter().filter(|(name, _)| name != "submodule").count() {
            0 => self.path.rsplit('/').next(),
            count => self.path.splitn(count, '/').last(),
        }
        .unwrap_or(&self.path)
    }
}

fn segment_variable(name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' };
    "TF_".chars().chain(name.chars().map(plain)).collect()
}
