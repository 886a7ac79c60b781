//! Reaches the API server through a proxy, by kubectl's rules.
//!
//! kube's own differ: it lets `NO_PROXY` overrule the kubeconfig, takes a domain there for one host,
//! refuses a list with an empty entry, and sends loopback addresses to the proxy.

use std::net::IpAddr;

use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderValue, Uri, uri::Authority};
use hyper::rt::{Read, Write};
use hyper_timeout::TimeoutConnector;
use hyper_util::{
    client::legacy::{
        self,
        connect::{
            Connection, HttpConnector,
            proxy::{SocksV5, Tunnel},
        },
    },
    rt::{TokioExecutor, TokioTimer},
};
use ipnet::IpNet;
use kube::{Client, Config, client::ConfigExt, config::Kubeconfig};
use percent_encoding::percent_decode_str;
use tower::{BoxError, Service, ServiceBuilder};

/// Takes the `proxy-url` of the context's cluster. What it leaves there keeps kube from reading the environment.
pub(super) fn take(file: &mut Kubeconfig, context: Option<&str>) -> Option<String> {
    let context = context.or(file.current_context.as_deref())?;
    let name = &file.contexts.iter().find(|it| it.name == context)?.context.as_ref()?.cluster;
    let cluster = file.clusters.iter_mut().find(|it| it.name == *name)?.cluster.as_mut()?;
    cluster.proxy_url.replace("/".into()).filter(|url| !url.is_empty())
}

/// `own` is the kubeconfig's. An error does not quote the URL, which may hold a password.
pub(super) fn choose(
    own: Option<String>,
    server: &Uri,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Option<Uri>, String> {
    let variable = |name: &str| {
        [name, &name.to_lowercase()].into_iter().find_map(|name| environment(name).filter(|value| !value.is_empty()))
    };
    let name = if server.scheme_str() == Some("http") { "HTTP_PROXY" } else { "HTTPS_PROXY" };
    let (source, url) = match (own, variable(name)) {
        (Some(url), _) => ("proxy-url", url),
        (None, Some(url)) if !is_exempt(server, &variable("NO_PROXY").unwrap_or_default()) => {
            (name, if url.contains("://") { url } else { format!("http://{url}") })
        }
        _ => return Ok(None),
    };
    let is_known = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https" | "socks5" | "socks5h"));
    let url = url.parse().ok().filter(is_known).ok_or_else(|| {
        format!("{source} is not the URL of an http, https or socks5 proxy, such as http://proxy.example.com:3128")
    })?;
    Ok(Some(url))
}

fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    let address = |host: &str| host.trim_matches(['[', ']']).parse::<IpAddr>().ok().map(|it| it.to_canonical());
    let host = server.host().unwrap_or_default().to_lowercase();
    let (ip, port) = (address(&host), server.port_u16());
    let port = port.unwrap_or(if server.scheme_str() == Some("http") { 80 } else { 443 });
    let matches = |entry: &str| {
        if let Ok(network) = entry.parse::<IpNet>() {
            return ip.is_some_and(|ip| network.contains(&ip));
        }
        // The end of a bare IPv6 address is not a port.
        let with_port = entry.rsplit_once(':').filter(|_| address(entry).is_none());
        let (name, only_port) = with_port.map_or((entry, None), |(name, port)| (name, Some(port)));
        let is_named = match name.strip_prefix("*.").or(name.strip_prefix('.')) {
            _ if ip.is_some() => address(name) == ip,
            Some(domain) => host.ends_with(&format!(".{domain}")),
            None => host == name || host.ends_with(&format!(".{name}")),
        };
        entry == "*" || is_named && only_port.is_none_or(|only| only.parse() == Ok(port))
    };
    host == "localhost"
        || ip.is_some_and(|ip| ip.is_loopback())
        || no_proxy.to_lowercase().split(',').map(str::trim).filter(|entry| !entry.is_empty()).any(matches)
}

