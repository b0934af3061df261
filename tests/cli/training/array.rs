//! `plan`, `task` and `assemble`.

use super::*;

fn plan(sandbox: &Sandbox, flags: &[&str]) -> String {
    let outcome = sandbox.run(
        &[
            &["plan", &CORPUS, "--run-dir", "model.run"],
            &SMALL[..],
            flags,
        ]
        .concat(),
    );
    outcome.succeeds().stdout.trim().into()
}

fn run_tasks(sandbox: &Sandbox, numbers: impl IntoIterator<Item = usize>) {
    let start = |number: usize| sandbox.spawn(&["task", "model.run", &number.to_string()]);
    for task in numbers.into_iter().map(start).collect::<Vec<_>>() {
        task.wait().succeeds();
    }
}

const ASSEMBLE: [&str; 4] = ["assemble", "model.run", "-o", "model"];

#[test]
fn a_job_array_gives_the_same_bytes_and_missing_tasks_are_named() {
    let sandbox = Sandbox::new();
    assert_eq!(plan(&sandbox, &[]), TASKS.to_string());
    run_tasks(&sandbox, [1, 5, 6, 6, 8, 9, 10]);
    sandbox
        .run(&ASSEMBLE)
        .fails_with("6 of 12 tasks are missing: 0,2-4,7,11");
    assert_eq!(plan(&sandbox, &["--missing"]), "0,2-4,7,11");
    assert_eq!(status(&sandbox)["tasks"]["done"], 6);
    sandbox
        .run(&["task", "model.run", "5"])
        .succeeds()
        .logs("done already");
    sandbox
        .run(&["task", "model.run", "12"])
        .fails_with("the plan has tasks 0 to 11");
    run_tasks(&sandbox, [0, 2, 3, 4, 7, 11]);
    assert_undisturbed(&sandbox, &sandbox.run(&ASSEMBLE));
    assert_eq!(plan(&sandbox, &["--missing", "--seed", "1"]), "0-11");
}

#[test]
fn a_plan_takes_up_a_coordinators_results_and_notices_damage() {
    let sandbox = Sandbox::new();
    sandbox.run(&train(&[])).succeeds();
    sandbox.run(&ASSEMBLE).fails_with("`psrsm plan` writes one");
    assert_eq!(plan(&sandbox, &["--missing"]), "");
    fs::write(&results(&sandbox)[0], "torn").unwrap();
    sandbox
        .run(&ASSEMBLE)
        .fails_with("1 of 12 tasks are missing");
    sandbox.write("model.run/plan", &sandbox.read("model.run/plan")[..5000]);
    sandbox
        .run(&["task", "model.run", "0"])
        .fails_with("truncated or altered");
    run_tasks(&sandbox, [plan(&sandbox, &["--missing"]).parse().unwrap()]);
    fs::remove_file(sandbox.path("model")).unwrap();
    assert_undisturbed(&sandbox, &sandbox.run(&ASSEMBLE));
}
