//! Ordered indexes in CORTX Motr's access pattern: an existence query, then one query per key.
//!
//! Everything else is in its favour. The queries of one request run side by side, a batch is one
//! mutation, the table has onehop's options, and there are no limits, dead cells or placements.

use anyhow::Result;
use axum::Router;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures::future::try_join_all;
use onehop_peers::prepare;
use scylla::client::session::Session;
use scylla::statement::Consistency::LocalQuorum;
use scylla::statement::batch::{Batch, BatchType};
use scylla::statement::prepared::PreparedStatement;
use serde::Deserialize;

use crate::{JSON, header, unavailable};

const TABLES: [&str; 2] = [
    "indexes (name text PRIMARY KEY)",
    "index_pairs (name text, key blob, value blob, PRIMARY KEY (name, key)) \
     WITH read_repair = 'NONE' AND compaction = {'class': 'LeveledCompactionStrategy'} \
     AND bloom_filter_fp_chance = 0.01 AND compression = {'enabled': false}",
];

struct Indexes {
    session: &'static Session,
    create: PreparedStatement,
    exists: PreparedStatement,
    insert: PreparedStatement,
    select: PreparedStatement,
    scan: PreparedStatement,
}

type Shared = State<&'static Indexes>;

enum Fault {
    Status(StatusCode),
    Other(anyhow::Error),
}

impl<E: std::error::Error + Send + Sync + 'static> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        match self {
            Self::Status(status) => status.into_response(),
            Self::Other(error) => unavailable(error),
        }
    }
}

const NOT_FOUND: Fault = Fault::Status(StatusCode::NOT_FOUND);

impl Indexes {
    async fn require(&self, name: &str) -> Result<(), Fault> {
        let rows = self.session.execute_unpaged(&self.exists, (name,)).await?.into_rows_result()?;
        if rows.rows_num() == 0 { Err(NOT_FOUND) } else { Ok(()) }
    }

    async fn value(&self, name: &str, key: &[u8]) -> Result<Option<Bytes>, Fault> {
        let reply = self.session.execute_unpaged(&self.select, (name, key)).await?;
        Ok(reply.into_rows_result()?.maybe_first_row::<(Bytes,)>()?.map(|(value,)| value))
    }
}

/// Writes `{"items":[...]}` straight into one buffer.
struct Items(String);

impl Items {
    fn new() -> Self {
        let mut text = String::with_capacity(32 << 10);
        text.push_str(r#"{"items":["#);
        Self(text)
    }

    fn push(&mut self, key: &[u8], value: Option<&[u8]>) {
        self.0.push_str(if self.0.ends_with('[') { r#"{"key":""# } else { r#",{"key":""# });
        BASE64_STANDARD.encode_string(key, &mut self.0);
        let Some(value) = value else { return self.0.push_str(r#"","value":null}"#) };
        self.0.push_str(r#"","value":""#);
        BASE64_STANDARD.encode_string(value, &mut self.0);
        self.0.push_str(r#""}"#);
    }

    fn reply(self) -> Response {
        ([(header::CONTENT_TYPE, JSON)], self.0 + "]}").into_response()
    }
}

async fn create(State(indexes): Shared, Path(name): Path<String>) -> Result<StatusCode, Fault> {
    indexes.session.execute_unpaged(&indexes.create, (name,)).await?;
    Ok(StatusCode::CREATED)
}

async fn get_one(
    State(indexes): Shared,
    Path((name, key)): Path<(String, String)>,
) -> Result<Bytes, Fault> {
    indexes.require(&name).await?;
    indexes.value(&name, key.as_bytes()).await?.ok_or(NOT_FOUND)
}

async fn get_many(
    State(indexes): Shared,
    Path(name): Path<String>,
    body: Bytes,
) -> Result<Response, Fault> {
    #[derive(Deserialize)]
    struct Body<'a> {
        #[serde(borrow)]
        keys: Vec<&'a str>,
    }
    let Body { keys } = serde_json::from_slice(&body)?;
    let keys = keys.iter().map(|key| BASE64_STANDARD.decode(key)).collect::<Result<Vec<_>, _>>()?;
    indexes.require(&name).await?;
    let values = try_join_all(keys.iter().map(|key| indexes.value(&name, key))).await?;
    let mut items = Items::new();
    for (key, value) in keys.iter().zip(values) {
        items.push(key, value.as_deref());
    }
    Ok(items.reply())
}

#[derive(Deserialize)]
struct Page {
    start: String,
    limit: i32,
}

async fn next(
    State(indexes): Shared,
    Path(name): Path<String>,
    Query(page): Query<Page>,
) -> Result<Response, Fault> {
    indexes.require(&name).await?;
    let values = (&name, page.start.as_bytes(), page.limit);
    let rows = indexes.session.execute_unpaged(&indexes.scan, values).await?.into_rows_result()?;
    let mut items = Items::new();
    for row in rows.rows::<(&[u8], &[u8])>()? {
        let (key, value) = row?;
        items.push(key, Some(value));
    }
    Ok(items.reply())
}

/// Only puts.
async fn batch(
    State(indexes): Shared,
    Path(name): Path<String>,
    body: Bytes,
) -> Result<StatusCode, Fault> {
    #[derive(Deserialize)]
    struct Put<'a> {
        key: &'a str,
        value: &'a str,
    }
    #[derive(Deserialize)]
    struct Body<'a> {
        #[serde(borrow)]
        ops: Vec<Put<'a>>,
    }
    let Body { ops } = serde_json::from_slice(&body)?;
    let mut batch = Batch::new(BatchType::Unlogged);
    batch.set_consistency(LocalQuorum);
    let mut rows = Vec::with_capacity(ops.len());
    for Put { key, value } in ops {
        batch.append_statement(indexes.insert.clone());
        rows.push((&name, BASE64_STANDARD.decode(key)?, BASE64_STANDARD.decode(value)?));
    }
    indexes.require(&name).await?;
    indexes.session.batch(&batch, rows).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn routes(session: &'static Session) -> Result<Router> {
    for table in TABLES {
        session.query_unpaged(format!("CREATE TABLE IF NOT EXISTS {table}"), ()).await?;
    }
    let prepare = |cql| prepare(session, cql, LocalQuorum);
    let indexes = Indexes {
        session,
        create: prepare("INSERT INTO indexes (name) VALUES (?)").await?,
        exists: prepare("SELECT name FROM indexes WHERE name = ?").await?,
        insert: prepare("INSERT INTO index_pairs (name, key, value) VALUES (?, ?, ?)").await?,
        select: prepare("SELECT value FROM index_pairs WHERE name = ? AND key = ?").await?,
        scan: prepare("SELECT key, value FROM index_pairs WHERE name = ? AND key >= ? LIMIT ?")
            .await?,
    };
    Ok(Router::new()
        .route("/v1/indexes/{index}", put(create))
        .route("/v1/indexes/{index}/keys", get(next))
        .route("/v1/indexes/{index}/keys/{key}", get(get_one))
        .route("/v1/indexes/{index}/get", post(get_many))
        .route("/v1/indexes/{index}/batch", post(batch))
        .with_state(&*Box::leak(Box::new(indexes))))
}
