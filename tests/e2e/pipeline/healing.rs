//! What each class of failure gets, and what never counts as healed.

use super::{ADDING, BRANCH, PAGE, each, shop};
use crate::support::Project;

fn measures(project: &Project) -> Vec<String> {
    each(&project.stage("heal")["actions"], "action")
}

#[test]
fn what_is_not_surely_the_apps_fault_is_not_filed_and_no_failure_is_healed_away() {
    let (project, site) = shop(ADDING);
    project.all_stages(&[]).exits(0);
    let commit = project.in_git(&["rev-parse", BRANCH]);
    let once = "<script>fetch('/?visit').then(r => r.text()).then(n => { if (n == 0) add.onclick = null })</script>";
    for (page, measure) in [
        (PAGE.replace("Added to the cart", "That mug is out of stock"), "DATA_CORRECTION_NEEDED"),
        (
            PAGE.replace("out.textContent = 'Added to the cart'", "fetch('/?status=503')"),
            "ENVIRONMENT_ISSUE",
        ),
        (PAGE.replace(">Add<", ">Delete<"), "NEEDS_REVIEW"),
        (PAGE.replace(">Add<", ">Put in<").replace("Added to the cart", "Oops"), "NEEDS_REVIEW"),
        (format!("{PAGE}{once}"), "NOT_REPRODUCED"),
    ] {
        project.deploy(&page);
        assert_eq!(
            (project.all_stages(&[]).exits(1).verdicts(), measures(&project)),
            (vec!["FAIL".into()], vec![measure.into()])
        );
        assert!(!project.path(".qa-agent/pipeline/SHOP-1/defects").exists());
    }
    assert_eq!(project.in_git(&["rev-parse", BRANCH]), commit);

    drop(site);
    project.all_stages(&[]).exits(3);
    assert_eq!(measures(&project), ["ENVIRONMENT_ISSUE"]);
    assert_eq!(project.read(".qa-agent/pipeline/SHOP-1/environment.log").lines().count(), 2);
}

#[test]
fn data_that_the_app_swallows_is_a_defect_and_hooks_run_around_each_run() {
    let (project, _site) = shop(
        "- A note is kept\n  - Type \"${UNIQUE}\" into \"Note\" and click \"Keep\"\n  - Verify that \"${shelf} ${UNIQUE}\" is shown\n",
    );
    project.write(
        "qagent/hooks/seed.js",
        "export default async ({ store }) => store.set('shelf', 'Kept')",
    );
    project.write("qagent/hooks/tidy.js", "import fs from 'fs'; export default async ({ projectDir }) => fs.appendFileSync(projectDir + '/tidied', 'x')");
    let page = "<label>Note <input id=note></label><button onclick=\"out.textContent = 'Kept ' + note.value\">Keep</button><p id=out></p>";
    project.deploy(page);
    let hooks = ["--setup=seed", "--teardown=tidy"];
    project.all_stages(&["--setup=sead"]).exits(2).says("no hook `sead`");
    project.all_stages(&hooks).exits(0);
    assert_eq!(project.read("qagent/tidied"), "xx");
    project.deploy(&page.replace("'Kept ' + note.value", "''"));
    project.all_stages(&hooks).exits(1);
    assert_eq!(measures(&project), ["DEFECT_CREATED"]);
}

#[test]
fn a_label_that_the_criterion_asks_for_is_not_healed_away() {
    let (project, _site) =
        shop(&ADDING.replace("A mug can be added", "The button is called \"Add\""));
    project.all_stages(&[]).exits(0);
    project.deploy(&PAGE.replace(">Add<", ">Put in<"));
    project.all_stages(&[]).exits(1).says("which its criterion asks for");
}
