//! One request, from its arrival to the cloud's true reply.

use std::{collections::HashMap, sync::Arc, time::Instant};

use aws_lc_rs::digest;
use axum::{
    RequestPartsExt,
    body::{Body, Bytes},
    extract::{MatchedPath, Path},
    http::{Method, header, request::Parts},
};
use futures::TryStreamExt;
use serde_json::{Value, json};

use super::{
    Call, Effect, Injected, Rights, Shared, World,
    cloud::{Collection, Outcome, Refusal, Reply, Request, Scope, catalogue, contrary, shape},
    journal::{Labels, labels_of},
    openapi::Traffic,
    routes::{self, LOGIN, UPLOAD},
};

const LONGEST_BODY: usize = 1 << 20;

pub struct Exchange {
    pub shared: Arc<Shared>,
    /// Where the call is in the journal.
    pub index: usize,
    operation: &'static str,
    head: Parts,
    /// For a login, the query holds the form.
    request: Request,
    /// An image, still to be read.
    upload: Option<Body>,
    malformed: bool,
}

impl Exchange {
    /// Reads and records a request, and finds its fault. None if the request broke off.
    pub async fn receive(
        shared: Arc<Shared>,
        operation: &'static str,
        request: axum::extract::Request,
    ) -> Option<(Self, Option<(Effect, Injected)>)> {
        let (mut head, body) = request.into_parts();
        let (upload, bytes) = match operation {
            UPLOAD => (Some(body), Bytes::new()),
            _ => (None, axum::body::to_bytes(body, LONGEST_BODY).await.ok()?),
        };
        let path = head.extract::<Path<HashMap<String, String>>>().await;
        let names = path.map(|path| path.0).unwrap_or_default();
        let name = |name: &str| names.get(name).cloned().unwrap_or_default();
        let is_json = has_type(&head, "application/json");
        let json = serde_json::from_slice(&bytes).ok().filter(|_| is_json);
        let malformed = json.is_none() && !bytes.is_empty();
        let query = match operation {
            LOGIN if has_type(&head, "application/x-www-form-urlencoded") => &bytes[..],
            LOGIN => &[],
            _ => head.uri.query().unwrap_or_default().as_bytes(),
        };
        let request = Request {
            account: String::new(),
            scope: Scope {
                project: name("project"),
                region: name("region"),
            },
            id: name("id"),
            part: name("part"),
            query: form_urlencoded::parse(query).into_owned().collect(),
            body: json.unwrap_or_default(),
        };
        let mut exchange = Self {
            shared: shared.clone(),
            index: 0,
            operation,
            head,
            request,
            upload,
            malformed,
        };
        exchange.validate(None);
        let fault = exchange.record(&mut shared.world());
        Some((exchange, fault))
    }

    fn record(&mut self, world: &mut World) -> Option<(Effect, Injected)> {
        world.cloud.tick();
        let account = match self.operation {
            LOGIN => world.auth.claimant(&self.request.query),
            _ => world.auth.owner(self.token()),
        };
        self.request.account = account.unwrap_or_default();
        let request = &self.request;
        let given = |name: &String| (!name.is_empty()).then(|| name.clone());
        let mut body = request.body.clone();
        if let Some(user_data) = body.get_mut("userData") {
            *user_data = "".into();
        }
        let mut call = Call {
            at: Instant::now(),
            account: request.account.clone(),
            method: self.head.method.to_string(),
            operation: self.operation,
            project: given(&request.scope.project),
            id: given(&request.id),
            part: given(&request.part),
            body,
            labels: self.labels_at_stake(world),
            status: None,
            took_effect: false,
            injected: false,
        };
        let fault = world.faults.pick(&call);
        call.injected = fault.is_some();
        self.index = world.calls.len();
        world.calls.push(call);
        fault
    }

    /// The present labels of the resource that a write is aimed at.
    fn labels_at_stake(&self, world: &World) -> Labels {
        let (store, id) = (&world.cloud.store, &self.request.id);
        let key_pair = || store.get(&self.request.home(Collection::KeyPair).key(id));
        let target = store.get(id).or_else(key_pair);
        let written = target.filter(|_| self.head.method != Method::GET);
        written
            .map(|entry| labels_of(&entry.document))
            .unwrap_or_default()
    }

    /// Does what the request asks, as far as the cloud allows it.
    pub async fn perform(mut self) -> Reply {
        let admitted = match self.upload.take() {
            Some(image) => read_image(&self.head, image)
                .await
                .map(|it| self.request.body = it),
            None => Ok(()),
        };
        let mut world = self.shared.world();
        let mut labels = self.labels_at_stake(&world);
        let outcome = admitted.and_then(|()| self.dispatch(&mut world));
        let reply = outcome.unwrap_or_else(Reply::from);

        let made = reply.key.as_ref().filter(|_| self.request.id.is_empty());
        let made = made
            .and_then(|key| world.cloud.store.get(key))
            .map(|entry| {
                labels = labels_of(&entry.document);
                entry.id().to_owned()
            });
        world.amend(self.index, |call| {
            call.took_effect = reply.status < 300;
            call.id = made.or(call.id.take());
            call.labels = labels;
        });
        drop(world);
        self.validate(Some(&reply));
        reply
    }

