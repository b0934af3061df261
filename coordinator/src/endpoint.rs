//! Where the coordinator listens, and the access file that tells workers so.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base::output::Output;
use nix::ifaddrs::getifaddrs;
use nix::unistd::{geteuid, gethostname};
use proto::{Access, Credentials};
use tonic::transport::server::TcpIncoming;

#[derive(Default)]
pub struct Network {
    /// `HOST` or `HOST:PORT`; loopback if absent.
    pub listen: Option<String>,
    /// What workers should dial, if not that.
    pub advertise: Option<String>,
    /// An access file made beforehand, whose credentials to use.
    pub access: Option<PathBuf>,
    pub metrics: Option<SocketAddr>,
}

pub struct Endpoint {
    pub incoming: TcpIncoming,
    pub access: Access,
    /// For workers on this machine.
    pub local: SocketAddr,
}

/// Makes credentials for a run that has not started, to be handed to its workers first.
pub fn create_access(output: &Output, address: &str) -> Result<()> {
    ensure!(
        has_port(address),
        "{address} has no port, as in {address}:7400"
    );
    Access::new(vec![address.into()], Credentials::generate()?).write(output.path())
}

impl Endpoint {
    /// An unfinished run keeps its credentials, and its port if it can, so that workers with a copy
    /// of the access file find it again.
    pub fn open(network: &Network, access_file: &Path) -> Result<Self> {
        let known = match &network.access {
            Some(path) => Some(Access::read(path)?),
            None => unfinished(access_file),
        };
        let wanted = resolve(network.listen.as_deref().unwrap_or("127.0.0.1"))?;
        let known_port = known.as_ref().and_then(|known| port(&known.addresses[0]));
        let again = known_port.filter(|_| wanted.port() == 0);
        let again = again.and_then(|port| TcpIncoming::bind((wanted.ip(), port).into()).ok());
        let incoming = again.map_or_else(|| TcpIncoming::bind(wanted), Ok);
        let incoming = incoming.with_context(|| format!("cannot listen on {wanted}"))?;
        let bound = incoming.local_addr()?;

        let addresses = match &network.advertise {
            Some(address) => vec![with_port(address, bound.port())],
            None if bound.ip().is_unspecified() => own_addresses(bound)?,
            None => vec![bound.to_string()],
        };
        let credentials =
            known.map_or_else(Credentials::generate, |known| Ok(known.credentials))?;
        let access = Access::new(addresses, credentials);
        if unfinished(access_file).as_ref() != Some(&access) {
            match network.listen {
                Some(_) => access.write(access_file)?,
                None => access.write_unsynced(access_file)?,
            }
        }
        let local = match bound.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, bound.port()).into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, bound.port()).into(),
            _ => bound,
        };
        Ok(Self {
            incoming: incoming.with_nodelay(Some(true)),
            access,
            local,
        })
    }
}

/// Credentials that another user could have read, or planted, are not used again.
fn unfinished(path: &Path) -> Option<Access> {
    let metadata = path.metadata().ok()?;
    let private = metadata.uid() == geteuid().as_raw() && metadata.mode() & 0o077 == 0;
    Access::read(path)
        .ok()
        .filter(|access| private && !access.finished)
}

/// The host's name first; then its addresses, for workers that cannot resolve the name.
fn own_addresses(bound: SocketAddr) -> Result<Vec<String>> {
    let ips = getifaddrs()?.filter_map(|interface| {
        let address = interface.address?;
        let v6 = address.as_sockaddr_in6().map(|address| address.ip());
        let v6 = v6.filter(|ip| bound.is_ipv6() && !ip.is_unicast_link_local());
        address
            .as_sockaddr_in()
            .map(|address| IpAddr::from(address.ip()))
            .or(v6.map(IpAddr::from))
    });
    let ips = ips.filter(|ip| !ip.is_loopback()).map(|ip| ip.to_string());
    let hosts = [gethostname()?.to_string_lossy().into_owned()]
        .into_iter()
        .chain(ips);
    Ok(hosts.map(|host| with_port(&host, bound.port())).collect())
}

fn resolve(address: &str) -> Result<SocketAddr> {
    let found = with_port(address, 0)
        .to_socket_addrs()
        .map(|mut all| all.next());
    let failure = || format!("cannot listen on {address}: expected HOST or HOST:PORT");
    found.with_context(failure)?.with_context(failure)
}

fn port(address: &str) -> Option<u16> {
    address.rsplit_once(':')?.1.parse().ok()
}

fn has_port(address: &str) -> bool {
    address.parse::<Ipv6Addr>().is_err() && port(address).is_some()
}

fn with_port(address: &str, port: u16) -> String {
    match address.parse::<Ipv6Addr>() {
        Ok(ip) => SocketAddr::from((ip, port)).to_string(),
        Err(_) if has_port(address) => address.into(),
        Err(_) => format!("{address}:{port}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_added_only_where_there_is_none() {
        for (address, expected) in [
            ("node7", "node7:9"),
            ("node7:80", "node7:80"),
            ("::1", "[::1]:9"),
            ("[::1]", "[::1]:9"),
            ("[::1]:80", "[::1]:80"),
        ] {
            assert_eq!(with_port(address, 9), expected);
        }
    }
}
