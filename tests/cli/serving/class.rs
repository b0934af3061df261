//! The structural class beside a served prediction.

use super::Server;
use crate::harness::wait_for;
use crate::models::{self, words};

#[test]
fn every_interface_gives_the_class_and_a_new_class_model_is_taken_up() {
    let sandbox = models::sandbox();
    sandbox.write("class", crate::class::model());
    let server = Server::start(&sandbox, "--class-model class");
    let predict = |flags: &str| {
        let outcome = sandbox.run(&words(&format!("predict test.gz --format json {flags}")));
        outcome.succeeds().stdout.clone()
    };
    let check = || {
        let local = predict("-m model --class-model class");
        assert!(local.contains("\"class\":\"a"));
        assert!(predict(&format!("--server {}", server.url)) == local);
        assert!(server.post("", sandbox.read("test.gz")).ok() == local);
        local
    };
    let (first, checksum) = (check(), || {
        server.get("/v1/model").json()["class_model"].clone()
    });

    let old = checksum();
    sandbox.write("class", crate::class::model_without_all_alpha());
    wait_for("the new class model", || (checksum() != old).then_some(()));
    assert!(check() != first);
}
