//! Only the holder of a run's access file gets in.

use std::os::unix::fs::PermissionsExt;

use proto::{Access, Credentials};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use super::faulty_workers::{channel, waiting_coordinator};
use super::*;

fn field(sandbox: &Sandbox, name: &str) -> String {
    let access: Value = serde_json::from_slice(&sandbox.read(ACCESS)).unwrap();
    access[name].as_str().unwrap().into()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_without_the_runs_key_is_refused() {
    let sandbox = Sandbox::new();
    let (_coordinator, access) = waiting_coordinator(&sandbox);
    assert!(access.addresses[0].starts_with("127.0.0.1:"));
    let answers = async |channel| {
        HealthClient::new(channel)
            .check(HealthCheckRequest::default())
            .await
            .is_ok()
    };
    assert!(answers(channel(&access, access.credentials.client())).await);

    // The certificate is public: every handshake shows it.
    let certificate = Certificate::from_pem(field(&sandbox, "certificate"));
    let anonymous = ClientTlsConfig::new()
        .domain_name("psrsm")
        .ca_certificate(certificate.clone());
    let stranger = Credentials::generate()
        .unwrap()
        .client()
        .ca_certificate(certificate);
    assert!(!answers(channel(&access, anonymous)).await);
    assert!(!answers(channel(&access, stranger)).await);
    let plain = Endpoint::from_shared(format!("http://{}", access.addresses[0])).unwrap();
    assert!(!answers(plain.connect_lazy()).await);
}

#[test]
fn a_worker_with_a_wrong_missing_or_damaged_access_file_is_told_so() {
    let sandbox = Sandbox::new();
    let (coordinator, access) = waiting_coordinator(&sandbox);
    sandbox
        .run(&[
            "access",
            "--advertise",
            &access.addresses[0],
            "-o",
            "wrong.json",
        ])
        .succeeds();
    sandbox.write("torn.json", &sandbox.read(ACCESS)[..300]);
    for (file, patience, message) in [
        ("wrong.json", "3600", "the credentials are refused"),
        ("torn.json", "0", "is damaged"),
        ("absent.json", "0", "absent.json does not exist"),
    ] {
        sandbox
            .run(&["worker", "--join", file, "--patience", patience])
            .fails_with(message);
    }
    sandbox.run(&join(&[])).succeeds();
    assert_undisturbed(&sandbox, &coordinator.wait());
}

#[test]
fn the_secret_is_private_unlogged_and_new_for_each_run() {
    let sandbox = Sandbox::new();
    let keys = [0, 1].map(|_| {
        let outcome = sandbox.run(&train(&["--verbose"]));
        let key = field(&sandbox, "key");
        assert!(
            !outcome
                .succeeds()
                .stderr
                .contains(key.lines().nth(1).unwrap())
        );
        key
    });
    assert!(keys[0] != keys[1]);
    let mode = |name| {
        fs::metadata(sandbox.path(name))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    assert_eq!((mode(ACCESS), mode("model.run")), (0o600, 0o700));
}

#[test]
fn credentials_that_others_could_read_are_replaced() {
    let sandbox = Sandbox::new();
    let (_, first) = waiting_coordinator(&sandbox);
    fs::set_permissions(sandbox.path(ACCESS), fs::Permissions::from_mode(0o644)).unwrap();
    let (_, second) = waiting_coordinator(&sandbox);
    assert!(first.credentials != second.credentials);
}

#[test]
fn an_access_file_can_be_made_before_its_run() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["access", "--advertise", "127.0.0.1:0", "-o", "early.json"])
        .succeeds();
    let mut coordinator = sandbox.spawn(&train(&[
        "--workers",
        "0",
        "--listen",
        "127.0.0.1",
        "--access",
        "early.json",
    ]));
    coordinator.wait_for_log("listening");
    let address = &Access::read(&sandbox.path(ACCESS)).unwrap().addresses[0];
    sandbox
        .run(&["worker", "--join", "early.json", "--address", address])
        .succeeds();
    assert_undisturbed(&sandbox, &coordinator.wait());
}
