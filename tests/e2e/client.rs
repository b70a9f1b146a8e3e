//! The STACKIT client alone, against the simulator.

mod environment;
mod login;
mod replies;

use std::time::Duration;

use stackit_machine::stackit::wire::{Network, NewNetwork};
use stackit_machine::stackit::{
    Client, Connector, Credential, Endpoints, Metrics, Priority, Request, Result, Scope,
};
use stackit_machine::term::{Deadline, Term};
use stackit_machine_dev::sim::{self, Sim};

async fn start() -> (Sim, Client) {
    let sim = Sim::start(sim::Options::default()).await.unwrap();
    let client = client(&sim, key(&sim, &sim.key_json()));
    (sim, client)
}

fn endpoints(sim: &Sim) -> Endpoints {
    Endpoints {
        iaas: sim.url().parse().unwrap(),
        token: Some(sim.token_url().parse().unwrap()),
    }
}

fn key(sim: &Sim, json: &str) -> Credential {
    Credential::from_tenant_key(json.as_bytes(), None, &endpoints(sim)).unwrap()
}

fn client(sim: &Sim, credential: Credential) -> Client {
    Connector::new(endpoints(sim), 1000.0, Metrics::default())
        .unwrap()
        .client(credential)
}

fn scope() -> Scope {
    Scope {
        project: sim::PROJECT.into(),
        region: sim::REGION.into(),
    }
}

async fn read(client: &Client) -> Result<Vec<Network>> {
    client.list(&scope()).await
}

async fn write(client: &Client) -> Result<Network> {
    let request = Request::create::<Network>(&NewNetwork {
        name: "net".into(),
        ..Default::default()
    });
    client
        .send(&scope(), &request, Priority::Normal)
        .await?
        .resource()
}

#[tokio::test]
async fn a_write_that_waits_in_the_queue_past_the_term_is_not_sent() {
    let sim = Sim::start(sim::Options::default()).await.unwrap();
    let (term, one_a_minute) = (Term::default(), 1.0 / 60.0);
    term.extend_to(Deadline::after(Duration::from_secs(50)));
    let connector = Connector::new(endpoints(&sim), one_a_minute, Metrics::default()).unwrap();
    let client = connector.within(term).client(key(&sim, &sim.key_json()));
    write(&client).await.unwrap();

    let (queued, ()) = tokio::join!(biased; write(&client), skip(61));
    assert!(!queued.unwrap_err().may_have_happened());
    assert_eq!(sim.writes().len(), 1);
}

/// Moves the client's clock on, but not that of the simulator's tokens.
async fn skip(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}
