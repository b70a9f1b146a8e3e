//! The ways to prove who we are.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::Url;
use secrecy::{ExposeSecret, SecretBox, SecretString, zeroize::Zeroize};
use serde_json::{Value, json};

use super::{ConfigError, Endpoints};

const DEFAULT_TOKEN_ENDPOINT: &str = "https://service-account.api.stackit.cloud/token";
const ASSERTION_SECONDS: u64 = 600;

/// A service account key, a workload identity or a ready-made token. `Debug` shows only its account.
#[derive(Clone, PartialEq)]
pub struct Credential {
    pub(super) account: String,
    pub(super) flow: Flow,
}

#[derive(Clone, PartialEq)]
pub(super) enum Flow {
    Anonymous,
    Token(Secret<str>),
    Key(Key),
    /// The file is read at each login, because the kubelet replaces it.
    WorkloadIdentity {
        token_file: PathBuf,
        endpoint: Url,
    },
}

#[derive(Clone, PartialEq)]
pub(super) struct Key {
    pub endpoint: Url,
    kid: String,
    iss: String,
    sub: String,
    aud: String,
    private_der: Secret<[u8]>,
}

/// Shared and comparable, which `SecretBox` is not. It is wiped when the last copy is dropped.
pub(super) struct Secret<T: Zeroize + ?Sized>(pub Arc<SecretBox<T>>);

impl<T: Zeroize + ?Sized> Clone for Secret<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Zeroize + PartialEq + ?Sized> PartialEq for Secret<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.expose_secret() == other.0.expose_secret()
    }
}

impl Credential {
    /// Reads a service account key that someone other than the operator's owner supplied, and that
    /// may therefore only log in at STACKIT. `private_key` takes the place of an embedded one.
    pub fn from_tenant_key(
        json: &[u8],
        private_key: Option<&[u8]>,
        endpoints: &Endpoints,
    ) -> Result<Self, ConfigError> {
        let key = Key::parse(json, private_key, endpoints)?;
        if endpoints.token.is_none() && !is_stackit(&key.endpoint) {
            return Err(ConfigError(
                "the key's credentials.tokenEndpoint must be an https URL under stackit.cloud; \
                 remove it to use the default"
                    .into(),
            ));
        }
        Ok(key.into())
    }

    pub(super) fn from_token(token: &str) -> Self {
        let claim = |name| claim(token, name)?.as_str().map(str::to_owned);
        Self {
            account: claim("email")
                .or_else(|| claim("sub"))
                .unwrap_or_else(|| "token".into()),
            flow: Flow::Token(Secret(Arc::new(token.into()))),
        }
    }

    /// Who it logs in as, usually an e-mail address. It is no secret, and outlasts a key.
    pub fn account(&self) -> &str {
        &self.account
    }
}

impl From<Key> for Credential {
    fn from(key: Key) -> Self {
        Self {
            account: key.iss.clone(),
            flow: Flow::Key(key),
        }
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credential")
            .field("account", &self.account)
            .finish_non_exhaustive()
    }
}

impl Key {
    pub fn parse(
        json: &[u8],
        private_key: Option<&[u8]>,
        endpoints: &Endpoints,
    ) -> Result<Self, ConfigError> {
        // Unlike a typed parse, this reports a position and never a value.
        let key: Value = serde_json::from_str(&clean(json))
            .map_err(|error| ConfigError(format!("the key is not JSON: {error}")))?;
        let optional = |name: &str| {
            let value = key.get("credentials")?.get(name)?.as_str();
            value.filter(|text| !text.is_empty())
        };
        let required = |name: &str| {
            optional(name).map(str::to_owned).ok_or_else(|| {
                ConfigError(format!(
                    "the key has no credentials.{name}; use the whole JSON file that STACKIT issued"
                ))
            })
        };
        let (kid, iss, sub, aud) = (
            required("kid")?,
            required("iss")?,
            required("sub")?,
            required("aud")?,
        );

        let endpoint = match &endpoints.token {
            Some(endpoint) => endpoint.clone(),
            None => http_url(
                "the key's credentials.tokenEndpoint",
                optional("tokenEndpoint").unwrap_or(DEFAULT_TOKEN_ENDPOINT),
            )?,
        };
        let pem = [private_key, optional("privateKey").map(str::as_bytes)]
            .into_iter()
            .flatten()
            .map(clean)
            .find(|pem| !pem.is_empty())
            .ok_or_else(|| {
                ConfigError(
                    "the key has no credentials.privateKey, and no private key was given beside it"
                        .into(),
                )
            })?;
        let private = EncodingKey::from_rsa_pem(pem.as_bytes()).map_err(|_| unfit_private_key())?;

        let key = Self {
            endpoint,
            kid,
            iss,
            sub,
            aud,
            private_der: Secret(Arc::new(private.as_bytes().to_vec().into())),
        };
        // A public or truncated key is only noticed in use.
        key.assertion()?;
        Ok(key)
    }

    /// A fresh signed claim to be this account, which the token endpoint exchanges for a token.
    pub fn assertion(&self) -> Result<SecretString, ConfigError> {
        let mut header = Header::new(Algorithm::RS512);
        header.kid = Some(self.kid.clone());
        let now = jsonwebtoken::get_current_timestamp();
        let claims = json!({
            "iss": self.iss,
            "sub": self.sub,
            "aud": self.aud,
            "jti": uuid::Uuid::new_v4().to_string(),
            "iat": now,
            "exp": now + ASSERTION_SECONDS,
        });
        let key = EncodingKey::from_rsa_der(self.private_der.0.expose_secret());
        let signed = jsonwebtoken::encode(&header, &claims, &key);
        signed.map(Into::into).map_err(|_| unfit_private_key())
    }
}

fn unfit_private_key() -> ConfigError {
    ConfigError(
        "the private key must be unencrypted RSA of at least 2048 bits, in PEM (PKCS#1 or PKCS#8)"
            .into(),
    )
}

fn is_stackit(url: &Url) -> bool {
    url.scheme() == "https"
        && url.port().is_none()
        && url
            .domain()
            .is_some_and(|host| host.ends_with(".stackit.cloud"))
}

/// A claim of a JWT, unverified: checking the token is STACKIT's business.
pub(super) fn claim(token: &str, name: &str) -> Option<Value> {
    let mut claims: Value = jsonwebtoken::dangerous::insecure_decode_claims(token).ok()?;
    claims.get_mut(name).map(Value::take)
}

/// A file's text, without what editors add to it.
pub(super) fn clean(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_start_matches('\u{feff}')
        .trim()
        .replace("\r\n", "\n")
}

pub(super) fn http_url(what: &str, text: &str) -> Result<Url, ConfigError> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| {
            ConfigError(format!(
                "{what} must be a URL that starts with https:// or http://"
            ))
        })
}
