//! Every verb reaches the API server by the way that kubectl takes.

use std::{
    net::SocketAddr,
    process::Command,
    sync::{Arc, Mutex},
};

use rollbook_sandbox::Sandbox;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use crate::{
    chart,
    cli::{Desk, assert_has, broker},
    harness::{Operator, Resource, own_namespace, rollbook},
};

/// Only the proxy knows this name.
const SERVER: &str = "api.rollbook.test";

/// Speaks CONNECT and SOCKS 5, notes what it is asked, and connects to `api` whatever that is.
async fn serve(client: TcpStream, api: SocketAddr, asked: Arc<Mutex<String>>) -> std::io::Result<()> {
    let (mut client, mut request) = (BufReader::new(client), String::new());
    if client.fill_buf().await?.first() == Some(&5) {
        let mut part = vec![0; usize::from(client.read_u16().await? & 0xff)];
        client.read_exact(&mut part).await?;
        client.write_all(&[5, 0]).await?;
        client.read_u32().await?;
        part.resize(usize::from(client.read_u8().await?) + 2, 0);
        client.read_exact(&mut part).await?;
        asked.lock().unwrap().push_str(&format!("SOCKS {}", String::from_utf8_lossy(&part)));
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    } else {
        while client.read_line(&mut request).await? > 2 {}
        asked.lock().unwrap().push_str(&request);
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    }
    tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(api).await?).await.map(drop)
}

#[tokio::test]
async fn the_proxy_is_used_exactly_where_kubectl_uses_it() {
    let (ns, sandbox) = (own_namespace().await, Sandbox::shared());
    let desk = Desk::new(&ns).await;
    let read = |path: &std::path::Path| -> Value { serde_yaml::from_slice(&std::fs::read(path).unwrap()).unwrap() };
    let direct = read(&desk.reader)["clusters"][0]["cluster"]["server"].as_str().unwrap().to_owned();
    let api: SocketAddr = direct.trim_start_matches("https://").parse().unwrap();
    let (listener, asked) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::<Mutex<String>>::default());
    let (proxy, log) = (listener.local_addr().unwrap(), asked.clone());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(serve(client, api, log.clone()));
        }
    });
    let rewrite = |path: &std::path::Path, name: &str, server: &str, own: Option<&String>| {
        let (mut file, path) = (read(path), sandbox.dir().join(format!("{}-{name}", ns.name())));
        let cluster = &mut file["clusters"][0]["cluster"];
        (cluster["server"], cluster["tls-server-name"], cluster["proxy-url"]) =
            (json!(server), json!("localhost"), json!(own));
        std::fs::write(&path, file.to_string()).unwrap();
        path
    };
    let (hidden, url) = (format!("https://{SERVER}"), format!("http://{proxy}"));
    let (login, socks) = (format!("me:p%40ss@{proxy}"), format!("socks5://{proxy}"));

    let account = chart::operator_kubeconfig(sandbox, ns.name(), &[ns.name()], &[]).await;
    let account = rewrite(&account, "operator", &hidden, Some(&url));
    let operator = Operator::spawn(sandbox, &account, &["--watch-namespace", ns.name()]);
    desk.write(&[&broker("36.0.0", json!({}))]);
    desk.apply("").await;
    Resource::druid(&ns, "d").await.wait_phase("Succeeded").await;
    drop(operator);

    let connect = format!("CONNECT {SERVER}:443");
    for (verb, server, own, environment, expected) in [
        ("status druid/d", &hidden, None, [("HTTPS_PROXY", &*url), ("NO_PROXY", ",other.test,")], &*connect),
        ("plan -f m.yaml", &hidden, None, [("https_proxy", &login), ("NO_PROXY", "")], "Basic bWU6cEBzcw=="),
        ("wait druid/d", &hidden, Some(&socks), [("HTTPS_PROXY", &url), ("NO_PROXY", "*")], "SOCKS api.rollbook"),
        ("status druid/d", &direct, None, [("HTTPS_PROXY", &url), ("NO_PROXY", "")], ""),
    ] {
        let kubeconfig = rewrite(&desk.reader, "reader", server, own);
        let kubectl = Command::new(sandbox.tool("kubectl").unwrap());
        for (mut command, args) in [(kubectl, "get --raw /version"), (rollbook(), verb)] {
            asked.lock().unwrap().clear();
            command.env_clear().envs(environment).args(args.split(' ')).args(["-n", ns.name()]);
            desk.spawn(command, &kubeconfig).exits(0).await;
            let asked = asked.lock().unwrap();
            assert_has(&asked, expected);
            assert_eq!(asked.is_empty(), expected.is_empty(), "{args}: {asked}");
        }
    }
}
