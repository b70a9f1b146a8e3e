//! Calls to STACKIT. No error or [`Reply`] from here prints a token or an upload URL.

use std::{fmt, time::Duration};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use reqwest::{Body, Client, Method, RequestBuilder, header, redirect};
use serde_json::Value;

use super::login::{Key, variable};

const IAAS_ENDPOINT: &str = "https://iaas.api.stackit.cloud";
const KEY_GRANT: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const LONGEST_CALL: Duration = Duration::from_secs(180);
const LONGEST_MESSAGE: usize = 300;
/// The pauses, in seconds, before a read that met passing trouble is sent again.
const READ_RETRIES: [u64; 4] = [0, 1, 4, 15];

pub struct Api {
    http: Client,
    key: Key,
    region_url: String,
    project_url: String,
    token: Mutex<String>,
    /// Every assertion and token so far, since an error may quote the request.
    secrets: Mutex<Vec<String>>,
}

impl Api {
    pub async fn connect(project: &str, region: &str) -> Result<Self> {
        let endpoint = variable("STACKIT_IAAS_ENDPOINT").unwrap_or_else(|| IAAS_ENDPOINT.into());
        let endpoint = endpoint.trim_end_matches('/');
        let http = Client::builder().redirect(redirect::Policy::none());
        let api = Self {
            key: Key::from_env()?,
            http: http.timeout(LONGEST_CALL).build()?,
            region_url: format!("{endpoint}/v2/regions/{region}"),
            project_url: format!("{endpoint}/v2/projects/{project}/regions/{region}"),
            token: Mutex::default(),
            secrets: Mutex::default(),
        };
        api.log_in().await?;
        Ok(api)
    }

    pub fn account(&self) -> &str {
        &self.key.account
    }

    async fn log_in(&self) -> Result<()> {
        let assertion = self.key.assertion()?;
        self.secrets.lock().push(assertion.clone());
        let form = [("grant_type", KEY_GRANT), ("assertion", assertion.as_str())];
        let request = self.http.post(&self.key.endpoint).form(&form);
        let granted = self.exchange("the login", request).await?.ok()?;
        let token = granted["access_token"].as_str().filter(|it| !it.is_empty());
        let token = token.context("the login gave no token")?;
        self.secrets.lock().push(token.to_owned());
        *self.token.lock() = token.to_owned();
        Ok(())
    }

    /// Sends a write, once. `path` lies in the project, and a null body is none.
    pub async fn send(&self, method: Method, path: &str, body: Value) -> Result<Reply> {
        self.call(&self.project_url, method, path, body).await
    }

    /// Reads a path in the project, with retries.
    pub async fn get(&self, path: &str) -> Result<Reply> {
        self.read(&self.project_url, path).await
    }

    pub async fn list(&self, path: &str) -> Result<Vec<Value>> {
        self.get(path).await?.items()
    }

    pub async fn zones(&self) -> Result<Vec<Value>> {
        let reply = self.read(&self.region_url, "availability-zones").await?;
        reply.items()
    }

    /// Puts `content` at a pre-signed URL, announced as `length` bytes, and gives the status.
    /// The reply's body may quote the signature, so it is dropped.
    pub async fn upload(&self, url: &str, length: usize, content: Body) -> Result<u16> {
        let request = (self.http.put(url).body(content))
            .header(header::CONTENT_TYPE, "application/octet-stream")
            .header(header::CONTENT_LENGTH, length);
        Ok(self.exchange("the upload", request).await?.status)
    }

    async fn read(&self, base: &str, path: &str) -> Result<Reply> {
        let attempt = || self.call(base, Method::GET, path, Value::Null);
        for pause in READ_RETRIES {
            match attempt().await {
                Ok(reply) if !matches!(reply.status, 408 | 429 | 499..) => return Ok(reply),
                _ => tokio::time::sleep(Duration::from_secs(pause)).await,
            }
        }
        attempt().await
    }

    async fn call(&self, base: &str, method: Method, path: &str, body: Value) -> Result<Reply> {
        let name = format!("{method} {path}");
        let request = || {
            let request = self.http.request(method.clone(), format!("{base}/{path}"));
            let request = request.bearer_auth(self.token.lock().clone());
            match &body {
                Value::Null => request,
                body => request.json(body),
            }
        };
        let reply = self.exchange(&name, request()).await?;
        if reply.status != 401 {
            return Ok(reply);
        }
        self.log_in().await?;
        self.exchange(&name, request()).await
    }

    async fn exchange(&self, call: &str, request: RequestBuilder) -> Result<Reply> {
        let answer = async {
            let response = request.send().await?;
            Ok::<_, reqwest::Error>((response.status().as_u16(), response.text().await?))
        };
        let answer = answer.await.map_err(reqwest::Error::without_url);
        let (status, mut text) = answer.with_context(|| format!("{call} got no reply"))?;
        for secret in self.secrets.lock().iter().filter(|_| status >= 300) {
            text = text.replace(secret, "[secret]");
        }
        let body = match text.trim() {
            "" => Value::Null,
            text => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        };
        let call = call.to_owned();
        Ok(Reply { call, status, body })
    }
}

pub struct Reply {
    call: String,
    pub status: u16,
    /// Null if it is empty, and a string if it isn't JSON.
    pub body: Value,
}

/// A 403, which no further try will change.
#[derive(Debug)]
pub struct Denied(String);

impl fmt::Display for Denied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Reply {
    pub fn is_accepted(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the status says that nothing was done.
    pub fn is_refused(&self) -> bool {
        (400..499).contains(&self.status) && self.status != 408
    }

    /// The body of a call that has to succeed.
    pub fn ok(self) -> Result<Value> {
        ensure!(self.status != 403, Denied(self.to_string()));
        ensure!(self.is_accepted(), "{self}");
        Ok(self.body)
    }

    /// Fails unless this is a yes or no to the request itself. A lack of rights or quota, or an
    /// outage, is evidence for nothing.
    pub fn decisive(self) -> Result<Self> {
        let is_about_quota = self.message().to_lowercase().contains("quota");
        let is_no = matches!(self.status, 400 | 404 | 409 | 422) && !is_about_quota;
        ensure!(self.is_accepted() || is_no, "{self}");
        Ok(self)
    }

    fn items(self) -> Result<Vec<Value>> {
        let no_list = format!("{} gave no list", self.call);
        self.ok()?["items"].as_array().cloned().context(no_list)
    }

    fn message(&self) -> String {
        let body = &self.body;
        let places = [&body["msg"], &body["message"], &body["error"], body];
        let message = places.into_iter().find_map(Value::as_str);
        let shown = message.unwrap_or_default().chars().take(LONGEST_MESSAGE);
        shown
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect()
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} gave {}", self.call, self.status)?;
        match self.message() {
            message if self.is_accepted() || message.is_empty() => Ok(()),
            message => write!(f, ": {message}"),
        }
    }
}

/// The string in a field; empty if there is none.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a list; none if the field is absent.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
