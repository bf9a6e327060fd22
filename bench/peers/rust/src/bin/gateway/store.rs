//! Blobs in Cassandra: a row that names the content, and numbered chunks.
//!
//! A blob's id is not known until its last byte, so chunks are keyed by a random upload number.
//! That spares this store a second hash; it neither deduplicates, lists nor collects.

use anyhow::{Context, Result};
use bytes::{Bytes, BytesMut};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use onehop_peers::prepare;
use openssl::sha::Sha256;
use scylla::client::session::Session;
use scylla::deserialize::row::DeserializeRow;
use scylla::serialize::row::SerializeRow;
use scylla::statement::Consistency::{LocalOne, LocalQuorum};
use scylla::statement::prepared::PreparedStatement;

const TABLES: [&str; 2] = [
    "blobs (bucket text, id blob, size bigint, upload bigint, head blob, PRIMARY KEY ((bucket, id)))",
    "chunks (upload bigint, number int, data blob, PRIMARY KEY ((upload, number)))",
];
const SELECT_BLOB: &str = "SELECT size, upload, head FROM blobs WHERE bucket = ? AND id = ?";
const SELECT_CHUNK: &str = "SELECT data FROM chunks WHERE upload = ? AND number = ?";
const INSERT_BLOB: &str =
    "INSERT INTO blobs (bucket, id, size, upload, head) VALUES (?, ?, ?, ?, ?)";
const INSERT_CHUNK: &str = "INSERT INTO chunks (upload, number, data) VALUES (?, ?, ?)";

pub type Id = [u8; 32];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Pattern {
    /// The first 256 KiB in the blob's row, the rest in 256 KiB chunks, eight at a time
    Parallel,
    /// Apache James's access pattern: a descriptor row, then 100 KiB parts one at a time
    James,
}

struct Layout {
    head_size: usize,
    chunk_size: usize,
    window: usize,
}

impl From<Pattern> for Layout {
    fn from(pattern: Pattern) -> Self {
        match pattern {
            Pattern::Parallel => Self { head_size: 256 << 10, chunk_size: 256 << 10, window: 8 },
            Pattern::James => Self { head_size: 0, chunk_size: 100 << 10, window: 1 },
        }
    }
}

pub struct Blob {
    pub size: usize,
    /// The bytes that are stored in the blob's own row.
    pub head: Bytes,
    upload: i64,
}

/// A read that asks one replica, and a quorum only if that one has no answer.
struct OptimisticRead {
    one: PreparedStatement,
    quorum: PreparedStatement,
}

impl OptimisticRead {
    async fn prepare(session: &Session, cql: &str) -> Result<Self> {
        Ok(Self {
            one: prepare(session, cql, LocalOne).await?,
            quorum: prepare(session, cql, LocalQuorum).await?,
        })
    }

    async fn row<Row>(&self, session: &Session, key: impl SerializeRow) -> Result<Option<Row>>
    where
        Row: for<'frame> DeserializeRow<'frame, 'frame>,
    {
        let ask = async |statement| -> Result<Option<Row>> {
            let reply = session.execute_unpaged(statement, &key).await?;
            Ok(reply.into_rows_result()?.maybe_first_row()?)
        };
        if let Ok(Some(row)) = ask(&self.one).await {
            return Ok(Some(row));
        }
        ask(&self.quorum).await
    }
}

/// Cuts a request body into pieces, and hashes it on the way.
struct Cutter<Body> {
    body: stream::Fuse<Body>,
    unread: Bytes,
    hash: Sha256,
    size: usize,
}

impl<Body: Stream<Item = Result<Bytes, axum::Error>> + Unpin> Cutter<Body> {
    fn new(body: Body) -> Self {
        Self { body: body.fuse(), unread: Bytes::new(), hash: Sha256::new(), size: 0 }
    }

