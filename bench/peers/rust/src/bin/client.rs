//! Times prepared reads or writes through the scylla crate, and prints one line of JSON.

use std::{ops::Range, time::Instant};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use futures::future::try_join_all;
use onehop_peers::{Options, prepare};
use scylla::client::session::Session;
use scylla::statement::{Consistency, prepared::PreparedStatement};

const KEYS: i64 = 10_000;
/// Coprime to `KEYS`, so that any `KEYS` requests in a row touch every key once.
const KEY_STRIDE: i64 = 7_919;
const VALUE: &[u8] = &[b'v'; 100];

const CREATE: &str = "CREATE TABLE IF NOT EXISTS kv (key bigint PRIMARY KEY, value blob)";
const SELECT: &str = "SELECT value FROM kv WHERE key = ?";
const INSERT: &str = "INSERT INTO kv (key, value) VALUES (?, ?)";

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    cassandra: Options,
    #[arg(long)]
    op: Operation,
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    in_flight: u16,
    #[arg(long, value_parser = clap::value_parser!(i64).range(1..))]
    requests: i64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Operation {
    Read,
    Write,
}

struct Workload {
    session: &'static Session,
    statement: PreparedStatement,
    operation: Operation,
    in_flight: u16,
}

impl Workload {
    async fn request(&self, key: i64) -> Result<()> {
        match self.operation {
            Operation::Read => {
                let reply = self.session.execute_unpaged(&self.statement, (key,)).await?;
                let rows = reply.into_rows_result()?;
                let (value,): (&[u8],) = rows.first_row()?;
                ensure!(value.len() == VALUE.len(), "key {key} holds {} bytes", value.len());
            }
            Operation::Write => {
                self.session.execute_unpaged(&self.statement, (key, VALUE)).await?;
            }
        }
        Ok(())
    }

    /// Deals the requests out to tasks that each keep one in flight.
    async fn run(&'static self, requests: Range<i64>) -> Result<()> {
        let tasks = (0..self.in_flight).map(|task| {
            let share = requests.clone().skip(task.into()).step_by(self.in_flight.into());
            tokio::spawn(async move {
                for number in share {
                    self.request(number * KEY_STRIDE % KEYS).await?;
                }
                Ok(())
            })
        });
        try_join_all(tasks).await?.into_iter().collect()
    }
}

/// The user and system CPU time of this process so far.
fn cpu_seconds() -> (f64, f64) {
    // SAFETY: zeroes are a valid `rusage`, and `getrusage` writes to nothing else.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    (seconds(usage.ru_utime), seconds(usage.ru_stime))
}

async fn measure(arguments: &Arguments) -> Result<()> {
    let &Arguments { op: operation, in_flight, requests, .. } = arguments;
    // A lone request has nothing to share a write with, and would only wait.
    let session = arguments.cassandra.connect(in_flight > 1).await?;
    session.query_unpaged(CREATE, ()).await?;
    let statement = match operation {
        Operation::Read => prepare(session, SELECT, Consistency::LocalOne).await?,
        Operation::Write => prepare(session, INSERT, Consistency::LocalQuorum).await?,
    };
    let workload = &*Box::leak(Box::new(Workload { session, statement, operation, in_flight }));

    let warm_up = requests / 10;
    workload.run(0..warm_up).await?;
    let (start, (user_before, system_before)) = (Instant::now(), cpu_seconds());
    workload.run(warm_up..requests).await?;
    let (elapsed, (user, system)) = (start.elapsed(), cpu_seconds());

    println!(
        r#"{{"requests":{},"seconds":{:.6},"user_seconds":{:.6},"system_seconds":{:.6}}}"#,
        requests - warm_up,
        elapsed.as_secs_f64(),
        user - user_before,
        system - system_before,
    );
    Ok(())
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    arguments.cassandra.runtime()?.block_on(measure(&arguments))
}
