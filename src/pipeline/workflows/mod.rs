//! Templates for GitHub Actions.

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Workflow {
    /// Runs the pipeline, by hand or when another repository asks for it
    Pipeline,
    /// For the app's repository: asks for the pipeline of a pull request's ticket
    Trigger,
    /// Checks all flows against their baselines, in shards
    Regression,
}

impl Workflow {
    /// Its file's name, and its text.
    pub fn template(self) -> (&'static str, &'static str) {
        match self {
            Self::Pipeline => ("e2e-qa-pipeline.yml", include_str!("e2e-qa-pipeline.yml")),
            Self::Trigger => {
                ("trigger-qa-from-dev-pr.yml", include_str!("trigger-qa-from-dev-pr.yml"))
            }
            Self::Regression => ("test-on-pr.yml", include_str!("test-on-pr.yml")),
        }
    }
}
