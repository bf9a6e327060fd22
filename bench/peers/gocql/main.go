// Times prepared reads or writes through gocql, and prints one line of JSON.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

const (
	keys = 10_000
	// Coprime to keys, so that any 10,000 requests in a row touch every key once.
	keyStride = 7_919
	valueSize = 100
)

var (
	node      = flag.String("node", "", "a Cassandra node, as HOST:PORT")
	keyspace  = flag.String("keyspace", "", "created if missing")
	operation = flag.String("op", "", "read or write")
	inFlight  = flag.Int64("in-flight", 1, "requests at once")
	requests  = flag.Int64("requests", 0, "the first tenth of them is not timed")
)

type request func(key int64) error

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func connect(keyspace string) *gocql.Session {
	cluster := gocql.NewCluster(*node)
	cluster.Keyspace = keyspace
	cluster.ProtoVersion = 4 // As the other clients; version 5 adds checksums to every frame.
	cluster.NumConns = 1     // One connection puts the most frames in each system call.
	cluster.PoolConfig.HostSelectionPolicy = gocql.TokenAwareHostPolicy(gocql.RoundRobinHostPolicy())
	if *inFlight == 1 {
		cluster.WriteCoalesceWaitTime = 0 // A lone request would only wait.
	}
	session, err := cluster.CreateSession()
	check(err)
	return session
}

func createSchema() {
	session := connect("")
	defer session.Close()
	check(session.Query("CREATE KEYSPACE IF NOT EXISTS " + *keyspace +
		" WITH replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 1}").Exec())
	check(session.Query("CREATE TABLE IF NOT EXISTS " + *keyspace +
		".kv (key bigint PRIMARY KEY, value blob)").Exec())
}

// Each goroutine makes its own reader or writer, and so reuses one query and one buffer.
func newReader(session *gocql.Session) request {
	query := session.Query("SELECT value FROM kv WHERE key = ?").Consistency(gocql.LocalOne)
	var value []byte
	return func(key int64) error {
		if err := query.Bind(key).Scan(&value); err != nil {
			return err
		}
		if len(value) != valueSize {
			return fmt.Errorf("key %d holds %d bytes", key, len(value))
		}
		return nil
	}
}

func newWriter(session *gocql.Session) request {
	query := session.Query("INSERT INTO kv (key, value) VALUES (?, ?)").Consistency(gocql.LocalQuorum)
	value := bytes.Repeat([]byte{'v'}, valueSize)
	return func(key int64) error { return query.Bind(key, value).Exec() }
}

// run deals the requests in [begin, end) out to goroutines that each keep one in flight.
func run(session *gocql.Session, newRequest func(*gocql.Session) request, begin, end int64) {
	var workers sync.WaitGroup
	for first := begin; first < begin+*inFlight; first++ {
		workers.Add(1)
		go func(number int64) {
			defer workers.Done()
			for send := newRequest(session); number < end; number += *inFlight {
				check(send(number * keyStride % keys))
			}
		}(first)
	}
	workers.Wait()
}

// cpuSeconds is the user and system CPU time of this process so far.
func cpuSeconds() (user, system float64) {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()) / 1e9, float64(usage.Stime.Nano()) / 1e9
}

func main() {
	flag.Parse()
	newRequest := map[string]func(*gocql.Session) request{"read": newReader, "write": newWriter}[*operation]
	if newRequest == nil || *node == "" || *keyspace == "" || *inFlight < 1 || *requests < 1 {
		log.Fatal("usage: --node HOST:PORT --keyspace NAME --op read|write --in-flight N --requests N")
	}
	runtime.GOMAXPROCS(1)   // One thread, like the other clients.
	debug.SetGCPercent(800) // The heap is tiny, so by default the collector would run all the time.

	createSchema()
	session := connect(*keyspace)
	defer session.Close()

	warmUp := *requests / 10
	run(session, newRequest, 0, warmUp)
	start := time.Now()
	userBefore, systemBefore := cpuSeconds()
	run(session, newRequest, warmUp, *requests)
	user, system := cpuSeconds()

	fmt.Printf(`{"requests":%d,"seconds":%.6f,"user_seconds":%.6f,"system_seconds":%.6f}`+"\n",
		*requests-warmUp, time.Since(start).Seconds(), user-userBefore, system-systemBefore)
}