    fn dispatch(&self, world: &mut World) -> Outcome {
        let request = &self.request;
        if self.operation == LOGIN {
            return Ok(world.auth.log_in(&request.query));
        }
        let unknown = || Refusal::new(404, "no matching operation was found");
        let handler = routes::handler(self.operation).ok_or_else(unknown)?;
        if self.operation != UPLOAD {
            self.admit(world)?;
        }
        world.cloud.store.actor = Some(request.account.clone());
        contrary::serve(&mut world.cloud, self.operation, handler, request)
    }

    /// The gateway's checks: who is calling, and whether the path and the body can be read.
    fn admit(&self, world: &World) -> Result<(), Refusal> {
        let Request {
            scope, id, part, ..
        } = &self.request;
        let needed = match self.head.method {
            Method::GET => Rights::Read,
            _ => Rights::Full,
        };
        let project = Some(scope.project.as_str()).filter(|id| !id.is_empty());
        world.auth.authorize(self.token(), project, needed)?;

        let is_a = |noun| self.operation.ends_with(noun);
        let ids = [
            project,
            (!is_a("key_pair") && !is_a("machine_type")).then_some(id.as_str()),
            (!is_a("service_account")).then_some(part.as_str()),
        ];
        if !(ids.into_iter().flatten()).all(|id| id.is_empty() || shape::is_uuid(id)) {
            return Err(Refusal::invalid("invalid uuid"));
        }
        if !scope.region.is_empty() && !catalogue::is_region(&scope.region) {
            return Err(Refusal::invalid(format!(
                "region {} is not valid",
                scope.region
            )));
        }
        match self.malformed {
            true => Err(Refusal::invalid(
                "request body has an error: it is not JSON",
            )),
            false => Ok(()),
        }
    }

    fn token(&self) -> Option<&str> {
        let value = self.head.headers.get(header::AUTHORIZATION)?;
        value.to_str().ok()?.strip_prefix("Bearer ")
    }

    /// Hands the request, or else the reply, to the OpenAPI check. Logins and uploads go to
    /// other services, which the file doesn't describe.
    fn validate(&self, reply: Option<&Reply>) {
        let Some(validator) = &self.shared.validator else {
            return;
        };
        if [LOGIN, UPLOAD].contains(&self.operation) {
            return;
        }
        let Request {
            scope,
            id,
            part,
            query,
            body,
            ..
        } = &self.request;
        let matched = self.head.extensions.get::<MatchedPath>();
        let path = matched.map_or(self.head.uri.path(), MatchedPath::as_str);
        let segments = path.split('/').map(|segment| match segment {
            "{project}" => &scope.project,
            "{region}" => &scope.region,
            "{id}" => id,
            "{part}" => part,
            literal => literal,
        });
        let traffic = match reply {
            Some(reply) => Traffic::Reply(reply.status, reply.body.clone()),
            None if self.malformed => Traffic::Malformed,
            None => Traffic::Request(query.clone(), body.clone()),
        };
        validator.submit(
            self.head.method.as_str(),
            segments.map(str::to_owned).collect(),
            traffic,
        );
    }
}

fn has_type(head: &Parts, media_type: &str) -> bool {
    let found = head.headers.get(header::CONTENT_TYPE);
    found.is_some_and(|found| found.as_bytes().starts_with(media_type.as_bytes()))
}

/// Reads an upload in constant memory, and keeps only its size and digest.
async fn read_image(head: &Parts, image: Body) -> Result<Value, Refusal> {
    if head.headers.contains_key(header::AUTHORIZATION) {
        return Err(Refusal::invalid(
            "a pre-signed URL takes no Authorization header",
        ));
    }
    if !head.headers.contains_key(header::CONTENT_LENGTH) {
        return Err(Refusal::new(411, "MissingContentLength"));
    }
    if !has_type(head, "application/octet-stream") {
        return Err(Refusal::new(
            415,
            "the content type must be application/octet-stream",
        ));
    }
    let (mut size, mut hash) = (0, digest::Context::new(&digest::SHA512));
    let mut chunks = image.into_data_stream();
    let is_whole = loop {
        match chunks.try_next().await {
            Ok(Some(chunk)) => {
                size += chunk.len();
                hash.update(&chunk);
            }
            end => break end.is_ok(),
        }
    };
    Ok(json!({"size": size, "digest": hex::encode(hash.finish()), "whole": is_whole}))
}
