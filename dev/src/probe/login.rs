//! Logging in with a service account key, from the variables that the operator reads.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use serde_json::{Value, json};

const TOKEN_ENDPOINT: &str = "https://service-account.api.stackit.cloud/token";

pub struct Key {
    pub endpoint: String,
    pub account: String,
    id: String,
    subject: String,
    audience: String,
    private: EncodingKey,
}

impl Key {
    pub fn from_env() -> Result<Self> {
        let file = credentials_file()?;
        let in_file = |name: &str| file[name].as_str().map(str::to_owned);
        let find = |name| match file_or_inline(name, variable)? {
            None => file_or_inline(name, in_file),
            found => Ok(found),
        };
        let key = find("STACKIT_SERVICE_ACCOUNT_KEY")?
            .context("set STACKIT_SERVICE_ACCOUNT_KEY_PATH to the file of a service account key")?;
        // Unlike a typed parse, this reports a position and never a value.
        let key: Value = serde_json::from_str(&key).context("the key is not JSON")?;
        let field = |name: &str| {
            let value = key["credentials"][name].as_str().map(str::to_owned);
            value.with_context(|| format!("the key has no credentials.{name}"))
        };
        let pem = find("STACKIT_PRIVATE_KEY")?.map_or_else(|| field("privateKey"), Ok)?;
        let endpoint = variable("STACKIT_TOKEN_BASEURL").or_else(|| field("tokenEndpoint").ok());
        Ok(Self {
            endpoint: endpoint.unwrap_or_else(|| TOKEN_ENDPOINT.into()),
            account: field("iss")?,
            id: field("kid")?,
            subject: field("sub")?,
            audience: field("aud")?,
            private: EncodingKey::from_rsa_pem(pem.as_bytes())
                .map_err(|_| anyhow!("the private key is not an unencrypted RSA key in PEM"))?,
        })
    }

    /// A signed claim to be this account, which buys one token.
    pub fn assertion(&self) -> Result<String> {
        let mut header = Header::new(Algorithm::RS512);
        header.kid = Some(self.id.clone());
        let now = get_current_timestamp();
        let claims = json!({
            "iss": self.account, "sub": self.subject, "aud": self.audience,
            "jti": uuid::Uuid::new_v4().to_string(), "iat": now, "exp": now + 600,
        });
        jsonwebtoken::encode(&header, &claims, &self.private)
            .map_err(|_| anyhow!("cannot sign with the private key"))
    }
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The content of the file at `<name>_PATH`, or else the value of `<name>`.
fn file_or_inline(name: &str, get: impl Fn(&str) -> Option<String>) -> Result<Option<String>> {
    let Some(path) = get(&format!("{name}_PATH")) else {
        return Ok(get(name));
    };
    // The path isn't shown: a common slip is to put the key itself there.
    let content = std::fs::read_to_string(path).map(Some);
    content.with_context(|| format!("cannot read the file named by {name}_PATH"))
}

fn credentials_file() -> Result<Value> {
    let usual = variable("HOME").map(|home| PathBuf::from(home).join(".stackit/credentials.json"));
    let named = variable("STACKIT_CREDENTIALS_PATH").map(PathBuf::from);
    let Some(path) = named.or(usual.filter(|path| path.exists())) else {
        return Ok(Value::Null);
    };
    let text = std::fs::read_to_string(path).context("cannot read the credentials file")?;
    match text.trim() {
        "" => Ok(Value::Null),
        text => serde_json::from_str(text).context("the credentials file is not JSON"),
    }
}
