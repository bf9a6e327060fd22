//! What the client benchmark and the gateway share: the allocator, the runtime and the session.

use std::{io, path::PathBuf};

use anyhow::{Context, Result};
use openssl::ssl::{SslConnector, SslMethod};
use scylla::client::session::{OpenSsl010Config, Session, TlsContext};
use scylla::client::session_builder::SessionBuilder;
use scylla::statement::{Consistency, prepared::PreparedStatement};
use tokio::runtime::{Builder, Runtime};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(clap::Args)]
pub struct Options {
    /// A Cassandra node
    #[arg(long, value_name = "HOST:PORT")]
    node: String,
    /// Created if missing
    #[arg(long)]
    keyspace: String,
    /// The replication factor of a new keyspace
    #[arg(long, default_value_t = 1)]
    replicas: u8,
    /// Speak TLS to Cassandra, trusting this certificate
    #[arg(long)]
    ca_file: Option<PathBuf>,
    #[arg(long, default_value_t = 1)]
    threads: usize,
}

impl Options {
    /// One thread gets the scheduler that needs no work stealing.
    pub fn runtime(&self) -> io::Result<Runtime> {
        match self.threads {
            1 => Builder::new_current_thread().enable_all().build(),
            n => Builder::new_multi_thread().worker_threads(n).enable_all().build(),
        }
    }

    /// A session inside the keyspace. The driver's default routing is token-aware.
    ///
    /// It lives as long as the process, so no request pays for a reference count.
    pub async fn connect(&self, coalesce_writes: bool) -> Result<&'static Session> {
        let session = SessionBuilder::new()
            .known_node(&self.node)
            .tcp_nodelay(true)
            .write_coalescing(coalesce_writes)
            .tls_context(self.tls()?)
            .build()
            .await
            .with_context(|| format!("cannot connect to {}", self.node))?;
        let create = format!(
            "CREATE KEYSPACE IF NOT EXISTS {} WITH replication = \
             {{'class': 'NetworkTopologyStrategy', 'replication_factor': {}}}",
            self.keyspace, self.replicas
        );
        session.query_unpaged(create, ()).await?;
        session.use_keyspace(&self.keyspace, false).await?;
        Ok(Box::leak(Box::new(session)))
    }

    fn tls(&self) -> Result<Option<TlsContext>> {
        let Some(ca_file) = &self.ca_file else { return Ok(None) };
        let mut builder = SslConnector::builder(SslMethod::tls_client())?;
        builder.set_ca_file(ca_file)?;
        Ok(Some(TlsContext::OpenSsl010Config(OpenSsl010Config::new(builder))))
    }
}

/// Prepares an idempotent statement whose replies leave out their column descriptions.
pub async fn prepare(
    session: &Session,
    cql: &str,
    level: Consistency,
) -> Result<PreparedStatement> {
    let mut statement = session.prepare(cql).await?;
    statement.set_consistency(level);
    statement.set_is_idempotent(true);
    statement.set_use_cached_result_metadata(true);
    Ok(statement)
}
