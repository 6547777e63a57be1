//! The ticket's branch beside people's own work.

use super::{ADDING, BRANCH, COUNTING, PAGE, shop, ticket};
use crate::support::Project;

#[test]
fn a_persons_edit_is_run_and_survives_healing() {
    let (project, _site) = shop(ADDING);
    project.write("staged.txt", "mine");
    project.in_git(&["add", "staged.txt"]);
    project.all_stages(&[]).exits(0);
    assert_eq!(project.in_git(&["status", "--porcelain"]), "A  staged.txt");
    assert!(!project.in_git(&["ls-tree", "-r", BRANCH]).contains("staged"));

    project.in_git(&["checkout", "--quiet", BRANCH]);
    let file = project.stage("automate")["scripts"][0]["file"].as_str().unwrap().to_owned();
    project.write(&file, project.read(&file) + "  # The heading stays.\n  - assertVisible: Shop\n");
    project.all_stages(&[]).exits(2).says("not committed");
    project.in_git(&["commit", "--quiet", "--all", "--message=Check more"]);
    project.write("SHOP-1.md", ticket(&ADDING.replace("Click", "Tap on")));
    project.in_git(&["commit", "--quiet", "--all", "--message=Reword"]);
    project.all_stages(&[]).exits(0);
    project.deploy(&PAGE.replace(">Add<", ">Put in<"));
    assert_eq!(project.all_stages(&[]).exits(0).verdicts(), ["ADAPTED"]);
    assert!(
        project.read(&file).contains("Put in")
            && project.read(&file).contains("# The heading stays."),
        "{}",
        project.read(&file)
    );
    assert_eq!(project.in_git(&["status", "--porcelain"]), "");

    project.deploy(&PAGE.replace(">Add<", ">Put in<").replace("<h1>Shop</h1>", ""));
    project.all_stages(&[]).exits(1);
    project.write(&file, "url: ${BASE_URL}\nsteps: [tap: Put in]\n");
    project.in_git(&["commit", "--quiet", "--all", "--message=Check less"]);
    project.all_stages(&[]).exits(3).says("the flow asserts nothing");

    project.write("SHOP-1.md", ticket(&ADDING.replace("\"Add\"", "\"Put in\"")));
    project.all_stages(&[]).exits(0).says("its edits no longer run");
    assert!(
        project.files("flows").iter().any(|(file, text)| file.extension().unwrap() == "former"
            && text.ends_with(b"[tap: Put in]\n"))
    );
    assert_eq!(
        project.read(".qa-agent/pipeline/SHOP-1/cases.json").matches("\"title\"").count(),
        3
    );
}

#[test]
fn flows_follow_their_criteria_and_merged_ones_need_no_branch() {
    let (project, _site) = shop(&format!("{COUNTING}{ADDING}"));
    let flows = |project: &Project, commit| {
        project.in_git(&["ls-tree", "-r", "--name-only", commit, "e2e"]).matches(".yaml").count()
    };
    project.all_stages(&["--flows-dir=e2e/"]).exits(1);
    assert_eq!(flows(&project, BRANCH), 2);
    project.write("SHOP-1.md", ticket(ADDING));
    project.all_stages(&["--flows-dir=e2e"]).exits(0);
    assert_eq!(
        (flows(&project, BRANCH), &project.stage("design")["automatable_case_ids"][0]),
        (1, &2.into())
    );

    project.in_git(&["merge", "--quiet", BRANCH]);
    project.forget_everything();
    assert!(
        project.all_stages(&["--flows-dir=e2e"]).exits(0).document()["artifacts"]["branch"]
            .is_null()
    );
    for outside in ["../flows", "/tmp", ".git/hooks"] {
        project.all_stages(&["--flows-dir", outside]).exits(2).says("no folder in the project");
    }
}

#[test]
fn a_project_may_lie_deep_in_a_repository_that_has_no_commit_yet() {
    let mut project = Project::new();
    let _site = project.serve_page(PAGE);
    project.in_git(&["init", "--quiet"]);
    project.write("qa/장바구니.md", ticket(ADDING).replace("SHOP-1: ", ""));
    let passed = project
        .set("GIT_CONFIG_GLOBAL", "/dev/null")
        .pipeline(&["run", "qa/장바구니.md", "--project=qa"])
        .exits(0)
        .document();
    let files = project.in_git(&[
        "ls-tree",
        "-r",
        "--name-only",
        passed["artifacts"]["branch"].as_str().unwrap(),
    ]);
    assert!(
        files.lines().count() == 3
            && files.lines().all(|file| file.starts_with("qa/flows/ticket-")),
        "{files}"
    );
}

#[test]
fn a_branch_that_was_squashed_does_not_outrank_its_base() {
    let (project, _site) = shop(ADDING);
    project.all_stages(&[]).exits(0);
    let file = project.stage("automate")["scripts"][0]["file"].as_str().unwrap().to_owned();
    let check_more = || project.write(&file, project.read(&file) + "  - assertVisible: Nope\n");
    project.in_git(&["merge", "--quiet", "--squash", BRANCH]);
    check_more();
    project.in_git(&["commit", "--quiet", "--all", "--message=Squashed with an edit"]);
    project.all_stages(&[]).exits(3).says("has changed both on");

    project.in_git(&["checkout", BRANCH, "--", "flows"]);
    project.in_git(&["commit", "--quiet", "--message=As it was"]);
    check_more();
    project.in_git(&["commit", "--quiet", "--all", "--message=Edited later"]);
    project.all_stages(&[]).exits(1).says("Nope");
}

#[test]
fn a_fetched_edit_is_run_and_a_rebase_is_not_disturbed() {
    let (project, _site) = shop(ADDING);
    project.all_stages(&[]).exits(0);
    let file = project.stage("automate")["scripts"][0]["file"].as_str().unwrap().to_owned();
    project.in_git(&["checkout", "--quiet", "--detach", BRANCH]);
    project.write(&file, project.read(&file) + "  - assertVisible: Nope\n");
    project.in_git(&["commit", "--quiet", "--all", "--message=A teammate's"]);
    project.in_git(&["update-ref", &format!("refs/remotes/origin/{BRANCH}"), "HEAD"]);
    project.in_git(&["checkout", "--quiet", "main"]);
    project.all_stages(&[]).exits(1).says("Nope");

    project.in_git(&[
        "-c",
        "sequence.editor=echo break >>",
        "rebase",
        "--quiet",
        "--interactive",
        "main",
        BRANCH,
    ]);
    project.write("SHOP-1.md", ticket(COUNTING));
    project.all_stages(&["--base-branch=main"]).exits(3).says("is being rebased");
}
