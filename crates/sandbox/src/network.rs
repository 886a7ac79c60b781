//! Pod addresses, and listening on them.

use std::collections::HashSet;
use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::world::lock;

/// Whoever listens on this port of 127.X.0.1 owns 127.X.0.0/16.
const CLAIM_PORT: u16 = 17_999;

/// A range of addresses in CIDR form. The first is the node's, and the others are for pods.
#[derive(Clone, Debug)]
pub struct PodNetwork {
    base: u32,
    size: u32,
    _claim: Option<Arc<std::net::TcpListener>>,
}

impl PodNetwork {
    /// Claims a loopback /16 that no other sandbox on this machine holds.
    pub(crate) fn claim() -> Result<Self> {
        let first = fastrand::u16(..250);
        let free = (0..250).find_map(|step| {
            let base = Ipv4Addr::new(127, 1 + ((first + step) % 250) as u8, 0, 0).to_bits();
            let claim = std::net::TcpListener::bind((Ipv4Addr::from(base + 1), CLAIM_PORT)).ok()?;
            Some(Self { base, size: 1 << 16, _claim: Some(Arc::new(claim)) })
        });
        free.context("cannot listen on any 127.X.0.1; the sandbox needs all of 127.0.0.0/8, as on Linux")
    }

    pub(crate) fn node_address(&self) -> Ipv4Addr {
        (self.base + 1).into()
    }

    /// `N` different free ports on the node's address, which no other sandbox competes for.
    pub(crate) fn free_ports<const N: usize>(&self) -> Result<[SocketAddr; N]> {
        let mut addresses = [SocketAddr::from((self.node_address(), 0)); N];
        let mut held = Vec::new();
        for address in &mut addresses {
            let listener = std::net::TcpListener::bind(*address)
                .with_context(|| format!("{} is not an address of this machine", address.ip()))?;
            *address = listener.local_addr()?;
            held.push(listener);
        }
        Ok(addresses)
    }
}

impl FromStr for PodNetwork {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed =
            text.split_once('/').and_then(|(ip, bits)| Some((ip.parse::<Ipv4Addr>().ok()?, bits.parse::<u32>().ok()?)));
        let (address, bits) = parsed.context("expected an IPv4 range such as 127.42.0.0/16")?;
        ensure!((8..=29).contains(&bits), "the prefix length must be between 8 and 29");
        let size = 1 << (32 - bits);
        Ok(Self { base: address.to_bits() & !(size - 1), size, _claim: None })
    }
}

/// Hands out addresses round-robin, like the `host-local` CNI plugin.
pub(crate) struct Addresses {
    pub network: PodNetwork,
    taken: Arc<Mutex<HashSet<Ipv4Addr>>>,
    cursor: Mutex<u32>,
}

/// An address, until dropped.
pub(crate) struct Address {
    pub ip: Ipv4Addr,
    taken: Arc<Mutex<HashSet<Ipv4Addr>>>,
}

impl Addresses {
    pub fn new(network: PodNetwork) -> Self {
        Self { network, taken: Arc::default(), cursor: Mutex::new(0) }
    }

    pub fn take(&self, ip: Ipv4Addr) -> Option<Address> {
        let free = lock(&self.taken).insert(ip);
        free.then(|| Address { ip, taken: self.taken.clone() })
    }

    pub fn take_next(&self) -> Option<Address> {
        let (mut cursor, usable) = (lock(&self.cursor), self.network.size - 3);
        (0..usable).find_map(|_| {
            let ip = self.network.base + 2 + *cursor;
            *cursor = (*cursor + 1) % usable;
            self.take(ip.into())
        })
    }
}

impl Drop for Address {
    fn drop(&mut self) {
        lock(&self.taken).remove(&self.ip);
    }
}

/// A connection, with or without TLS.
pub(crate) trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

/// Serves a port for ever. Dropping the future closes every connection, as a process's death does.
pub(crate) async fn listen<F, Served>(address: SocketAddr, tls: Option<TlsAcceptor>, serve: F) -> Result<()>
where
    F: Fn(Box<dyn Socket>) -> Served + Clone + Send + 'static,
    Served: Future<Output = Result<()>> + Send,
{
    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    let serve_one = |socket| {
        let (tls, serve) = (tls.clone(), serve.clone());
        async move {
            let socket: Box<dyn Socket> = match tls {
                Some(tls) => Box::new(Box::pin(tls.accept(socket)).await?),
                None => Box::new(socket),
            };
            serve(socket).await
        }
    };
    match accept(listener, serve_one).await {}
}

/// Serves each connection in a task of its own. They all end when this is dropped.
pub(crate) async fn accept<Served>(listener: TcpListener, mut serve: impl FnMut(TcpStream) -> Served) -> Infallible
where
    Served: Future<Output: Send> + Send + 'static,
{
    let mut connections = JoinSet::new();
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        let _ = socket.set_nodelay(true);
        connections.spawn(serve(socket));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_range_reuses_an_address_only_once_it_is_free() {
        let addresses = Addresses::new("127.9.9.0/29".parse().unwrap());
        let mut held: Vec<_> = std::iter::from_fn(|| addresses.take_next()).collect();
        assert_eq!(held.len(), 5);
        let freed = held.remove(2).ip;
        assert_eq!(addresses.take_next().unwrap().ip, freed);
    }
}
