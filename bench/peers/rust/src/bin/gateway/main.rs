//! A blob and index gateway on axum and the scylla crate, with the same routes as onehop.

mod indexes;
mod store;

use std::net::SocketAddr;

use anyhow::Result;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, serve::ListenerExt};
use clap::Parser;
use futures::{StreamExt, stream};
use onehop_peers::Options;
use tokio::net::TcpSocket;

use store::{Blob, Id, Pattern, Store};

const LISTEN_BACKLOG: u32 = 4096;
const JSON: HeaderValue = HeaderValue::from_static("application/json");
const OCTET_STREAM: HeaderValue = HeaderValue::from_static("application/octet-stream");

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    cassandra: Options,
    #[arg(long, value_name = "IPV4:PORT")]
    listen: SocketAddr,
    /// How blobs are laid out and fetched. Give each pattern its own keyspace
    #[arg(long, default_value = "parallel")]
    pattern: Pattern,
}

fn unavailable(error: anyhow::Error) -> Response {
    (StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}")).into_response()
}

async fn upload(
    State(store): State<&'static Store>,
    Path(bucket): Path<String>,
    body: Body,
) -> Result<impl IntoResponse, Response> {
    let (id, size) = store.put(&bucket, body.into_data_stream()).await.map_err(unavailable)?;
    let id = hex::encode(id);
    Ok((
        StatusCode::CREATED,
        [(header::CONTENT_TYPE, JSON)],
        [(header::LOCATION, format!("/v1/blobs/{bucket}/{id}"))],
        format!(r#"{{"id":"{id}","size":{size}}}"#),
    ))
}

async fn download(
    State(store): State<&'static Store>,
    Path((bucket, hex_id)): Path<(String, String)>,
) -> Result<impl IntoResponse, Response> {
    let mut id = Id::default();
    hex::decode_to_slice(&hex_id, &mut id).map_err(|_| StatusCode::BAD_REQUEST.into_response())?;
    let blob = store.find(&bucket, &id).await.map_err(unavailable)?;
    let blob = blob.ok_or_else(|| StatusCode::NOT_FOUND.into_response())?;
    Ok((
        [(header::CONTENT_TYPE, OCTET_STREAM), (header::CONTENT_LENGTH, blob.size.into())],
        [(header::ETAG, format!("\"{hex_id}\""))],
        content(store, blob),
    ))
}

fn content(store: &'static Store, blob: Blob) -> Body {
    if blob.head.len() == blob.size {
        return Body::from(blob.head);
    }
    let chunks = store.chunks(&blob);
    Body::from_stream(stream::iter([Ok(blob.head)]).chain(chunks))
}

async fn serve(arguments: &Arguments) -> Result<()> {
    let session = arguments.cassandra.connect(true).await?;
    let store = &*Box::leak(Box::new(Store::open(session, arguments.pattern).await?));
    let routes = Router::new()
        .route("/readyz", get(StatusCode::OK))
        .route("/v1/blobs/{bucket}", post(upload))
        .route("/v1/blobs/{bucket}/{id}", get(download))
        .with_state(store)
        .merge(indexes::routes(session).await?);

    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind(arguments.listen)?;
    let listener = socket.listen(LISTEN_BACKLOG)?.tap_io(|connection| {
        // Fails only on a connection that is already gone.
        let _ = connection.set_nodelay(true);
    });
    // As a make-service the routes are shared. Bare, axum rebuilds them for each connection.
    Ok(axum::serve(listener, routes.into_make_service()).await?)
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    arguments.cassandra.runtime()?.block_on(serve(&arguments))
}