    /// The next `length` bytes, or all that remain. Copies only a piece that arrived in parts.
    async fn cut(&mut self, length: usize) -> Result<Bytes> {
        let mut piece = self.next_part(length).await?;
        let mut part = self.next_part(length - piece.len()).await?;
        if !part.is_empty() {
            let mut joined = BytesMut::with_capacity(length);
            joined.extend_from_slice(&piece);
            while !part.is_empty() {
                joined.extend_from_slice(&part);
                part = self.next_part(length - joined.len()).await?;
            }
            piece = joined.freeze();
        }
        self.hash.update(&piece);
        self.size += piece.len();
        Ok(piece)
    }

    async fn next_part(&mut self, limit: usize) -> Result<Bytes> {
        while limit > 0 && self.unread.is_empty() {
            let Some(received) = self.body.try_next().await? else { break };
            self.unread = received;
        }
        Ok(self.unread.split_to(limit.min(self.unread.len())))
    }
}

pub struct Store {
    session: &'static Session,
    layout: Layout,
    select_blob: OptimisticRead,
    select_chunk: OptimisticRead,
    insert_blob: PreparedStatement,
    insert_chunk: PreparedStatement,
}

impl Store {
    pub async fn open(session: &'static Session, pattern: Pattern) -> Result<Self> {
        for table in TABLES {
            let create = format!(
                "CREATE TABLE IF NOT EXISTS {table} WITH compression = {{'enabled': false}}"
            );
            session.query_unpaged(create, ()).await?;
        }
        Ok(Self {
            session,
            layout: pattern.into(),
            select_blob: OptimisticRead::prepare(session, SELECT_BLOB).await?,
            select_chunk: OptimisticRead::prepare(session, SELECT_CHUNK).await?,
            insert_blob: prepare(session, INSERT_BLOB, LocalQuorum).await?,
            insert_chunk: prepare(session, INSERT_CHUNK, LocalQuorum).await?,
        })
    }

    /// Stores the chunks, then the row that names them. Returns the blob's id and size.
    pub async fn put(
        &self,
        bucket: &str,
        body: impl Stream<Item = Result<Bytes, axum::Error>> + Unpin,
    ) -> Result<(Id, usize)> {
        let upload = fastrand::i64(..);
        let mut cutter = Cutter::new(body);
        let head = cutter.cut(self.layout.head_size).await?;
        stream::try_unfold((&mut cutter, 0), |(cutter, number)| async move {
            let data = cutter.cut(self.layout.chunk_size).await?;
            anyhow::Ok((!data.is_empty()).then_some(((number, data), (cutter, number + 1))))
        })
        .try_for_each_concurrent(self.layout.window, |(number, data): (i32, Bytes)| async move {
            self.session.execute_unpaged(&self.insert_chunk, (upload, number, data)).await?;
            Ok(())
        })
        .await?;

        let (id, size) = (cutter.hash.finish(), cutter.size);
        let row = (bucket, id, size as i64, upload, head);
        self.session.execute_unpaged(&self.insert_blob, row).await?;
        Ok((id, size))
    }

    pub async fn find(&self, bucket: &str, id: &Id) -> Result<Option<Blob>> {
        let row = self.select_blob.row::<(i64, i64, Bytes)>(self.session, (bucket, id)).await?;
        Ok(row.map(|(size, upload, head)| Blob { size: size as usize, head, upload }))
    }

    /// What follows the blob's head, in order. Each chunk is a view into Cassandra's reply.
    pub fn chunks(&'static self, blob: &Blob) -> impl Stream<Item = Result<Bytes>> + use<> {
        let count = (blob.size - blob.head.len()).div_ceil(self.layout.chunk_size);
        let upload = blob.upload;
        stream::iter(0..count as i32)
            .map(move |number| async move {
                let row = self.select_chunk.row(self.session, (upload, number)).await?;
                row.map(|(data,)| data).context("a chunk is missing")
            })
            .buffered(self.layout.window)
    }
}
