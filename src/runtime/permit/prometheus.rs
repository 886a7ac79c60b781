//! One instant query, to an address that only the team's folder can name.

use std::{sync::LazyLock, time::Duration};

use bytes::Bytes;
use http_body_util::{BodyExt, Empty, Limited};
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rustls::ClientConfig;
use serde_json::Value;

use crate::runtime::tls;

/// Well within the time for which a pass's live read is good.
const DEADLINE: Duration = Duration::from_secs(3);
const REPLY_BYTES: usize = 1 << 20;

/// The highest value of the result, or why there is none. The reply's own text is never passed on.
pub(super) async fn highest(url: &str, query: &str) -> Result<f64, String> {
    let uri = format!("{url}/api/v1/query?query={}", utf8_percent_encode(query, NON_ALPHANUMERIC));
    let reply = tokio::time::timeout(DEADLINE, get(&uri)).await.map_err(|_| format!("no answer from {url}"))?;
    highest_in(&reply.map_err(|error| format!("{url}: {}", error.root_cause()))?).map_err(String::from)
}

async fn get(uri: &str) -> anyhow::Result<Bytes> {
    static TLS: LazyLock<Result<ClientConfig, rustls::Error>> = LazyLock::new(tls::of_the_system);
    let connector = HttpsConnectorBuilder::new().with_tls_config(TLS.clone()?).https_or_http().enable_http1().build();
    let response = Client::builder(TokioExecutor::new()).build::<_, Empty<Bytes>>(connector).get(uri.parse()?).await?;
    anyhow::ensure!(response.status().is_success(), "status {}", response.status());
    let body = Limited::new(response.into_body(), REPLY_BYTES).collect().await;
    Ok(body.map_err(|error| anyhow::anyhow!(error))?.to_bytes())
}

fn highest_in(reply: &[u8]) -> Result<f64, &'static str> {
    let reply: Value = serde_json::from_slice(reply).map_err(|_| "the reply is not JSON")?;
    let result = &reply["data"]["result"];
    let samples = match reply["data"]["resultType"].as_str() {
        _ if reply["warnings"].as_array().is_some_and(|all| !all.is_empty()) => {
            return Err("the result may be incomplete");
        }
        Some("scalar") => vec![result],
        Some("vector") => result.as_array().into_iter().flatten().map(|series| &series["value"]).collect(),
        _ => return Err("the result is neither an instant vector nor a scalar"),
    };
    let number = |sample: &Value| sample[1].as_str()?.parse::<f64>().ok().filter(|number| !number.is_nan());
    let numbers = samples.into_iter().map(number).collect::<Option<Vec<_>>>().ok_or("a value is not a number")?;
    // Prometheus leaves out a series that has gone stale.
    numbers.into_iter().reduce(f64::max).ok_or("the result is empty")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_whole_result_of_numbers_gives_one() {
        let vector = |values: &[&str]| {
            let result = Vec::from_iter(values.iter().map(|value| json!({ "value": [1.0, value] })));
            json!({ "data": { "resultType": "vector", "result": result } })
        };
        let of = |reply: Value| highest_in(reply.to_string().as_bytes()).ok();
        assert_eq!(of(vector(&["0.1", "+Inf", "0.3"])), Some(f64::INFINITY));
        assert_eq!(of(json!({ "data": { "resultType": "scalar", "result": [1.0, "2"] } })), Some(2.0));
        let mut partial = vector(&["0"]);
        partial["warnings"] = json!(["a store is down"]);
        let matrix = json!({ "data": { "resultType": "matrix", "result": [] } });
        assert_eq!([vector(&[]), vector(&["0", "NaN"]), partial, matrix, json!("ok")].map(of), [None; 5]);
    }
}