pub(super) fn client(mut config: Config) -> anyhow::Result<Client> {
    let Some(proxy) = config.proxy_url.take() else { return Ok(Client::try_from(config)?) };
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let login = proxy.authority().map(Authority::as_str).and_then(|it| it.rsplit_once('@'));
    let login = login.map(|(login, _)| login.split_once(':').unwrap_or((login, "")));
    let login = login.map(|(user, password)| (decode(user), decode(password)));
    let (scheme, usual_port) = match proxy.scheme_str() {
        Some("http") => ("http", 80),
        Some("https") => ("https", 443),
        _ => ("socks5", 1080),
    };
    let (host, port) = (proxy.host().unwrap_or_default(), proxy.port_u16().unwrap_or(usual_port));
    let address: Uri = format!("{scheme}://{host}:{port}").parse()?;

    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    if scheme == "socks5" {
        let socks = SocksV5::new(address, tcp);
        return through(&config, login.into_iter().fold(socks, |socks, (user, key)| socks.with_auth(user, key)));
    }
    // As in kubectl, an https proxy has to pass the same checks as the API server.
    let mut tunnel = Tunnel::new(address, config.rustls_https_connector_with_connector(tcp)?);
    if let Some((user, password)) = login {
        let basic = format!("Basic {}", STANDARD.encode(format!("{user}:{password}")));
        tunnel = tunnel.with_auth(HeaderValue::try_from(basic)?);
    }
    through(&config, tunnel)
}

fn through<C>(config: &Config, connector: C) -> anyhow::Result<Client>
where
    C: Service<Uri> + Clone + Send + Sync + 'static,
    C::Response: Connection + Read + Write + Send + Unpin + 'static,
    C::Future: Send + 'static,
    C::Error: std::error::Error + Send + Sync + 'static,
{
    let mut connector = TimeoutConnector::new(config.rustls_https_connector_with_connector(connector)?);
    connector.set_connect_timeout(config.connect_timeout);
    connector.set_write_timeout(config.write_timeout);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(legacy::Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector));
    Ok(Client::new(service, &config.default_namespace))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(own: Option<&str>, server: &str, environment: &[(&str, &str)]) -> Result<Option<String>, String> {
        let variable = |name: &str| environment.iter().find(|(key, _)| *key == name).map(|(_, it)| it.to_string());
        Ok(choose(own.map(String::from), &server.parse().unwrap(), variable)?.map(|url| url.to_string()))
    }

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (host, no_proxy, exempt) in [
            ("api.example.com", "", false),
            ("api.example.com", "*", true),
            ("api.example.com", ", other , EXAMPLE.com,", true),
            ("api.example.com", "ample.com", false),
            ("api.example.com", "*.example.com", true),
            ("example.com", ".example.com", false),
            ("example.com", "example.com:443", true),
            ("example.com:6443", "example.com:443", false),
            ("10.1.2.3:6443", "not a host,10.0.0.0/8", true),
            ("10.1.2.3:6443", "10.1.2.3:6443", true),
            ("10.1.2.3", "2.3,10.1.2.4,11.0.0.0/8", false),
            ("[fd00::1]:6443", "fd00:0::1", true),
            ("[fd00::1]:6443", "[fd00::1]:443", false),
            ("localhost:6443", "", true),
            ("127.9.0.1", "", true),
            ("[::1]", "", true),
        ] {
            assert_eq!(is_exempt(&format!("https://{host}").parse().unwrap(), no_proxy), exempt, "{host} {no_proxy}");
        }
    }

    #[test]
    fn the_kubeconfig_beats_the_environment_and_a_mistake_shows_no_password() {
        let all = [("HTTPS_PROXY", ""), ("https_proxy", "a:1"), ("HTTP_PROXY", "socks5://b"), ("no_proxy", "inside")];
        let url = |own, server| chosen(own, server, &all).unwrap();
        assert_eq!(url(None, "https://outside").unwrap(), "http://a:1/");
        assert_eq!(url(None, "http://outside").unwrap(), "socks5://b/");
        assert_eq!(url(None, "https://inside"), None);
        assert_eq!(url(Some("https://c"), "https://inside").unwrap(), "https://c/");
        let mistake = chosen(None, "https://outside", &[("HTTPS_PROXY", "ftp://me:hunter2@d")]).unwrap_err();
        assert!(mistake.starts_with("HTTPS_PROXY is not") && !mistake.contains("hunter2"), "{mistake}");
    }
}
