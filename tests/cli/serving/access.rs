//! Who may ask.

use tonic::Code;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use super::{Reply, Server};
use crate::models::{chain, sandbox, words};

#[test]
fn an_open_address_needs_a_token() {
    let sandbox = sandbox();
    sandbox.write("empty", "\n");
    for (command, cause) in [
        ("serve -m model --listen 0.0.0.0:0", "needs a token"),
        ("worker --join none --serve [::]:0", "needs a token"),
        ("serve -m model --token-file empty", "at least 8"),
    ] {
        sandbox.run(&words(command)).fails_with(cause);
    }
}

#[tokio::test]
async fn a_token_guards_all_but_health_and_the_page() {
    let sandbox = sandbox();
    sandbox.write("token", "\u{feff}open-sesame\r\n");
    sandbox.write("wrong", "open-barley");
    let server = Server::start(&sandbox, "--token-file token");
    let post =
        |header| Reply::read(server.send("POST /v1/predict", header, sandbox.read("test.gz")));
    post("").refuses(401, "token");
    post("Authorization: Bearer open-barley\r\n").refuses(401, "token");
    post("Authorization: bearer open-sesame\r\n").ok();
    let statuses = ["/v1/model", "/metrics", "/healthz", "/"].map(|path| server.get(path).status);
    assert_eq!(statuses, [401, 401, 200, 200]);

    let refused = server.unary(&[chain("a", 5)]).await;
    assert_eq!(refused, Err(Code::Unauthenticated));
    let mut health = HealthClient::new(server.channel().await);
    health.check(HealthCheckRequest::default()).await.unwrap();

    let client = |flags| {
        let command = format!("predict query.pssm --server {}{flags}", server.url);
        sandbox.run(&words(&command))
    };
    client("").fails_with("needs a token");
    client(" --token-file wrong").fails_with("refused the token");
    client(" --token-file token").succeeds();
    assert!(!server.process.stderr().contains("sesame"));
}

#[test]
fn another_sites_script_cannot_use_a_server_without_a_token() {
    let sandbox = sandbox();
    let server = Server::start(&sandbox, "");
    let get = |header: &str| Reply::read(server.send("GET /v1/model", header, ""));
    get("Origin: https://other.example\r\n").refuses(403, "localhost");
    get("Host: rebound.example\r\n").refuses(403, "localhost");
    get(&format!("Origin: {}\r\n", server.url)).ok();
}

#[test]
fn tls_is_checked_by_the_client() {
    let sandbox = sandbox();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let other = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    sandbox.write("cert", made.cert.pem());
    sandbox.write("key", made.signing_key.serialize_pem());
    sandbox.write("other", other.cert.pem());
    let mismatch = words("serve -m model --tls-cert other --tls-key key");
    sandbox
        .run(&mismatch)
        .fails_with("cannot use other with key");

    let server = Server::start(&sandbox, "--tls-cert cert --tls-key key");
    let client = |authority| {
        let command = format!(
            "predict query.pssm --server {} --ca-cert {authority}",
            server.url
        );
        sandbox.run(&words(&command))
    };
    client("other").fails_with("certificate");
    assert!(client("cert").succeeds().stdout.contains("Pred: "));
}

/// As `openssl req -x509` makes them: its own authority, and with no host unless asked.
#[test]
fn a_servers_own_certificate_is_trusted_while_in_date_and_for_any_hosts_that_it_names() {
    let sandbox = sandbox();
    let make = |name: &str, hosts: &[&str], until| {
        let hosts = Vec::from_iter(hosts.iter().map(|&host| host.into()));
        let mut params = rcgen::CertificateParams::new(hosts).unwrap();
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        params.not_after = rcgen::date_time_ymd(until, 1, 1);
        let key = rcgen::KeyPair::generate().unwrap();
        sandbox.write(name, params.self_signed(&key).unwrap().pem());
        sandbox.write("key", key.serialize_pem());
    };
    make("other", &[], 3000);
    for (hosts, until, refusal) in [
        (&[][..], 3000, None),
        (&["127.0.0.1"], 3000, None),
        (&["elsewhere.example"], 3000, Some("not valid for name")),
        (&[], 2000, Some("expired")),
    ] {
        make("cert", hosts, until);
        let server = Server::start(&sandbox, "--tls-cert cert --tls-key key");
        let command = format!("predict query.pssm --server {} --ca-cert", server.address());
        let client = |given| sandbox.run(&words(&format!("{command} {given}")));
        client("other").fails_with("openssl req -x509");
        match refusal {
            Some(cause) => client("cert").fails_with(cause),
            None => client("cert").succeeds(),
        };
    }
}
